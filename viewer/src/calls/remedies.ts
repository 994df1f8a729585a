// Ways out of a view that shows nothing.

import type { Totals } from "../protocol";
import { withUsualStates, withValue } from "../state/query";
import { changeSides, filesShown } from "../state/rangeActions";
import type { Session } from "../state/session";
import { DEFAULT_VIEW, STATES, withSide } from "../state/view";
import type { Remedy } from "../ui/Notice";

export function offer(applies: boolean, label: string, run: () => void): Remedy[] {
  return applies ? [{ label, run }] : [];
}

/** Widening the threads and the range, which hold for markers too. */
export function scopeRemedies(session: Session): Remedy[] {
  const files = filesShown(session);
  const sides = files.map((file) => session.view.sides[file]);
  const ranged = sides.some(({ zooms, preview }) => zooms.length > 0 || preview !== null);
  const narrowed = sides.some(({ threads }) => threads.length > 0);
  return [
    ...offer(ranged, "Show the full range", () =>
      changeSides(session, files, () => ({ zooms: [], preview: null })),
    ),
    ...offer(narrowed, "Select all threads", () =>
      session.go((view) => files.reduce((all, file) => withSide(all, file, { threads: [] }), view)),
    ),
  ];
}

export function callsRemedies(session: Session, totals: Totals | undefined): Remedy[] {
  const { view, go } = session;
  const leftOut = STATES.some((state) => (totals?.left_out_ms[state] ?? 0) > 0);
  const { implementation, value } = DEFAULT_VIEW;
  return [
    ...offer(view.search !== "", "Clear the search", () => go({ search: "" })),
    ...offer(view.transforms.length > 0, "Remove the last transform", () =>
      go({ transforms: view.transforms.slice(0, -1) }),
    ),
    ...offer(view.implementation !== implementation, "Show all frames", () =>
      go({ implementation }),
    ),
    ...offer(view.value !== value, "Show the usual value", () =>
      go(withValue(view, session.profile, value)),
    ),
    ...offer(view.criticalPath, "Leave the critical path", () =>
      go(withUsualStates(view, session.profile, { criticalPath: false })),
    ),
    ...offer(leftOut && view.tab !== "waits", "Include every state", () => go({ states: STATES })),
    ...scopeRemedies(session),
  ];
}
