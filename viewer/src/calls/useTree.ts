// Fetches the rows of a tree that are in sight. Its heaviest path starts open.

import { useState } from "preact/hooks";
import type { Engine } from "../connect";
import { useAnswer, type Asked } from "../hooks/useAnswer";
import { ROOT, type NodeId, type Page, type Step, type View } from "../protocol";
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
  const heaviest = useAnswer(engine, "heaviest", { ...view, node: ROOT, levels });
  // The rows are asked for the view that the path belongs to, which in a drag is not the newest.
  const { file, query, wing, func, before, absolute } = heaviest.request ?? view;
  const match = wing ? null : heaviest.answer?.match;
  const asked = useAnswer(
    engine,
    "tree",
    heaviest.answer
      ? {
          ...{ file, query, wing, func, before, absolute },
          ...page,
          steps: [["reveal", heaviest.answer.node], ["reveal", match ?? ROOT], ...expansion.steps],
          find: find ?? match ?? undefined,
        }
      : null,
  );
  return {
    asked: { ...asked, error: heaviest.error ?? asked.error, fresh: heaviest.fresh && asked.fresh },
    setPage,
    step: (kind, node) => expansion.setSteps((steps) => withStep(steps, kind, node)),
  };
}
