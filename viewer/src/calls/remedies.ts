// Ways out of a view that shows nothing.

import type { Totals } from "../protocol";
import type { Session } from "../state/session";
import { DEFAULT_VIEW, STATES } from "../state/view";
import type { Remedy } from "../ui/Notice";

function offer(applies: boolean, label: string, run: () => void): Remedy[] {
  return applies ? [{ label, run }] : [];
}

/** Widening the threads and the range, which hold for markers too. */
export function scopeRemedies({ view, file, goSide }: Session): Remedy[] {
  const { threads, zooms, preview } = view.sides[file];
  return [
    ...offer(zooms.length > 0 || preview !== null, "Show the full range", () =>
      goSide(file, { zooms: [], preview: null }),
    ),
    ...offer(threads.length > 0, "Select all threads", () => goSide(file, { threads: [] })),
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
    ...offer(view.value !== value, "Show the usual value", () => go({ value })),
    ...offer(leftOut, "Include every state", () => go({ states: STATES })),
    ...scopeRemedies(session),
  ];
}
