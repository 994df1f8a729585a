// The time that a chart shows. It is the timeline's previewed range, so moving one moves the other.

import { useMemo, useState } from "preact/hooks";
import type { Scope } from "../protocol";
import { scopeOf } from "../state/query";
import { fractionOf, zoomedRange, type Range } from "../state/range";
import { panPreview, scalePreview } from "../state/rangeActions";
import { useSession } from "../state/session";
import { withSide } from "../state/view";
import { spanOf } from "../timeline/useGraphs";
import type { Panning } from "./BoxChart";

export interface Axis {
  range: Range;
  width: number;
  x: (time: number) => number;
}

export function useTimeAxis(gutter: number) {
  const session = useSession();
  const { view, description, file, profile } = session;
  const side = view.sides[file];
  const [start, end] = side.preview ?? zoomedRange(side, profile);
  const [outerWidth, setWidth] = useState(0);
  const width = Math.max(outerWidth - gutter, 0);
  const axis = useMemo(
    (): Axis => ({
      range: [start, end],
      width,
      x: (time) => gutter + fractionOf([start, end], time) * width,
    }),
    [start, end, width, gutter],
  );
  // Rows follow the query's range, so that leaves the preview out: panning then moves no row.
  const scope: Scope = scopeOf(withSide(view, file, { preview: null }), description);
  const panning: Panning = {
    pan: (by) => panPreview(session, [file], by),
    scale: (factor, about) => scalePreview(session, [file], factor, about),
  };
  return {
    axis,
    setWidth,
    panning,
    request: width > 0 ? { ...scope, ...spanOf(axis.range, width) } : null,
  };
}
