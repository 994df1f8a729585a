// Fetches what the tracks in sight draw.

import { useMemo, useRef } from "preact/hooks";
import type { Engine } from "../connect";
import { useAnswer } from "../hooks/useAnswer";
import type { CounterTrack, FileIndex, Span, Track, TracksRequest } from "../protocol";
import { selectedTarget } from "../state/actions";
import { queryOf } from "../state/query";
import type { Range } from "../state/range";
import { useSession } from "../state/session";
import { withSide } from "../state/view";
import { hasActivity, type Row } from "./rows";

const MOST_COLUMNS = 8192;
const MOST_KEPT = 400;

export interface Graph {
  span: Span;
  track?: Track;
  counter?: CounterTrack;
}

export function spanOf(range: Range, width: number): Span {
  return { start_ms: range[0], end_ms: range[1], width: Math.min(Math.round(width), MOST_COLUMNS) };
}

/** Tells apart the tracks of one timeline, since a thread is in one pool at most. */
function keyOf(threads: readonly number[]): string {
  return `${threads[0]} ${threads.length}`;
}

/**
 * Keeps the graphs that were fetched, so that scrolling fetches and paints only the new rows. A
 * graph of an earlier request stays until its successor arrives.
 */
function useTrackGraphs(request: Omit<TracksRequest, "tracks"> | null, rows: readonly Row[]) {
  const { engine } = useSession();
  const kept = useRef(new Map<string, Graph & { engine: Engine; request: string }>()).current;
  const text = JSON.stringify(request);
  const tracks = rows.flatMap(({ threads }) => {
    const graph = kept.get(keyOf(threads));
    return graph?.engine === engine && graph.request === text ? [] : [threads];
  });
  const asked = useAnswer(engine, "tracks", request && tracks[0] ? { ...request, tracks } : null);
  const taken = useRef<unknown>();
  if (asked.request && asked.answer && asked.answer !== taken.current) {
    taken.current = asked.answer;
    const { tracks: answered, ...span } = asked.request;
    asked.answer.tracks.forEach((track, index) => {
      const key = keyOf(answered[index] ?? []);
      kept.delete(key);
      kept.set(key, { engine, request: JSON.stringify(span), span, track });
    });
    for (const key of [...kept.keys()].slice(0, -MOST_KEPT)) kept.delete(key);
  }
  return (row: Row): Graph | undefined => kept.get(keyOf(row.threads));
}

export function useGraphs(file: FileIndex, rows: readonly Row[], span: Span | null) {
  const session = useSession();
  const { engine, description, view, calls } = session;
  // Functions are numbered for each file, so a selection is highlighted only in the file that it is from.
  const highlighted = file === session.file && !calls.before ? selectedTarget(session) : null;
  // Tracks ignore the range, so a drag need not fetch them again.
  const query = queryOf(withSide(view, file, { preview: null }), description, file);
  const trackOf = useTrackGraphs(
    span && { file, query, ...span, ...highlighted },
    rows.filter(hasActivity),
  );
  const indexes = rows.filter((row) => row.kind === "counter").map((row) => row.index);
  const counters = useAnswer(
    engine,
    "counters",
    span && indexes.length > 0 ? { file, ...span, counters: indexes } : null,
  );

  return (row: Row): Graph | undefined => {
    if (row.kind !== "counter" || !counters.request)
      return hasActivity(row) ? trackOf(row) : undefined;
    const at = counters.request.counters.indexOf(row.index);
    return { span: counters.request, counter: counters.answer?.counters[at] };
  };
}

/** The time that each track's threads ran in the range, whatever else the query says. */
export function useRunningTimes(file: FileIndex, rows: readonly Row[]) {
  const { engine, description, view } = useSession();
  const query = queryOf(view, description, file).filter(([option]) => option === "range");
  const tracks = rows.filter(hasActivity).map((row) => row.threads);
  const { answer, request } = useAnswer(
    engine,
    "track_totals",
    tracks.length > 0 ? { file, query, tracks } : null,
  );
  const times = useMemo(
    () => new Map(request?.tracks.map((its, i) => [keyOf(its), answer?.state_ms[i]?.running])),
    [answer, request],
  );
  return (row: Row) => (hasActivity(row) ? times.get(keyOf(row.threads)) : undefined);
}
