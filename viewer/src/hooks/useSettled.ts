// Holds back a value until it stops changing, for work that should not compete with a drag.

import { useEffect, useMemo, useState } from "preact/hooks";

/** Null until the first value has settled. Values are compared as JSON. */
export function useSettled<T>(value: T, delayMs: number): T | null {
  const text = JSON.stringify(value);
  const [settled, setSettled] = useState("null");
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), delayMs);
    return () => clearTimeout(timer);
  }, [text, delayMs]);
  return useMemo(() => JSON.parse(settled) as T | null, [settled]);
}
