// Paints the graphs of the timeline's tracks.

import { markerCategoryColor } from "../markers/markerColor";
import { decodeStrip, type Category, type CounterTrack, type Span, type Track } from "../protocol";
import { fractionOf, type Range } from "../state/range";
import { STATES } from "../state/view";
import type { Pen } from "../ui/pen";
import { categoryColor } from "../ui/theme";
import { bandsOf, forEachRun, leadingStates, smoothed, type Band } from "./bands";
import { ticksOf } from "./ticks";

const FULL = 255;
const SMOOTHING = 2;

/** Where a column lies. An answer for another span is stretched, until its own arrives. */
export type Columns = (column: number) => number;

export function columnsOf(span: Span, range: Range, width: number): Columns {
  const left = fractionOf(range, span.start_ms) * width;
  const step = (fractionOf(range, span.end_ms) * width - left) / span.width;
  return (column) => left + column * step;
}

export function paintGridLines(pen: Pen, range: Range, left = 0): void {
  const width = pen.width - left;
  for (const time of ticksOf(range, width).times) {
    const x = left + Math.round(fractionOf(range, time) * width);
    pen.fill({ x, y: 0, width: 1, height: pen.height }, pen.palette.color("grid"));
  }
}

/** Shades the time before the track's threads began, and after they ended. */
export function paintAbsence(pen: Pen, range: Range, life: Range): void {
  const [from, to] = life.map((time) => fractionOf(range, time) * pen.width) as [number, number];
  const color = pen.palette.color("absent");
  if (from >= 1)
    pen.fill({ x: 0, y: 0, width: Math.min(from, pen.width), height: pen.height }, color);
  const x = Math.max(to, 0);
  if (x <= pen.width - 1) pen.fill({ x, y: 0, width: pen.width - x, height: pen.height }, color);
}

/** Fills the area under `heights`, which are in pixels. */
function fillArea(pen: Pen, heights: Float32Array, x: Columns, floor: number, color: string): void {
  const { context } = pen;
  context.beginPath();
  context.moveTo(x(0), floor);
  context.lineTo(x(0), floor - (heights[0] ?? 0));
  heights.forEach((height, i) => {
    if (height !== heights[i - 1] || height !== heights[i + 1])
      context.lineTo(x(i + 0.5), floor - height);
  });
  context.lineTo(x(heights.length), floor - (heights.at(-1) ?? 0));
  context.lineTo(x(heights.length), floor);
  context.fillStyle = color;
  context.fill();
}

interface Graph {
  x: Columns;
  width: number;
  band: Band;
}

function paintStacked(
  pen: Pen,
  layers: Track["activity"],
  graph: Graph,
  color: (category: number) => string,
) {
  const { x, width, band } = graph;
  let sum = new Float32Array(width);
  const stacked = layers.map(({ category, strip }) => {
    const own = smoothed(decodeStrip(strip, width), SMOOTHING);
    sum = sum.map((below, i) => {
      const share = (own[i] ?? 0) / FULL;
      return Math.min(band.height, share > 0 ? Math.max(below + share * band.height, 0.75) : below);
    });
    return { heights: sum, color: color(category) };
  });
  for (const layer of stacked.reverse())
    fillArea(pen, layer.heights, x, band.y + band.height, layer.color);
}

/** Marks each column that has any of the layers, however little. */
function paintPresence(
  pen: Pen,
  layers: Track["activity"],
  { x, width, band }: Graph,
  color: string,
) {
  const present = new Uint8Array(width);
  for (const { strip } of layers) {
    decodeStrip(strip, width).forEach((value, i) => value > 0 && (present[i] = 1));
  }
  forEachRun(present, (start, end) =>
    pen.fill({ x: x(start), width: x(end) - x(start), ...band }, color),
  );
}

function paintStates(pen: Pen, track: Track, { x, width, band }: Graph): void {
  const shares = STATES.map((state) => smoothed(decodeStrip(track.states[state], width), 1));
  forEachRun(leadingStates(shares), (start, end, leader) => {
    const color = pen.palette.color(STATES[leader - 1] ?? "idle");
    pen.fill({ x: x(start), width: x(end) - x(start), ...band }, color);
  });
}

export function paintTrack(
  pen: Pen,
  track: Track,
  span: Span,
  x: Columns,
  categories: readonly Category[],
  searching: boolean,
) {
  const { palette } = pen;
  const bands = bandsOf(pen.height);
  const graph = { x, width: span.width, band: bands.activity };
  const solid = (category: number) => palette.color(categoryColor(categories, category));
  const faded = (category: number) => palette.tint(categoryColor(categories, category), 0.34);
  const { activity, matched, selected } = track;

  // A search keeps the background, and a selection within it is then a line above the graph.
  const found = searching ? matched : null;
  if (found) paintPresence(pen, found, graph, palette.color("match-tint"));
  else if (selected) paintPresence(pen, selected, graph, palette.color("selected-tint"));
  if (matched) paintStacked(pen, activity, graph, () => palette.color("filtered"));
  paintStacked(pen, matched ?? activity, graph, selected && !found ? faded : solid);
  if (selected && !found) paintStacked(pen, selected, graph, solid);
  if (selected && found) {
    const band = { y: bands.activity.y, height: 2 };
    paintPresence(pen, selected, { ...graph, band }, palette.color("selection"));
  }
  paintStates(pen, track, { ...graph, band: bands.states });

  for (const { start, end, category } of track.marks) {
    const color = palette.tint(markerCategoryColor(categories, category), 0.8);
    pen.fill({ x: x(start), width: x(end) - x(start), ...bands.marks }, color);
  }
  for (const { start, end } of track.janks) {
    const width = Math.max(x(end) - x(start) - 1, 2);
    pen.fill({ x: x(start), width, ...bands.janks }, palette.color("jank"), 1.5);
  }
}

export function paintCounter(pen: Pen, counter: CounterTrack, x: Columns): void {
  const { context, palette } = pen;
  const low = Math.min(counter.min, 0);
  const floor = pen.height - 1;
  const scale = counter.max > low ? (pen.height - 5) / (counter.max - low) : 0;
  const heights = Float32Array.from(counter.values, (value) =>
    value === null ? 0 : (value - low) * scale,
  );
  fillArea(pen, heights, x, floor, palette.color("counter-fill"));
  context.beginPath();
  counter.values.forEach((value, i) => {
    if (value === null) return;
    const y = floor - (heights[i] ?? 0) - 0.5;
    if ((counter.values[i - 1] ?? null) === null) context.moveTo(x(i), y);
    context.lineTo(x(i + 0.5), y);
  });
  context.strokeStyle = palette.color("counter");
  context.lineWidth = 1;
  context.lineJoin = "round";
  context.stroke();
}
