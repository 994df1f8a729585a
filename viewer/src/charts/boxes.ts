// Boxes in rows, as every chart has them: which is at a point, and which lies next to which.

export interface Box<Item> {
  row: number;
  /** In pixels. They may lie beyond the chart's edges. */
  left: number;
  right: number;
  item: Item;
}

/** How far beside a thin box the pointer still hits it. */
const REACH = 3;

function distance<Item>({ left, right }: Box<Item>, x: number): number {
  return Math.max(left - x, x - right, 0);
}

function least<T>(items: readonly T[], measure: (item: T) => number): T | undefined {
  return items.reduce<T | undefined>(
    (best, item) => (best === undefined || measure(item) < measure(best) ? item : best),
    undefined,
  );
}

export function boxAt<Item>(
  boxes: readonly Box<Item>[],
  row: number,
  x: number,
): Box<Item> | undefined {
  const near = boxes.filter((box) => box.row === row && distance(box, x) <= REACH);
  return least(near, (box) => distance(box, x));
}

export type Direction = "left" | "right" | "previous row" | "next row";

/** In another row it is the box that shares the most width, which is a node's parent or child. */
export function boxBeside<Item>(
  boxes: readonly Box<Item>[],
  from: Box<Item>,
  direction: Direction,
): Box<Item> | undefined {
  const sign = direction === "left" || direction === "previous row" ? -1 : 1;
  if (direction === "left" || direction === "right") {
    const beyond = boxes.filter((box) => box.row === from.row && sign * (box.left - from.left) > 0);
    return least(beyond, (box) => sign * box.left);
  }
  const beyond = boxes.filter((box) => sign * (box.row - from.row) > 0);
  const row = least(beyond, (box) => sign * box.row)?.row;
  return least(
    beyond.filter((box) => box.row === row),
    (box) => Math.max(box.left, from.left) - Math.min(box.right, from.right),
  );
}

/** With `upward`, row 0 is at the bottom. */
export interface Geometry {
  rowHeight: number;
  height: number;
  offset: number;
  upward: boolean;
}

export function rowTop({ rowHeight, height, offset, upward }: Geometry, row: number): number {
  return upward ? height + offset - (row + 1) * rowHeight : row * rowHeight - offset;
}

export function rowAt({ rowHeight, height, offset, upward }: Geometry, y: number): number {
  return Math.floor((offset + (upward ? height - y : y)) / rowHeight);
}
