// Ties the arithmetic of scrolling.ts to an element that scrolls.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useSize } from "../hooks/useSize";
import type { Page } from "../protocol";
import {
  offsetAt,
  offsetShowing,
  pageAround,
  rowsInSight,
  scrollSpeed,
  spacerHeight,
} from "./scrolling";

/**
 * `onPage` hears which rows are needed. With `upward`, row 0 is at the bottom, and the element must
 * be a reversed column, whose scrollTop runs from 0 down. A sticky heading takes `covered` pixels.
 */
export function useRows(
  rowCount: number,
  rowHeight: number,
  onPage: (page: Page) => void,
  { upward = false, covered = 0 },
) {
  const ref = useRef<HTMLDivElement>(null);
  const { width, height: whole } = useSize(ref);
  const height = Math.max(whole - covered, 0);
  const extent = { rowCount, rowHeight, height };
  const [scrollTop, setScrollTop] = useState(0);
  const offset = offsetAt(extent, scrollTop);
  const inSight = rowsInSight(extent, offset);
  const { first, count } = pageAround(inSight);
  useLayoutEffect(() => {
    if (height > 0) onPage({ first, count });
  }, [onPage, first, count, height]);

  const scrollTo = (wanted: number) => {
    const top = wanted / scrollSpeed(extent);
    if (ref.current) ref.current.scrollTop = upward ? -top : top;
    setScrollTop(top);
  };
  const onScroll = () => {
    const top = Math.abs(ref.current?.scrollTop ?? 0);
    // The element rounds its position, which in a list that scrolls fast would move the rows.
    setScrollTop((old) => (Math.abs(old - top) < 1 ? old : top));
  };
  return {
    ref,
    width,
    extent,
    offset,
    inSight,
    spacer: spacerHeight(extent),
    /** Added to a row's place in the list, gives its place in the spacer. */
    shift: scrollSpeed(extent) > 1 ? Math.round(scrollTop) - offset : 0,
    onScroll,
    scrollTo,
    show: (row: number) => scrollTo(offsetShowing(extent, offset, row)),
  };
}
