// Lays out and paints the marker chart: names in a gutter, spans, instants and the arrows of flows.

import type { Scene } from "../charts/BoxChart";
import { rowTop, type Box, type Geometry } from "../charts/boxes";
import { paintBoxes, paintHeading } from "../charts/paintBoxes";
import type { Axis } from "../charts/useTimeAxis";
import type { MarkerBox, MarkerChart, MarkerId, MarkerRow, Profile } from "../protocol";
import type { Pen } from "../ui/pen";
import type { Point } from "../ui/placement";
import { markerColor } from "./markerColor";

export type Item = MarkerBox & Pick<MarkerRow, "name" | "category" | "jank">;

const DIAMOND = 4.5;
/** A span thinner than this has no room for a pale fill to show, and is drawn solid. */
const THIN = 5;

export function markerBoxes(rows: readonly MarkerRow[], first: number, x: Axis["x"]): Box<Item>[] {
  return rows.flatMap(({ boxes, name, category, jank }, index) =>
    boxes.map((box) => {
      const left = x(box.start_ms);
      const [from, to] =
        box.end_ms === null
          ? [left - DIAMOND, left + DIAMOND]
          : [left, Math.max(x(box.end_ms), left + 1.5)];
      return { row: first + index, left: from, right: to, item: { ...box, name, category, jank } };
    }),
  );
}

export function paintNames(
  pen: Pen,
  rows: readonly MarkerRow[],
  first: number,
  geometry: Geometry,
  gutter: number,
) {
  const { palette } = pen;
  pen.fill({ x: gutter - 1, y: 0, width: 1, height: pen.height }, palette.color("line"));
  rows.forEach(({ kind, name }, index) => {
    const y = rowTop(geometry, first + index);
    if (kind === "category") {
      paintHeading(pen, y, name);
    } else if (kind === "name") {
      pen.fill({ x: 0, y: y - 1, width: pen.width, height: 1 }, palette.color("grid"));
      pen.text(name, 22, y + geometry.rowHeight / 2, gutter - 28, palette.color("text"));
    }
  });
}

function paintDiamond(pen: Pen, { x, y }: Point, fill: string, edge: string): void {
  const { context } = pen;
  context.beginPath();
  context.moveTo(x - DIAMOND, y);
  context.lineTo(x, y - DIAMOND - 1);
  context.lineTo(x + DIAMOND, y);
  context.lineTo(x, y + DIAMOND + 1);
  context.closePath();
  context.fillStyle = fill;
  context.strokeStyle = edge;
  context.lineWidth = 1;
  context.fill();
  context.stroke();
}

export function paintMarkers(
  pen: Pen,
  boxes: readonly Box<Item>[],
  scene: Scene<Item>,
  profile: Profile,
  selected: MarkerId | null,
  gutter: number,
) {
  const { palette } = pen;
  const spans = boxes.filter((box) => box.item.end_ms !== null);
  const thin = new Set(spans.filter((box) => box.right - box.left < THIN).map((box) => box.item));
  paintBoxes(
    pen,
    spans,
    scene,
    (item) => ({
      fill: thin.has(item)
        ? palette.color(markerColor(profile, item))
        : palette.box(markerColor(profile, item), 0.1),
      label: item.text || item.name,
      selected: item.marker === selected,
    }),
    { gutter, inset: 1.5 },
  );
  for (const box of boxes) {
    const { item } = box;
    const x = (box.left + box.right) / 2;
    if (item.end_ms !== null || x < gutter) continue;
    const color = item.marker === selected ? "selection" : markerColor(profile, item);
    const y = rowTop(scene.geometry, box.row) + scene.geometry.rowHeight / 2 - 0.5;
    const fill = palette.tint(color, item.marker === selected ? 1 : 0.55);
    paintDiamond(pen, { x, y }, fill, palette.color(box === scene.hovered ? "text" : color));
  }
}

function paintArrow(pen: Pen, from: Point, to: Point): void {
  const { context } = pen;
  const bend = Math.max(Math.abs(to.x - from.x) / 2, 24);
  context.beginPath();
  context.moveTo(from.x, from.y);
  context.bezierCurveTo(from.x + bend, from.y, to.x - bend, to.y, to.x - 4, to.y);
  context.stroke();
  context.beginPath();
  context.arc(from.x, from.y, 2.5, 0, 2 * Math.PI);
  context.moveTo(to.x, to.y);
  context.lineTo(to.x - 7, to.y - 4);
  context.lineTo(to.x - 7, to.y + 4);
  context.fill();
}

/** Joins the steps that the chart holds, each to the next. */
export function paintFlows(
  pen: Pen,
  flows: MarkerChart["flows"],
  axis: Axis,
  geometry: Geometry,
  gutter: number,
) {
  const { context } = pen;
  context.save();
  context.beginPath();
  context.rect(gutter, 0, pen.width, pen.height);
  context.clip();
  context.strokeStyle = context.fillStyle = pen.palette.color("text");
  context.lineWidth = 1.25;
  for (const flow of flows) {
    const points = flow.flatMap(({ row, start_ms }) =>
      row === null
        ? []
        : [{ x: axis.x(start_ms), y: rowTop(geometry, row) + geometry.rowHeight / 2 }],
    );
    points.forEach((point, index) => {
      const next = points[index + 1];
      if (next) paintArrow(pen, point, next);
    });
  }
  context.restore();
}
