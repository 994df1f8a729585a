// Selecting a marker, and widening the view as far as it takes to show it.

import type { FileIndex, FlowStep } from "../protocol";
import { markerFilter, profileOf, queryOf } from "../state/query";
import { lengthOf, moved, previewing, zoomedRange, type Range } from "../state/range";
import type { Session } from "../state/session";
import { sortedThreads } from "../state/threads";
import { limitsMarkers } from "../state/transforms";
import { withSide, type Side, type ViewState } from "../state/view";

function holds([start, end]: Range, { start_ms, end_ms }: FlowStep): boolean {
  return start_ms < end && (end_ms ?? start_ms) >= start;
}

/** Leaves the zooms that lack the marker, and moves the selected range onto it. */
function movedOnto(side: Side, marker: FlowStep, session: Session, file: FileIndex): Partial<Side> {
  const zooms = side.zooms.filter((zoom) => holds(zoom, marker));
  const { preview } = side;
  if (!preview || holds(preview, marker)) return { zooms };
  const bounds = zoomedRange({ ...side, zooms }, profileOf(session.description, file));
  const by = marker.start_ms - preview[0] - lengthOf(preview) / 2;
  return { zooms, preview: moved(preview, by, bounds) };
}

/** What to give up, in this order, while the tabs of markers lack the marker. */
const WIDENINGS: readonly ((view: ViewState) => Partial<ViewState>)[] = [
  () => ({ markerSearch: "", markerName: "" }),
  ({ transforms }) => ({
    transforms: transforms.filter((transform) => !limitsMarkers(transform)),
  }),
];

async function showMarker(session: Session, file: FileIndex, view: ViewState, marker: FlowStep) {
  const { engine, description, go } = session;
  let wanted: ViewState = { ...view, marker: marker.marker };
  for (const widen of WIDENINGS) {
    const { found } = await engine.ask("marker_table", {
      file,
      query: queryOf(wanted, description, file),
      ...markerFilter(wanted),
      sort: wanted.markerSort,
      first: 0,
      count: 0,
      find: marker.marker,
    });
    if (found !== null) break;
    wanted = { ...wanted, ...widen(wanted) };
  }
  go(wanted);
}

/** Selects a marker on whichever thread it is, and selects its time if it lasts. */
export function goToMarker(
  session: Session,
  file: FileIndex,
  marker: FlowStep,
  view = session.view,
): Promise<void> {
  const { start_ms, end_ms, thread } = marker;
  const side = view.sides[file];
  const shown = side.threads.length === 0 || side.threads.includes(thread);
  const change = {
    ...(end_ms !== null && end_ms > start_ms
      ? previewing(side, [start_ms, end_ms])
      : { ...movedOnto(side, marker, session, file), preview: null }),
    ...(shown ? {} : { threads: [thread] }),
  };
  return showMarker(session, file, withSide(view, file, change), marker);
}

/** Selects a step of a flow, and adds its thread to those selected. */
export function followFlow(session: Session, step: FlowStep): Promise<void> {
  const { view, file } = session;
  const side = view.sides[file];
  const threads = side.threads.length > 0 ? sortedThreads([...side.threads, step.thread]) : [];
  const change = { ...movedOnto(side, step, session, file), threads };
  return showMarker(session, file, withSide(view, file, change), step);
}
