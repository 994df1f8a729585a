// The line between two panes, which the pointer or the arrow keys move.

import { useRef } from "preact/hooks";
import { clamp } from "../state/range";
import { followDrag } from "./drag";

interface Props {
  label: string;
  /** Where the pane that it sizes lies. */
  pane: "above" | "below" | "right";
  /** The size that was asked for, in pixels. */
  size: number;
  onResize: (size: number) => void;
}

const KEY_STEP = 24;
const SMALLEST = 56;

export function Splitter({ label, pane, size, onResize }: Props) {
  const ref = useRef<HTMLDivElement>(null);
  const upright = pane === "right";
  const most = Math.round(upright ? innerWidth * 0.6 : innerHeight * 0.75);
  /** Starts from the size that the pane really has, which may be less than was asked for. */
  const resizer = () => {
    const element =
      pane === "above" ? ref.current?.previousElementSibling : ref.current?.nextElementSibling;
    const start = (upright ? element?.clientWidth : element?.clientHeight) ?? size;
    return (by: number) => onResize(clamp(start + (pane === "above" ? by : -by), SMALLEST, most));
  };
  const onPointerDown = (press: PointerEvent) => {
    const resize = resizer();
    press.preventDefault();
    followDrag(press, {
      move: (event) =>
        resize(upright ? event.clientX - press.clientX : event.clientY - press.clientY),
    });
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const index = (upright ? ["ArrowLeft", "ArrowRight"] : ["ArrowUp", "ArrowDown"]).indexOf(
      event.key,
    );
    if (index >= 0) resizer()(index === 0 ? -KEY_STEP : KEY_STEP);
  };
  return (
    <div
      ref={ref}
      class={upright ? "splitter upright" : "splitter"}
      role="separator"
      aria-label={label}
      aria-orientation={upright ? "vertical" : "horizontal"}
      aria-valuenow={Math.round(size)}
      aria-valuemin={SMALLEST}
      aria-valuemax={most}
      tabIndex={0}
      onPointerDown={onPointerDown}
      onKeyDown={onKeyDown}
    />
  );
}
