// Selecting a wait, and going on to its waker.

import type { FileIndex, Wait, WaitPlace } from "../protocol";
import { profileOf, withUsualStates } from "../state/query";
import { wholeRange, type Range } from "../state/range";
import type { Session } from "../state/session";
import { canInvert, showing, STATES, withSide, type Side } from "../state/view";

/** Selects the wait's time, and zooms out as far as it takes to show some of it. */
function onWait({ view, description }: Session, file: FileIndex, wait: Wait): Partial<Side> {
  const zooms = view.sides[file].zooms.filter(
    ([start, end]) => start < wait.end_ms && end >= wait.end_ms,
  );
  const [start, end] = zooms.at(-1) ?? wholeRange(profileOf(description, file));
  const preview: Range = [Math.max(wait.start_ms, start), Math.min(wait.end_ms, end)];
  return { zooms, preview: preview[0] < preview[1] ? preview : null };
}

/** Shows the wait on its track, with its arrow. The tab's rows stay as they are. */
export async function showWait(session: Session, place: WaitPlace): Promise<void> {
  const { engine, file, view, goSide } = session;
  const wait = await engine.ask("wait", { file, threads: [place.thread], time_ms: place.time_ms });
  if (!wait) return;
  const { zooms = [] } = onWait(session, file, wait);
  const { preview } = view.sides[file];
  goSide(file, { wait: place, zooms, preview });
}

/**
 * Shows what the waker did during the wait. If it mostly waited too, that wait is selected, so its
 * arrow leads on down the chain.
 */
export function followWaker(session: Session, file: FileIndex, wait: Wait): void {
  const { view, description, go, selected } = session;
  if (!wait.waker) return;
  const { thread, wait: next } = wait.waker;
  const side = { ...onWait(session, file, wait), threads: [thread], wait: next };
  const shown = description.profiles.length === 1 ? view.shown : file === 0 ? "before" : "after";
  const tab = canInvert(view.tab) || view.tab === "stacks" ? view.tab : "tree";
  go({ ...withSide(view, file, side), ...showing(view, shown), states: STATES, tab });
  selected.set(null);
}

/** The stacks of all waits, each under its object. */
export function showStacks({ view, profile, go, selected, file }: Session, func: number): void {
  go({ ...withUsualStates(view, profile, { by: "wait" }), tab: "tree", invert: false });
  selected.revealFunction(func, String(file));
}
