// The sidebar for a node: its cost, by category and by state, and its function's.

import { CostTable } from "../calls/CostTable";
import { useTotals } from "../calls/useTotals";
import type { NodeDetail } from "../protocol";
import { STATES } from "../state/view";
import { capitalized, formatDuration } from "../text/format";
import { Breakdown } from "./Breakdown";
import { Categories } from "./Categories";
import { FunctionCosts } from "./FunctionCosts";
import { FunctionHead } from "./FunctionHead";

export function NodeDetails({ node }: { node: NodeDetail }) {
  const totals = useTotals();
  if (!totals) return <FunctionHead func={node.function} />;
  const byState = STATES.map((state) => ({
    name: capitalized(state),
    color: state,
    amount: node.state_ms[state],
    text: formatDuration(node.state_ms[state]),
  }));
  return (
    <>
      <FunctionHead func={node.function} />
      <section>
        <h3>This node</h3>
        <CostTable cost={node} totals={totals} />
      </section>
      <Categories costs={node.categories} unit={totals} />
      <Breakdown title="States" parts={node.change ? [] : byState} />
      <FunctionCosts func={node.function} totals={totals} />
    </>
  );
}
