// The cells of a heat map: where each is drawn, and the time that it spans. They are numbered in
// order of time, which is down each column and then on to the next.

import type { Size } from "../hooks/useSize";
import type { HeatMap } from "../protocol";
import { clamp, type Range } from "../state/range";
import type { Rect } from "../ui/pen";
import type { Point } from "../ui/placement";

type Grid = Pick<HeatMap, "start_ms" | "column_ms" | "columns" | "rows">;

const MARGINS = { left: 64, top: 22, right: 14, bottom: 8 };

/** The part of the canvas that the cells fill. */
export function plotOf({ width, height }: Size): Rect {
  const { left, top, right, bottom } = MARGINS;
  return { x: left, y: top, width: width - left - right, height: height - top - bottom };
}

export function cellMs({ column_ms, rows }: Grid): number {
  return column_ms / rows;
}

/** The nearest cell, for a point outside them all. */
export function cellAt({ columns, rows }: Grid, plot: Rect, { x, y }: Point): number {
  const column = clamp(Math.floor(((x - plot.x) / plot.width) * columns), 0, columns - 1);
  const row = clamp(Math.floor(((y - plot.y) / plot.height) * rows), 0, rows - 1);
  return column * rows + row;
}

export function cellRect({ columns, rows }: Grid, plot: Rect, cell: number): Rect {
  const [width, height] = [plot.width / columns, plot.height / rows];
  const [column, row] = [Math.floor(cell / rows), cell % rows];
  return { x: plot.x + column * width, y: plot.y + row * height, width, height };
}

/** From the start of one cell to the end of another, in either order. */
export function cellsRange(grid: Grid, a: number, b: number): Range {
  const startOf = (cell: number) => Number((grid.start_ms + cell * cellMs(grid)).toFixed(6));
  return [startOf(Math.min(a, b)), startOf(Math.max(a, b) + 1)];
}

/** The first and the last cell that a range touches. */
export function cellsOf(grid: Grid, [start, end]: Range): [first: number, last: number] {
  const cellOf = (time: number) => Number(((time - grid.start_ms) / cellMs(grid)).toFixed(4));
  return [Math.floor(cellOf(start)), Math.ceil(cellOf(end)) - 1];
}
