// A canvas of boxes in rows, as tall as the window however many rows there are. Its owner fetches
// and paints the boxes; this scrolls, and follows the pointer and the keyboard.

import type { ComponentChildren } from "preact";
import { useCallback, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Page } from "../protocol";
import { Canvas } from "../ui/Canvas";
import { followDrag } from "../ui/drag";
import { claimFocus } from "../ui/focus";
import type { Pen } from "../ui/pen";
import { isMenuKey, pointOf, type Point } from "../ui/placement";
import { useRows } from "../ui/useRows";
import { boxAt, boxBeside, rowAt, rowTop, type Box, type Direction, type Geometry } from "./boxes";

export const ROW_HEIGHT = 19;

export interface Scene<Item> {
  geometry: Geometry;
  hovered: Box<Item> | undefined;
}

/** Moves a chart over time. Places and distances are fractions of its width. */
export interface Panning {
  pan: (by: number) => void;
  scale: (factor: number, about: number) => void;
}

interface Props<Item> {
  label: string;
  rowCount: number;
  upward?: boolean;
  /** The width at the left that holds no boxes. */
  gutter?: number;
  boxes: readonly Box<Item>[];
  paint: (pen: Pen, scene: Scene<Item>) => void;
  onPage: (page: Page) => void;
  onWidth: (width: number) => void;
  isSelected: (item: Item) => boolean;
  /** Brings a row into sight, whenever it is another. */
  showRow?: number;
  /** What a screen reader says of the box that the keyboard is on. */
  describe: (item: Item) => string;
  tooltip: (item: Item, at: Point) => ComponentChildren;
  onSelect: (item: Item | null) => void;
  onOpen: (item: Item) => void;
  /** Space, or a click with Alt. */
  onZoom: (item: Item) => void;
  onMenu: (item: Item, at: Point) => void;
  panning?: Panning;
}

function directionOf(key: string, upward: boolean): Direction | undefined {
  const directions: Record<string, Direction> = {
    ArrowLeft: "left",
    ArrowRight: "right",
    ArrowUp: upward ? "next row" : "previous row",
    ArrowDown: upward ? "previous row" : "next row",
  };
  return directions[key];
}

export function BoxChart<Item>(props: Props<Item>) {
  const { boxes, paint, upward = false, gutter = 0, onWidth, onSelect, showRow, panning } = props;
  const list = useRows(props.rowCount, ROW_HEIGHT, props.onPage, { upward });
  const { width, offset } = list;
  const { height } = list.extent;
  useLayoutEffect(() => onWidth(width), [onWidth, width]);
  useLayoutEffect(() => claimFocus(list.ref.current), [list.ref]);
  const shownRow = useRef<number>();
  useLayoutEffect(() => {
    if (
      showRow === undefined ||
      showRow === shownRow.current ||
      showRow >= props.rowCount ||
      height === 0
    )
      return;
    shownRow.current = showRow;
    list.show(showRow);
  });

  const geometry = { rowHeight: ROW_HEIGHT, height, offset, upward };
  const frame = () => list.ref.current?.getBoundingClientRect() ?? new DOMRect();
  const hit = ({ x, y }: Point) => {
    const { left, top } = frame();
    return x - left < gutter ? undefined : boxAt(boxes, rowAt(geometry, y - top), x - left);
  };
  const [pointer, setPointer] = useState<Point | null>(null);
  const hovered = pointer ? hit(pointer) : undefined;
  const paintScene = useCallback(
    (pen: Pen) =>
      paint(pen, { geometry: { rowHeight: ROW_HEIGHT, height, offset, upward }, hovered }),
    [paint, height, offset, upward, hovered],
  );

  // Several boxes may show what is selected; the keyboard goes on from the one that was chosen.
  const chosen = useRef({ row: -1, x: 0 });
  const selected = boxes.filter((box) => props.isSelected(box.item));
  const current = boxAt(selected, chosen.current.row, chosen.current.x) ?? selected[0];
  const choose = (box: Box<Item> | undefined) => {
    if (box) chosen.current = { row: box.row, x: (box.left + box.right) / 2 };
    onSelect(box?.item ?? null);
  };

  const onKeyDown = (event: KeyboardEvent) => {
    const direction = event.altKey ? undefined : directionOf(event.key, upward);
    if (direction) {
      const next = current
        ? boxBeside(boxes, current, direction)
        : boxes.find((box) => box.row >= list.inSight.first);
      if (next) choose(next);
      if (next) list.show(next.row);
    } else if (current && event.key === "Enter") {
      props.onOpen(current.item);
    } else if (current && event.key === " ") {
      props.onZoom(current.item);
    } else if (current && isMenuKey(event)) {
      const { left, top } = frame();
      const y = top + rowTop(geometry, current.row) + ROW_HEIGHT;
      props.onMenu(current.item, { x: left + Math.max(current.left, gutter), y });
    } else {
      return;
    }
    event.preventDefault();
  };
  const onPointerDown = (press: PointerEvent) => {
    if (press.clientX - frame().left >= width) return;
    let lastX = press.clientX;
    followDrag(press, {
      move(event) {
        panning?.pan((lastX - event.clientX) / (width - gutter));
        lastX = event.clientX;
        list.scrollTo(Math.max(0, offset + (upward ? 1 : -1) * (event.clientY - press.clientY)));
      },
      click() {
        const box = hit(pointOf(press));
        choose(box);
        if (box && press.altKey) props.onZoom(box.item);
      },
    });
  };
  const onWheel = (event: WheelEvent) => {
    if (!panning) return;
    if (event.ctrlKey || event.metaKey) {
      const about = Math.max(event.clientX - frame().left - gutter, 0) / (width - gutter);
      panning.scale(Math.exp(event.deltaY / 300), about);
    } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      panning.pan((event.deltaX || event.deltaY) / (width - gutter));
    } else {
      return;
    }
    event.preventDefault();
  };
  const onContextMenu = (event: MouseEvent) => {
    const box = hit(pointOf(event));
    if (!box) return;
    event.preventDefault();
    choose(box);
    setPointer(null);
    props.onMenu(box.item, pointOf(event));
  };

  return (
    <div class="chart">
      <Canvas width={width} height={height} paint={paintScene} />
      <div
        ref={list.ref}
        class={upward ? "chart-scroller upward" : "chart-scroller"}
        role="application"
        aria-label={`${props.label}. The arrow keys move between boxes.`}
        data-primary
        tabIndex={0}
        onScroll={list.onScroll}
        onKeyDown={onKeyDown}
        onPointerDown={onPointerDown}
        onPointerMove={(event) => setPointer(event.buttons === 0 ? pointOf(event) : null)}
        onPointerLeave={() => setPointer(null)}
        onDblClick={() => current && props.onOpen(current.item)}
        onWheel={onWheel}
        onContextMenu={onContextMenu}
      >
        <div class="spacer" style={{ height: list.spacer }} />
      </div>
      <div class="unseen" role="status">
        {current && props.describe(current.item)}
      </div>
      {hovered && pointer && props.tooltip(hovered.item, pointer)}
    </div>
  );
}
