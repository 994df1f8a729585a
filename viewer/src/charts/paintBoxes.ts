// Paints boxes with their labels, and chooses their colours.

import type { Category, Change, Frame } from "../protocol";
import { matchesAny } from "../text/names";
import type { Pen, Rect } from "../ui/pen";
import { categoryColor, type Palette } from "../ui/theme";
import { ROW_HEIGHT, type Scene } from "./BoxChart";
import { rowTop, type Box, type Geometry } from "./boxes";

export interface Look {
  fill: string;
  label: string;
  /** Stands in where the label does not fit. */
  brief?: string;
  selected: boolean;
}

const PADDING = 4;
const NARROWEST_LABEL = 18;

/** Cut to the canvas, with a gap before the next box where there is room for one. */
function rectOf<Item>(box: Box<Item>, geometry: Geometry, from: number, to: number): Rect {
  const x = Math.max(box.left, from);
  const width = Math.min(box.right, to) - x;
  return {
    x,
    y: rowTop(geometry, box.row),
    width: width > 2.5 ? width - 1 : width,
    height: geometry.rowHeight - 1,
  };
}

export function paintBoxes<Item>(
  pen: Pen,
  boxes: readonly Box<Item>[],
  scene: Scene<Item>,
  lookOf: (item: Item) => Look,
  { gutter, inset } = { gutter: 0, inset: 0 },
) {
  const { palette } = pen;
  for (const box of boxes) {
    const rect = rectOf(box, scene.geometry, gutter, pen.width);
    rect.y += inset;
    rect.height -= 2 * inset;
    if (rect.width < 0 || rect.y > pen.height || rect.y + rect.height < 0) continue;
    const { fill, label, brief, selected } = lookOf(box.item);
    pen.fill(rect, selected ? palette.color("selection") : fill, 2);
    if (box === scene.hovered) pen.outline(rect, palette.color("text"), 1);
    if (rect.width < NARROWEST_LABEL) continue;
    const color = selected ? palette.color("on-selection") : palette.ink(fill);
    const room = rect.width - 1.5 * PADDING;
    const text = brief !== undefined && pen.measure(label) > room ? brief : label;
    pen.text(text, rect.x + PADDING, rect.y + rect.height / 2 + 0.5, room, color);
  }
}

/** Neighbours of one category differ a little in shade, and a function always has the same one. */
export function frameFill(
  palette: Palette,
  categories: readonly Category[],
  frame: Frame,
  terms: readonly string[],
) {
  const color = categoryColor(categories, frame.category);
  if (terms.length === 0)
    return palette.box(color, (Math.imul(frame.func + 1, 0x9e3779b1) >>> 30) * 0.04);
  return matchesAny(terms, frame.name, frame.library)
    ? palette.color("match-box")
    : palette.tint(color, 0.22);
}

/** Only a change beyond sampling noise has a colour, the stronger the greater the change. */
export function changeFill(palette: Palette, change: Change, after: number): string {
  if (!change.significant) return palette.tint("grey", 0.26);
  const size = Math.min(Math.abs(change.total) / Math.max(after, after - change.total), 1);
  return palette.box(change.total > 0 ? "rise" : "fall", Math.round(size * 6) / 25 - 0.08);
}

/** A row that names those below it. */
export function paintHeading(pen: Pen, y: number, title: string): void {
  const { palette, width } = pen;
  pen.fill({ x: 0, y, width, height: ROW_HEIGHT - 1 }, palette.color("band"));
  pen.font(11, 600);
  pen.text(title, 12, y + ROW_HEIGHT / 2, width / 2, palette.color("text"));
  pen.font(11);
}
