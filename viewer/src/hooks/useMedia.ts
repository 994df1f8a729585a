// Whether a media query holds, now and whenever that changes.

import { useEffect, useMemo, useReducer } from "preact/hooks";

export function useMedia(query: string): boolean {
  const media = useMemo(() => matchMedia(query), [query]);
  const [, changed] = useReducer<number, Event>((count) => count + 1, 0);
  useEffect(() => {
    media.addEventListener("change", changed);
    return () => media.removeEventListener("change", changed);
  }, [media]);
  return media.matches;
}
