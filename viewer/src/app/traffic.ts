// The order in which requests go to the engine, and the sign that some are out.

import type { Engine } from "../connect";
import type { Endpoint } from "../protocol";

const SURROUNDINGS: readonly Endpoint[] = [
  "tracks",
  "track_totals",
  "counters",
  "explain",
  "node",
  "overview",
];
const SLOW_MS = 300;

/** The engine answers in turn, so the timeline and the sidebar let the open tab go first. */
export function tabFirst(engine: Engine): Engine {
  let tab: Promise<unknown> = Promise.resolve();
  return {
    ...engine,
    async ask(endpoint, request) {
      if (SURROUNDINGS.includes(endpoint)) {
        // The tab asks later in the same render.
        await Promise.resolve();
        await tab;
        return engine.ask(endpoint, request);
      }
      const answer = engine.ask(endpoint, request);
      tab = answer.catch(() => null);
      return answer;
    },
  };
}

export function isBusy(): boolean {
  return document.body.hasAttribute("data-busy");
}

/** Marks the body as busy while any request is out, and as slow once none has come back for long. */
export function showingWork(engine: Engine): Engine {
  const { body } = document;
  let out = 0;
  let timer: ReturnType<typeof setTimeout> | undefined;
  const count = (change: number) => {
    out += change;
    clearTimeout(timer);
    if (body.toggleAttribute("data-busy", out > 0))
      timer = setTimeout(() => body.toggleAttribute("data-slow", true), SLOW_MS);
    else body.removeAttribute("data-slow");
  };
  const counted = <T>(work: Promise<T>) => {
    count(1);
    return work.finally(() => count(-1));
  };
  return {
    ask: (endpoint, request) => counted(engine.ask(endpoint, request)),
    exportPage: (file, view) => counted(engine.exportPage(file, view)),
  };
}
