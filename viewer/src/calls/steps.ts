// Which nodes of a tree are open, as the list of steps that the engine replays.

import type { NodeId, Step } from "../protocol";

/**
 * Adds a step, and drops the earlier ones that it makes void. An opened node is also revealed, so
 * that it stays in sight when the path that opens by itself moves elsewhere.
 */
export function withStep(steps: readonly Step[], kind: Step[0], node: NodeId): Step[] {
  const added: Step[] =
    kind === "open" || kind === "open-all"
      ? [
          ["reveal", node],
          [kind, node],
        ]
      : [[kind, node]];
  const voided: Step[0][] = added.map(([made]) => made);
  if (kind !== "reveal") voided.push("open", "close");
  return [...steps.filter(([old, its]) => its !== node || !voided.includes(old)), ...added];
}
