// Follows the pointer from a press to its release, wherever it goes.

const CLICK_SLOP = 3;

interface Handlers {
  /** Called only once the pointer has moved too far for a click. */
  move: (event: PointerEvent) => void;
  end?: (dragged: boolean) => void;
}

export function followDrag(press: PointerEvent, { move, end }: Handlers): void {
  if (press.button !== 0) return;
  const listening = new AbortController();
  const { signal } = listening;
  let dragged = false;
  const onMove = (event: PointerEvent) => {
    dragged ||=
      Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) > CLICK_SLOP;
    if (dragged) move(event);
  };
  const onEnd = (event: PointerEvent) => {
    listening.abort();
    end?.(dragged || event.type === "pointercancel");
  };
  addEventListener("pointermove", onMove, { signal });
  addEventListener("pointerup", onEnd, { signal });
  addEventListener("pointercancel", onEnd, { signal });
}
