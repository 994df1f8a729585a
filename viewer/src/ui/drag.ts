// Follows the pointer from a press to its release, wherever it goes.

/** A hand slips this far, in pixels, while it clicks. */
export const CLICK_SLOP = 8;

interface Handlers {
  /** Where there is a `click`, this is called only once the pointer has moved too far for one. */
  move: (event: PointerEvent) => void;
  click?: () => void;
  /** Only movement to the left or right makes a drag. */
  horizontal?: boolean;
}

export function followDrag(press: PointerEvent, { move, click, horizontal }: Handlers): void {
  if (press.button !== 0) return;
  const listening = new AbortController();
  const { signal } = listening;
  let dragged = !click;
  const onMove = (event: PointerEvent) => {
    const down = horizontal ? 0 : event.clientY - press.clientY;
    dragged ||= Math.hypot(event.clientX - press.clientX, down) > CLICK_SLOP;
    if (dragged) move(event);
  };
  const onEnd = (event: PointerEvent) => {
    listening.abort();
    if (!dragged && event.type === "pointerup") click?.();
  };
  addEventListener("pointermove", onMove, { signal });
  addEventListener("pointerup", onEnd, { signal });
  addEventListener("pointercancel", onEnd, { signal });
}
