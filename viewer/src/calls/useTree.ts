// Fetches the rows of a tree that are in sight. Its heaviest path starts open.

import { useRef, useState } from "preact/hooks";
import type { Engine } from "../connect";
import { useAnswer, type Asked } from "../hooks/useAnswer";
import type { NodeId, Page, Step, View } from "../protocol";
import { FIRST_PAGE } from "../ui/scrolling";
import { withStep } from "./steps";

export interface TreeSource {
  asked: Asked<"tree">;
  setPage: (page: Page) => void;
  step: (kind: Step[0], node: NodeId) => void;
}

export interface Expansion {
  steps: readonly Step[];
  setSteps: (change: (steps: readonly Step[]) => readonly Step[]) => void;
}

/** Opens the heaviest path for `levels`, or as far as the search's match, and then follows the user's steps. */
export function useTree(
  engine: Engine,
  view: View,
  levels: number,
  expansion: Expansion,
  find: NodeId | null,
): TreeSource {
  const [page, setPage] = useState(FIRST_PAGE);
  // Another query opens another path by itself, so what was selected at that moment is kept open.
  const query = JSON.stringify(view);
  const kept = useRef({ query, node: find });
  if (kept.current.query !== query) kept.current = { query, node: find };
  const { node } = kept.current;
  const steps: readonly Step[] =
    node === null ? expansion.steps : [["reveal", node], ...expansion.steps];
  return {
    asked: useAnswer(engine, "tree", { ...view, ...page, levels, steps, find: find ?? undefined }),
    setPage,
    step: (kind, node) => expansion.setSteps((old) => withStep(old, kind, node)),
  };
}
