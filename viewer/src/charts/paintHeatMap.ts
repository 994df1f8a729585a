// Paints the heat map: its cells, its two axes, and the selected range.

import type { HeatMap } from "../protocol";
import { fractionOf, type Range } from "../state/range";
import { formatRoundDuration, formatTime } from "../text/format";
import { ticksOf } from "../timeline/ticks";
import { mix } from "../ui/color";
import type { Pen, Rect } from "../ui/pen";
import type { Palette } from "../ui/theme";
import { cellRect, cellsOf, plotOf } from "./heatCells";

const SHADES = 24;
const ROW_LABELS = 5;

/** From the faintest to the strongest. */
function shadesOf(palette: Palette): string[] {
  const middle = palette.color("heat-middle");
  return Array.from({ length: SHADES + 1 }, (_, shade) => {
    const part = (2 * shade) / SHADES - 1;
    return mix(middle, palette.color(part < 0 ? "heat-low" : "heat-high"), Math.abs(part));
  });
}

function paintAxes(pen: Pen, map: HeatMap, plot: Rect): void {
  const [faint, edge] = [pen.palette.color("faint"), pen.palette.color("edge")];
  const across: Range = [map.start_ms, map.start_ms + map.columns * map.column_ms];
  const { step, times } = ticksOf(across, Math.min(plot.width, 60 * map.columns));
  pen.font(10.5);
  for (const time of times) {
    const x = plot.x + fractionOf(across, time) * plot.width;
    pen.fill({ x, y: plot.y - 6, width: 1, height: 6 }, edge);
    pen.text(time === 0 ? "0" : formatTime(time, step), x + 4, plot.y - 9, pen.width - x, faint);
  }
  for (let label = 0; label < ROW_LABELS; label++) {
    const y = plot.y + (label * plot.height) / ROW_LABELS;
    const text = `+${formatRoundDuration((label * map.column_ms) / ROW_LABELS)}`;
    pen.fill({ x: plot.x - 5, y, width: 5, height: 1 }, edge);
    pen.text(text, plot.x - 8 - pen.measure(text), y + 4, plot.x, faint);
  }
}

/** The cells from one to another, as one rectangle for each column. */
function rectsOf(map: HeatMap, plot: Rect, first: number, last: number): Rect[] {
  const rects: Rect[] = [];
  const end = Math.min(last + 1, map.cells.length);
  for (let cell = Math.max(first, 0); cell < end;) {
    const next = Math.min(cell - (cell % map.rows) + map.rows, end);
    const rect = cellRect(map, plot, cell);
    rects.push({ ...rect, height: rect.height * (next - cell) });
    cell = next;
  }
  return rects;
}

/** `range` is what the timeline spans; the first and last columns may reach beyond it. */
export function paintCells(pen: Pen, map: HeatMap, range: Range): void {
  const plot = plotOf(pen);
  const shades = shadesOf(pen.palette);
  for (const rect of rectsOf(map, plot, ...cellsOf(map, range)))
    pen.fill(rect, pen.palette.color("chrome"));
  const gap = plot.width / map.columns >= 8 ? 1 : 0;
  map.cells.forEach((cost, cell) => {
    const shade = cost > 0 && shades[Math.round((SHADES * cost) / map.max)];
    if (!shade) return;
    const rect = cellRect(map, plot, cell);
    pen.fill({ ...rect, width: rect.width - gap }, shade);
  });
  paintAxes(pen, map, plot);
}

/** Fades the cells outside the selected range, and outlines the one that is pointed at. */
export function paintSelection(
  pen: Pen,
  map: HeatMap,
  selected: Range | null,
  cell: number | null,
) {
  const { palette } = pen;
  const plot = plotOf(pen);
  if (selected) {
    const [first, last] = cellsOf(map, selected);
    const outside = [
      ...rectsOf(map, plot, 0, first - 1),
      ...rectsOf(map, plot, last + 1, Infinity),
    ];
    for (const rect of outside) pen.fill(rect, palette.color("veil"));
    const inside = rectsOf(map, plot, first, last);
    for (const rect of inside)
      pen.fill({ ...rect, y: plot.y - 3, height: 2 }, palette.color("selection"));
    for (const end of [first, last].filter((end) => end >= 0 && end < map.cells.length))
      pen.outline(cellRect(map, plot, end), palette.color("selection"), 2);
  }
  if (cell !== null) pen.outline(cellRect(map, plot, cell), palette.color("text"), 1);
}
