// What lies under the pointer in the timeline, and what a click on it does.

import { goToMarker } from "../markers/markerActions";
import type { FileIndex, MarkerId, MomentRequest } from "../protocol";
import { queryOf } from "../state/query";
import { fractionOf, lengthOf, timeAt, type Range } from "../state/range";
import type { Session } from "../state/session";
import { canInvert, showing, STATES, withSide, type ViewState } from "../state/view";
import { capitalized } from "../text/format";
import { markAt } from "./bands";
import type { Row } from "./rows";
import type { Graph } from "./useGraphs";

export interface Probe {
  row: Row;
  time: number;
  /** The time that one pixel spans. */
  grain: number;
  marker?: { id: MarkerId; count: number };
  reading?: number;
}

/** `x` is from the graph's left, and `y` from the row's top. */
export function probeAt(
  row: Row,
  graph: Graph | undefined,
  range: Range,
  width: number,
  x: number,
  y: number,
): Probe {
  const time = timeAt(range, x / width);
  const probe = { row, time, grain: lengthOf(range) / width };
  if (!graph) return probe;
  const column = fractionOf([graph.span.start_ms, graph.span.end_ms], time) * graph.span.width;
  const mark = graph.track && markAt(graph.track, column, y);
  if (mark) return { ...probe, marker: { id: mark.marker, count: mark.count } };
  return { ...probe, reading: graph.counter?.values[Math.floor(column)] ?? undefined };
}

export function momentRequest(
  session: Session,
  view: ViewState,
  file: FileIndex,
  probe: Probe,
): MomentRequest {
  return {
    file,
    query: queryOf(view, session.description, file),
    threads: probe.row.threads,
    time_ms: probe.time,
    within_ms: 2 * probe.grain,
  };
}

/**
 * Selects the marker or the stack, and whatever else it takes to bring that into the tabs. Where the
 * thread is idle or has no sample, it selects only the thread.
 */
export async function selectProbed(session: Session, file: FileIndex, probe: Probe): Promise<void> {
  const { engine, description, view, go, selected, say } = session;
  const shown = description.profiles.length === 1 ? view.shown : file === 0 ? "before" : "after";
  if (probe.marker) {
    const marker = await engine.ask("marker", { file, marker: probe.marker.id });
    return goToMarker(session, file, marker, { ...view, ...showing(view, shown) });
  }
  const tab = canInvert(view.tab) || view.tab === "stacks" ? view.tab : "tree";
  const found = await engine.ask("moment", momentRequest(session, { ...view, tab }, file, probe));
  const moment = found?.state === "idle" && !view.states.includes("idle") ? null : found;
  go((now) => {
    const { preview } = now.sides[file];
    const inside = preview && preview[0] <= probe.time && probe.time < preview[1];
    // A critical path crosses the tracks, so a click on one of them does not choose another path.
    const threads = now.criticalPath ? now.sides[file].threads : probe.row.threads;
    const side = { threads, preview: inside ? preview : null, wait: found?.wait?.place ?? null };
    const states = STATES.filter((state) => now.states.includes(state) || state === moment?.state);
    return { ...withSide(now, file, side), ...(moment && { ...showing(now, shown), states, tab }) };
  });
  if (moment && !view.states.includes(moment.state))
    say(`${capitalized(moment.state)} time now counts too, so that this stack can be shown.`);
  if (moment?.node) selected.reveal(moment.node);
  else selected.set(null);
}
