// The total and self cost of a node or function, or their change.

import type { Cost, Totals } from "../protocol";
import { useSession } from "../state/session";
import { capitalized, formatCost, formatPercent, unitBefore, type Unit } from "../text/format";
import { Delta } from "./Delta";

interface Props {
  cost: Cost;
  totals: Totals;
  /** In a difference, the measure that was tested for noise. */
  tested?: "total" | "self";
}

export function CostTable({ cost, totals, tested = "total" }: Props) {
  const { absolute } = useSession().view;
  const { percent_base: total, before_total = 0 } = totals;
  const { change } = cost;
  const side = (amount: number, whole: number, unit: Unit) =>
    absolute ? formatCost(amount, unit) : formatPercent(amount, whole);
  return (
    <table class="costs">
      <tbody>
        {(["total", "self"] as const).map((measure) => (
          <tr key={measure}>
            <th scope="row">{capitalized(measure)}</th>
            {change ? (
              <>
                <td>
                  {side(change[`before_${measure}`], before_total, unitBefore(totals))} →{" "}
                  {side(cost[measure], total, totals)}
                </td>
                <td>
                  <Delta
                    change={change[measure]}
                    significant={change.significant && measure === tested}
                    unit={totals}
                    absolute={absolute}
                  />
                </td>
              </>
            ) : (
              <>
                <td>{formatCost(cost[measure], totals)}</td>
                <td class="strong">{formatPercent(cost[measure], total)}</td>
              </>
            )}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
