// The sidebar for a node: its cost, by category and by state, and its function's.

import { CostTable } from "../calls/CostTable";
import { useTotals } from "../calls/useTotals";
import type { NodeDetail } from "../protocol";
import { useSession } from "../state/session";
import { STATES } from "../state/view";
import { capitalized, formatAmount, formatDuration } from "../text/format";
import { categoryColor } from "../ui/theme";
import { Breakdown } from "./Breakdown";
import { FunctionCosts } from "./FunctionCosts";
import { FunctionHead } from "./FunctionHead";

export function NodeDetails({ node }: { node: NodeDetail }) {
  const { categories } = useSession().profile;
  const totals = useTotals();
  if (!totals) return <FunctionHead func={node.function} />;
  const byCategory = node.categories.map(({ category, total }) => ({
    name: categories[category]?.name ?? "",
    color: categoryColor(categories, category),
    amount: total,
    text: formatAmount(total, totals.unit),
  }));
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
      <Breakdown title="Categories" parts={byCategory} />
      <Breakdown title="States" parts={node.change ? [] : byState} />
      <FunctionCosts func={node.function} totals={totals} />
    </>
  );
}
