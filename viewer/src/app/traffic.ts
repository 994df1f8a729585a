// The order in which requests go to the engine, and the sign that some are out.

import type { Engine } from "../connect";
import type { Endpoint } from "../protocol";

const SURROUNDINGS: readonly Endpoint[] = ["tracks", "counters", "node", "overview"];
const SLOW_MS = 300;

/** The engine answers in turn, so the timeline and the sidebar let the open tab go first. */
export function tabFirst(engine: Engine): Engine {
  let tab: Promise<unknown> = Promise.resolve();
  return {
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
  return {
    ask(endpoint, request) {
      count(1);
      return engine.ask(endpoint, request).finally(() => count(-1));
    },
  };
}
