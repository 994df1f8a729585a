// Listens to the window for as long as a component lives, always with its newest handler.

import { useLayoutEffect, useRef } from "preact/hooks";

export function useListener<K extends keyof WindowEventMap>(
  type: K,
  handler: (event: WindowEventMap[K]) => void,
): void {
  const newest = useRef(handler);
  newest.current = handler;
  useLayoutEffect(() => {
    const listener = (event: WindowEventMap[K]) => newest.current(event);
    addEventListener(type, listener);
    return () => removeEventListener(type, listener);
  }, [type]);
}
