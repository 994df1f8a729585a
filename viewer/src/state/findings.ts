// The view that shows one of the findings of `tokay explain`.

import type { Finding } from "../protocol";
import { showingCounters } from "../timeline/rows";
import { firstView } from "./query";
import type { Session } from "./session";
import { withSide, type Side } from "./view";

/** The finding's query replaces the view's. Pins, notes and the layout stay. */
export function showFinding(session: Session, finding: Finding): void {
  const { description, view, file, profile, go, selected, flameRoot } = session;
  const { query, threads, report, func, process } = finding;
  const asked = firstView({ ...description, query, threads: [threads, threads] });
  const { states, transforms, implementation, search, invert, value, by, criticalPath } = asked;
  const side: Side = {
    ...view.sides[file],
    threads: asked.sides[file].threads,
    zooms: [],
    preview: asked.sides[file].zooms[0] ?? null,
    trackFilter: "",
  };
  if (report === "counters" && process !== null)
    side.toggled = showingCounters(profile, side.toggled, process);
  go({
    ...withSide(view, file, side),
    ...{ states, transforms, implementation, search, invert, value, func, criticalPath },
    // A report of threads becomes a tree with a root for each.
    by: report === "threads" ? "thread" : by,
    tab: view.tab === "flame" ? "flame" : "tree",
    shown: description.profiles.length === 1 ? view.shown : file === 0 ? "before" : "after",
    againstFast: false,
    listed: null,
  });
  flameRoot.set(null);
  if (func === null) selected.set(null);
  else selected.revealFunction(func, String(file));
}
