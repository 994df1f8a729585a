// Which tracks are near enough to be drawn, and bringing a track into sight.

import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useSize } from "../hooks/useSize";
import { clamp } from "../state/range";
import { useSession } from "../state/session";
import { rowsBetween, rowShowing, type Layout, type Row } from "./rows";

/** Tracks are fetched by blocks of this height, so that most scrolling asks nothing. */
const BLOCK = 176;
/** Pinned tracks scroll with the others if they would leave those less height than this. */
const LEAST_ROOM = 40;

export function useTrackScroll(
  list: RefObject<HTMLElement>,
  { rows, pinnedHeight }: Layout,
  threads: readonly number[],
) {
  const { visited } = useSession();
  const size = useSize(list);
  const [block, setBlock] = useState(0);
  const stuck = pinnedHeight <= size.height - LEAST_ROOM;
  const covered = stuck ? pinnedHeight : 0;
  const around = rowsBetween(rows, (block - 1) * BLOCK, (block + 2) * BLOCK + size.height);
  const near = [...new Set([...(covered ? rowsBetween(rows, 0, covered - 1) : []), ...around])];

  const show = (row: Row) => {
    const element = list.current;
    if (!element || row.top < covered) return;
    const lowest = row.top + row.height - size.height;
    element.scrollTop = clamp(element.scrollTop, lowest, row.top - covered);
  };

  // Threads that were selected by a link, or from elsewhere on the page, come into sight.
  const followed = useRef<{ threads: unknown; visited: unknown }>();
  useLayoutEffect(() => {
    const element = list.current;
    const last = followed.current;
    if (!element || size.height === 0 || (last?.threads === threads && last.visited === visited))
      return;
    followed.current = { threads, visited };
    if (last?.visited === visited && element === document.activeElement) return;
    const { scrollTop } = element;
    const inSight = rows.filter(
      ({ top, height }) =>
        top < covered || (top >= scrollTop + covered && top + height <= scrollTop + size.height),
    );
    const chosen = new Set(threads);
    const row = rowShowing(inSight, chosen) ? undefined : rowShowing(rows, chosen);
    if (row) element.scrollTop = row.top - (covered + size.height - row.height) / 2;
  });

  const onScroll = () => setBlock(Math.floor((list.current?.scrollTop ?? 0) / BLOCK));
  return { size, near, stuck, show, onScroll };
}
