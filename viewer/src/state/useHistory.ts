// Keeps the view and the browser's history in step.

import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { useListener } from "../hooks/useListener";
import type { Description } from "../protocol";
import { firstView, fitted } from "./query";
import { fromFragment, toFragment } from "./url";
import type { ViewState } from "./view";

export type Change = Partial<ViewState> | ((view: ViewState) => Partial<ViewState>);

export interface History {
  view: ViewState;
  /** The view as it was read from the URL: on loading, Back or Forward, or from a pasted link. */
  visited: ViewState;
  /** Makes a step that Back undoes. Steps in a row that name one gesture are one step. */
  go: (change: Change, gesture?: unknown) => void;
  /** Changes the current step. */
  amend: (change: Change) => void;
}

/** Writing the URL is slow, and browsers ignore a page that does it ten or so times a second. */
const WRITE_EVERY_MS = 250;

function readUrl(description: Description): ViewState {
  return fitted(fromFragment(location.hash)?.view ?? firstView(description), description);
}

class Recorder {
  private gesture: unknown;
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
    if (step && (gesture === undefined || gesture !== this.gesture)) {
      this.write();
      history.pushState(null, "", fragment);
      this.gesture = gesture;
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
  return { view, visited, ...actions };
}
