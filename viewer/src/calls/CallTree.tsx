// The call tree tab.

import { useEffect, useLayoutEffect } from "preact/hooks";
import { revealHeaviest } from "../state/actions";
import { useSession } from "../state/session";
import { CallsPane } from "./CallsPane";
import { openFunctionMenu } from "./functionMenu";
import { withStep } from "./steps";
import { TreeGrid } from "./TreeGrid";
import { useTree, type Expansion } from "./useTree";

/** An inverted tree starts closed: its roots are what one came for. */
const OPEN_LEVELS = { plain: 24, inverted: 1 };

export function CallTree({ expansion }: { expansion: Expansion }) {
  const session = useSession();
  const { engine, calls, view, selected, attempt, say } = session;
  const source = useTree(
    engine,
    calls,
    OPEN_LEVELS[view.invert ? "inverted" : "plain"],
    expansion,
    selected.id,
  );
  const tree = source.asked.answer;

  const { setSteps } = expansion;
  const { arrival } = selected;
  useLayoutEffect(() => {
    if (arrival) setSteps((steps) => withStep(steps, "reveal", arrival.id));
  }, [arrival, setSteps]);
  useEffect(() => {
    if (tree?.cut) say("That is too many rows to open at once, so some stay closed.");
  }, [tree?.cut, say]);

  return (
    <CallsPane totals={tree} error={source.asked.error} empty={tree?.row_count === 0}>
      {tree && (
        <TreeGrid
          label="Call tree"
          tree={tree}
          source={source}
          selected={selected.id}
          onSelect={selected.set}
          onMenu={({ node }, at) => {
            const own = [
              { label: "Expand all below", key: "*", run: () => source.step("open-all", node) },
              {
                label: "Follow the heaviest path",
                key: "h",
                run: () => attempt(revealHeaviest(session, node)),
              },
            ];
            attempt(openFunctionMenu(session, { node }, at, own));
          }}
        />
      )}
    </CallsPane>
  );
}
