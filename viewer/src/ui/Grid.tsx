// A table or tree of any length, with elements only for the rows in sight. Its owner fetches rows.

import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import type { Page } from "../protocol";
import { claimFocus } from "./focus";
import { isMenuKey, pointOf, pointUnder, type Point } from "./placement";
import { rowAfterKey } from "./scrolling";
import { useRows } from "./useRows";

/** As in grid.css. */
const ROW_HEIGHT = 20;
const HEAD_HEIGHT = 23;
/** Rows beyond the edge, for the scrolling that the browser does before it tells the page. */
const OVERSCAN = 8;

/** What a cell may know of its surroundings. */
export interface Sight<Row> {
  rows: readonly Row[];
  width: number;
}

export interface Column<Row> {
  title: string;
  /** Its CSS class, which sets its width. */
  kind: string;
  hint?: string;
  sort?: { active: "ascending" | "descending" | false; run: () => void };
  cell: (row: Row, sight: Sight<Row>) => ComponentChildren;
}

interface Props<Row> {
  label: string;
  role: "grid" | "treegrid";
  /** The keyboard comes here from the search box and the tabs. */
  primary?: boolean;
  columns: readonly Column<Row>[];
  rowCount: number;
  /** The rows at hand, of which `first` is the first's index. */
  rows: readonly Row[];
  first: number;
  onPage: (page: Page) => void;
  isSelected: (row: Row, index: number) => boolean;
  /** The selected row's index, for when it is not at hand. */
  found: number | null;
  /** Whenever this changes, the selected row, or else `home`, is brought into sight. */
  follow: string;
  home?: number;
  /** Goes to `home` even while a row is selected. */
  homeFirst?: boolean;
  /** Brings it to the middle, and not just into sight. */
  centred?: boolean;
  attributes?: (row: Row) => Record<string, string | number | boolean | undefined>;
  onSelect: (row: Row, index: number) => void;
  onOpen?: (row: Row) => void;
  onMenu?: (row: Row, at: Point) => void;
  /** Says whether it used the key. */
  onKey?: (event: KeyboardEvent, row: Row) => boolean;
}

export function Grid<Row>(props: Props<Row>) {
  const { columns, rowCount, rows, first, follow, isSelected, onSelect, onOpen, onMenu } = props;
  const id = useId();
  const list = useRows(rowCount, ROW_HEIGHT, props.onPage, { covered: HEAD_HEIGHT });
  const atHand = rows.findIndex((row, i) => isSelected(row, first + i));
  const current = atHand >= 0 ? first + atHand : props.found;

  const { primary } = props;
  const { ref } = list;
  useLayoutEffect(() => {
    if (primary) claimFocus(ref.current);
  }, [primary, ref]);

  // A key may move to a row that has yet to be fetched.
  const awaited = useRef<number | null>(null);
  const followed = useRef<string | null>(null);
  useLayoutEffect(() => {
    const row = awaited.current === null ? undefined : rows[awaited.current - first];
    if (awaited.current !== null && row !== undefined) {
      onSelect(row, awaited.current);
      awaited.current = null;
    }
    if (followed.current !== follow && list.extent.height > 0) {
      followed.current = follow;
      if (props.centred)
        list.scrollTo(Math.max(0, (current ?? 0) * ROW_HEIGHT - list.extent.height / 2));
      else if (awaited.current === null)
        list.show((props.homeFirst ? null : current) ?? props.home ?? 0);
    }
  });

  // The selection stays in sight when the list shrinks, as it does when the code opens.
  const { height } = list.extent;
  const wasInSight = useRef({ height, seen: false });
  useLayoutEffect(() => {
    const was = wasInSight.current;
    const below = current === null ? -1 : current - list.inSight.first;
    if (current !== null && was.seen && height < was.height) list.show(current);
    wasInSight.current = { height, seen: below >= 0 && below < list.inSight.count };
  });

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.target !== event.currentTarget || event.altKey || event.metaKey) return;
    const row = rows[atHand];
    const next = rowAfterKey(event.key, awaited.current ?? current, list.extent);
    if (next !== null) {
      const target = rows[next - first];
      awaited.current = target === undefined ? next : null;
      if (target !== undefined) onSelect(target, next);
      list.show(next);
    } else if (row === undefined) {
      if (current !== null && event.key.startsWith("Arrow")) list.show(current);
      return;
    } else if (event.key === "Enter") {
      onOpen?.(row);
    } else if (isMenuKey(event)) {
      const name = document.getElementById(`${id}-${current}`)?.querySelector(".name");
      onMenu?.(row, pointUnder(name ?? (event.target as Element)));
    } else if (!props.onKey?.(event, row)) {
      return;
    }
    event.preventDefault();
  };

  const slice = (margin: number) => {
    const from = Math.max(first, list.inSight.first - margin);
    const to = Math.max(first, list.inSight.first + list.inSight.count + margin);
    return { from, rows: rows.slice(from - first, to - first) };
  };
  const drawn = slice(OVERSCAN);
  const sight = { rows: slice(0).rows, width: list.width };
  const active = current !== null && drawn.rows[current - drawn.from] !== undefined;

  return (
    <div
      ref={ref}
      class="grid"
      role={props.role}
      aria-label={props.label}
      aria-rowcount={rowCount + 1}
      aria-activedescendant={active ? `${id}-${current}` : undefined}
      data-primary={primary || undefined}
      tabIndex={0}
      onKeyDown={onKeyDown}
      onScroll={list.onScroll}
    >
      <div class="grid-head" role="row" aria-rowindex={1}>
        {columns.map(({ title, kind, hint, sort }) => (
          <div
            key={title}
            class={kind}
            role="columnheader"
            title={hint}
            aria-sort={sort?.active || undefined}
          >
            {sort ? <button onClick={sort.run}>{title}</button> : title}
          </div>
        ))}
      </div>
      <div class="spacer" role="rowgroup" style={{ height: list.spacer }}>
        {drawn.rows.map((row, i) => {
          const index = drawn.from + i;
          return (
            <div
              key={index}
              id={`${id}-${index}`}
              class={index % 2 ? "grid-row odd" : "grid-row"}
              role="row"
              aria-rowindex={index + 2}
              aria-selected={index === current}
              style={{ top: index * ROW_HEIGHT + list.shift }}
              onMouseDown={() => onSelect(row, index)}
              onDblClick={() => onOpen?.(row)}
              onContextMenu={(event) => {
                if (onMenu) event.preventDefault();
                onMenu?.(row, pointOf(event));
              }}
              {...props.attributes?.(row)}
            >
              {columns.map(({ title, kind, cell }) => (
                <div key={title} class={kind} role="gridcell">
                  {cell(row, sight)}
                </div>
              ))}
            </div>
          );
        })}
      </div>
    </div>
  );
}
