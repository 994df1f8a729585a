// The totals of what the tabs show, for the parts of the page whose own answers lack them.

import { useAnswer } from "../hooks/useAnswer";
import type { Totals } from "../protocol";
import { useSession } from "../state/session";

export function useTotals(): Totals | undefined {
  const { engine, calls } = useSession();
  return useAnswer(engine, "tree", { ...calls, steps: [], first: 0, count: 0 }).answer;
}
