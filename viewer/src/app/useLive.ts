// Follows a profile that is still being recorded.

import { useEffect, useRef, useState } from "preact/hooks";
import type { Engine } from "../connect";
import { messageOf } from "../hooks/latest";
import type { Description } from "../protocol";
import { isBusy } from "./traffic";

export interface Opened {
  engine: Engine;
  description: Description;
}

const POLL_MS = 1000;
const RETRY_MS = 100;
/** The wait between polls is at least this many times as long as reading the profile again took. */
const REST_FACTOR = 4;

/**
 * Gives the newest state of the profile. Each has an engine object of its own, which makes every
 * part of the page ask again. Nothing changes while `isHeld` says so, or a button is down.
 */
export function useLive(first: Opened, isHeld: () => boolean, onEnd: (why: string) => void) {
  const [opened, setOpened] = useState(first);
  const newest = useRef({ isHeld, onEnd });
  newest.current = { isHeld, onEnd };

  useEffect(() => {
    const { engine } = first;
    let { description } = first;
    let timer: ReturnType<typeof setTimeout>;
    const poll = async (): Promise<number> => {
      if (newest.current.isHeld() || isBusy() || document.hidden) return RETRY_MS;
      if (document.querySelector("body:active")) return RETRY_MS;
      const started = performance.now();
      const { generation, live } = await engine.ask("poll", {});
      if (generation !== description.generation || !live) {
        description = await engine.ask("describe", {});
        setOpened({ engine: { ...engine }, description });
      }
      return Math.max(POLL_MS, REST_FACTOR * (performance.now() - started));
    };
    const pollAfter = (wait: number) => {
      if (!description.live) return newest.current.onEnd("The recording has ended.");
      timer = setTimeout(() => void poll().then(pollAfter, giveUp), wait);
    };
    const giveUp = (error: unknown) => {
      setOpened((old) => ({ ...old, description: { ...description, live: false } }));
      newest.current.onEnd(messageOf(error));
    };
    if (description.live) pollAfter(POLL_MS);
    return () => clearTimeout(timer);
  }, [first]);
  return opened;
}
