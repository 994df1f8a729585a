// Where a tooltip or menu goes, so that it stays in the window and off the pointer.

import type { Size } from "../hooks/useSize";

export interface Point {
  x: number;
  y: number;
}

const MARGIN = 6;

/** Below and right of the point by `gap`; on the other side, or else at the edge, if it must. */
export function place(at: Point, size: Size, room: Size, gap: number): Point {
  const along = (point: number, length: number, limit: number) => {
    if (point + gap + length + MARGIN <= limit) return point + gap;
    if (point - gap - length >= MARGIN) return point - gap - length;
    return Math.max(MARGIN, limit - length - MARGIN);
  };
  return { x: along(at.x, size.width, room.width), y: along(at.y, size.height, room.height) };
}

export function moveBeside(element: HTMLElement | null, at: Point, gap: number): void {
  if (!element) return;
  const size = { width: element.offsetWidth, height: element.offsetHeight };
  const { x, y } = place(at, size, { width: innerWidth, height: innerHeight }, gap);
  element.style.transform = `translate(${Math.round(x)}px, ${Math.round(y)}px)`;
}

export function pointOf(event: MouseEvent): Point {
  return { x: event.clientX, y: event.clientY };
}

/** Under the start of an element, for a menu that a key or a button opens. */
export function pointUnder(element: Element): Point {
  const { left, bottom } = element.getBoundingClientRect();
  return { x: left, y: bottom };
}

export function isMenuKey(event: KeyboardEvent): boolean {
  return (
    event.key === "ContextMenu" || event.key === "." || (event.key === "F10" && event.shiftKey)
  );
}
