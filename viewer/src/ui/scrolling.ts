// The arithmetic of a list that has elements only for the rows in sight.

import type { Page } from "../protocol";
import { clamp } from "../state/range";

/** Browsers cut an element off at some millions of pixels. A longer list scrolls faster. */
export const TALLEST = 8_000_000;
const BLOCK = 24;

export interface Extent {
  rowCount: number;
  rowHeight: number;
  /** Of the window onto the list. */
  height: number;
}

export function spacerHeight({ rowCount, rowHeight }: Extent): number {
  return Math.min(rowCount * rowHeight, TALLEST);
}

function lastOffset({ rowCount, rowHeight, height }: Extent): number {
  return Math.max(0, rowCount * rowHeight - height);
}

/** The pixels of the list that pass for each pixel that is scrolled. */
export function scrollSpeed(extent: Extent): number {
  const room = spacerHeight(extent) - extent.height;
  return room > 0 ? lastOffset(extent) / room : 1;
}

/** How far down the list the window is. */
export function offsetAt(extent: Extent, scrollTop: number): number {
  return clamp(Math.round(scrollTop * scrollSpeed(extent)), 0, lastOffset(extent));
}

/** The offset nearest to `offset` that shows a row. A row far away comes to the middle. */
export function offsetShowing(extent: Extent, offset: number, row: number): number {
  const { rowHeight, height } = extent;
  const top = row * rowHeight;
  const nearest = clamp(offset, top + rowHeight - height, top);
  const far = Math.abs(nearest - offset) > height;
  return clamp(far ? top - Math.round(height / 2) : nearest, 0, lastOffset(extent));
}

export function rowsInSight({ rowHeight, height }: Extent, offset: number): Page {
  const first = Math.floor(offset / rowHeight);
  return { first, count: Math.ceil((offset + height) / rowHeight) - first };
}

/** The rows to ask for: whole blocks around those in sight, so that most scrolling asks nothing. */
export function pageAround({ first, count }: Page): Page {
  const start = Math.max(0, (Math.floor(first / BLOCK) - 1) * BLOCK);
  return { first: start, count: (Math.ceil(count / BLOCK) + 3) * BLOCK };
}

export const FIRST_PAGE = pageAround({ first: 0, count: BLOCK });

/** The row that a key moves to, or null if it is not a key that moves. */
export function rowAfterKey(key: string, row: number | null, extent: Extent): number | null {
  const page = Math.max(1, Math.floor(extent.height / extent.rowHeight) - 1);
  const steps: Record<string, number> = {
    ArrowDown: 1,
    ArrowUp: -1,
    PageDown: page,
    PageUp: -page,
    End: Infinity,
    Home: -Infinity,
  };
  const step = steps[key];
  if (step === undefined || extent.rowCount === 0) return null;
  return clamp((row ?? -1) + step, 0, extent.rowCount - 1);
}
