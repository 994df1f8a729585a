// Fetches what the tracks in sight draw.

import { useAnswer } from "../hooks/useAnswer";
import type { CounterTrack, FileIndex, Span, Track, TracksRequest } from "../protocol";
import { selectedTarget } from "../state/actions";
import { queryOf } from "../state/query";
import type { Range } from "../state/range";
import { useSession } from "../state/session";
import { withSide } from "../state/view";
import { hasActivity, type Row } from "./rows";

const MOST_COLUMNS = 8192;

export interface Graph {
  span: Span;
  track?: Track;
  counter?: CounterTrack;
}

export function spanOf(range: Range, width: number): Span {
  return { start_ms: range[0], end_ms: range[1], width: Math.min(Math.round(width), MOST_COLUMNS) };
}

export function useGraphs(file: FileIndex, rows: readonly Row[], span: Span | null) {
  const session = useSession();
  const { engine, description, view, calls } = session;
  // Functions are numbered for each file, so a selection lights only the file that it is from.
  const lit = file === session.file && !calls.before ? selectedTarget(session) : null;
  const wanted: TracksRequest | null = span && {
    file,
    // Tracks ignore the range, so a drag need not fetch them again.
    query: queryOf(withSide(view, file, { preview: null }), description, file),
    ...span,
    ...lit,
    tracks: rows.filter(hasActivity).map((row) => row.threads),
  };
  const indexes = rows.filter((row) => row.kind === "counter").map((row) => row.index);
  const tracks = useAnswer(engine, "tracks", wanted?.tracks.length ? wanted : null);
  const counters = useAnswer(
    engine,
    "counters",
    span && indexes.length > 0 ? { file, ...span, counters: indexes } : null,
  );

  const graphOf = (row: Row): Graph | undefined => {
    if (row.kind === "counter" && counters.request) {
      const at = counters.request.counters.indexOf(row.index);
      return { span: counters.request, counter: counters.answer?.counters[at] };
    }
    if (!hasActivity(row) || !tracks.request) return undefined;
    const at = tracks.request.tracks.findIndex(
      (its) => its[0] === row.threads[0] && its.length === row.threads.length,
    );
    return { span: tracks.request, track: tracks.answer?.tracks[at] };
  };
  return graphOf;
}
