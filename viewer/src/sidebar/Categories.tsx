// Cost by the category of each sample's innermost frame. It is also the key to the colours.

import type { CategoryCost } from "../protocol";
import { useSession } from "../state/session";
import { formatCost, type Unit } from "../text/format";
import { categoryColor } from "../ui/theme";
import { Breakdown } from "./Breakdown";

const MOST = 7;

export function Categories({ costs, unit }: { costs: readonly CategoryCost[]; unit: Unit }) {
  const { categories } = useSession().profile;
  const parts = costs.map(({ category, total }) => ({
    name: categories[category]?.name ?? "",
    color: categoryColor(categories, category),
    amount: total,
    text: formatCost(total, unit),
  }));
  if (parts.length > MOST) {
    const rest = parts.splice(MOST - 1);
    const amount = rest.reduce((sum, part) => sum + part.amount, 0);
    const text = formatCost(amount, unit);
    parts.push({ name: `${rest.length} more`, color: "transparent", amount, text });
  }
  return <Breakdown title="Categories" parts={parts} />;
}
