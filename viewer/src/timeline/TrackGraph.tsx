// The canvas of one track.

import { useCallback } from "preact/hooks";
import type { Lifetime, Profile } from "../protocol";
import type { Range } from "../state/range";
import { Canvas } from "../ui/Canvas";
import type { Pen } from "../ui/pen";
import { columnsOf, paintAbsence, paintCounter, paintGridLines, paintTrack } from "./paint";
import type { Row } from "./rows";
import type { Graph } from "./useGraphs";

interface Props {
  profile: Profile;
  row: Row;
  graph: Graph | undefined;
  range: Range;
  width: number;
  searching: boolean;
}

function lifeOf(profile: Profile, row: Row): Range {
  const process = profile.processes[profile.counters[row.index]?.process ?? -1];
  const parts: (Lifetime | undefined)[] =
    row.kind === "counter" ? [process] : row.threads.map((index) => profile.threads[index]);
  return [
    parts.reduce((time, part) => Math.min(time, part?.start_ms ?? 0), Infinity),
    parts.reduce((time, part) => Math.max(time, part?.end_ms ?? profile.duration_ms), 0),
  ];
}

export function TrackGraph({ profile, row, graph, range: [start, end], width, searching }: Props) {
  const { span, track, counter } = graph ?? {};
  const paint = useCallback(
    (pen: Pen) => {
      paintAbsence(pen, [start, end], lifeOf(profile, row));
      paintGridLines(pen, [start, end]);
      if (!span) return;
      const x = columnsOf(span, [start, end], pen.width);
      if (track) paintTrack(pen, track, span, x, profile.categories, searching);
      if (counter) paintCounter(pen, counter, x);
    },
    [profile, row, start, end, span, track, counter, searching],
  );
  return <Canvas width={width} height={row.height - 1} paint={paint} />;
}
