// Keeps the view and the browser's history in step.

import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { embeddedView } from "../embedded";
import { useListener } from "../hooks/useListener";
import type { Description } from "../protocol";
import { remappedView } from "./live";
import { firstView, fitted } from "./query";
import { fromFragment, toFragment } from "./url";
import type { ViewState } from "./view";

export type Change = Partial<ViewState> | ((view: ViewState) => Partial<ViewState>);

export interface History {
  view: ViewState;
  /** The view as it was read from the URL: on loading, Back or Forward, or from a pasted link. */
  visited: ViewState;
  /**
   * Makes a step that Back undoes. Steps in a row that name one gesture are one step. A gesture that
   * is a string, as for a key that is pressed again and again, ends at a pause.
   */
  go: (change: Change, gesture?: unknown) => void;
  /** Changes the current step. */
  amend: (change: Change) => void;
}

/** Writing the URL is slow, and browsers ignore a page that does it ten or so times a second. */
const WRITE_EVERY_MS = 250;
const PAUSE_MS = 1000;

function readUrl(description: Description): ViewState {
  const linked = fromFragment(location.hash) ?? fromFragment(embeddedView());
  return fitted(linked?.view ?? firstView(description), description);
}

class Recorder {
  private gesture: unknown;
  private lastStepTime = 0;
  private timer: ReturnType<typeof setTimeout> | undefined;

  constructor(private view: ViewState) {}

  visit(view: ViewState): void {
    this.view = view;
    this.gesture = undefined;
    this.write();
  }

  change(change: Change, step: boolean, gesture?: unknown): ViewState {
    const view = { ...this.view, ...(typeof change === "function" ? change(this.view) : change) };
    const fragment = toFragment(view);
    if (fragment === toFragment(this.view)) return this.view;
    if (step && !this.continues(gesture)) {
      this.write();
      history.pushState(null, "", fragment);
    }
    this.view = view;
    if (this.timer === undefined) this.writeThenRest();
    return view;
  }

  write(): boolean {
    const fragment = toFragment(this.view);
    if (fragment === location.hash) return false;
    history.replaceState(null, "", fragment);
    return true;
  }

  private continues(gesture: unknown): boolean {
    const now = performance.now();
    const paused = typeof gesture === "string" && now - this.lastStepTime > PAUSE_MS;
    const same = gesture !== undefined && gesture === this.gesture && !paused;
    this.gesture = gesture;
    this.lastStepTime = now;
    return same;
  }

  private writeThenRest(): void {
    this.timer = this.write() ? setTimeout(() => this.writeThenRest(), WRITE_EVERY_MS) : undefined;
  }
}

export function useHistory(description: Description): History {
  const [visited, setVisited] = useState(() => readUrl(description));
  const [view, setView] = useState(visited);
  const [recorder] = useState(() => new Recorder(visited));
  useLayoutEffect(() => recorder.visit(visited), [recorder, visited]);
  useListener("beforeunload", () => recorder.write());
  useListener("popstate", () => {
    const read = readUrl(description);
    setVisited(read);
    setView(read);
  });
  const actions = useMemo(
    () => ({
      go: (change: Change, gesture?: unknown) => setView(recorder.change(change, true, gesture)),
      amend: (change: Change) => setView(recorder.change(change, false)),
    }),
    [recorder],
  );
  const described = useRef(description);
  if (described.current === description) return { view, visited, ...actions };
  // A live profile has grown. No request may go out with the new profile and the old view.
  const remapped = recorder.change(
    (old) => remappedView(old, described.current, description),
    false,
  );
  described.current = description;
  setView(remapped);
  return { view: remapped, visited, ...actions };
}
