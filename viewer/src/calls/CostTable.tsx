// The total and self cost of a node or function, or their change.

import type { Cost, Totals } from "../protocol";
import { useSession } from "../state/session";
import { capitalized, formatAmount, formatDuration, formatPercent, hasTime } from "../text/format";
import { Delta } from "./Delta";

interface Props {
  cost: Cost;
  totals: Totals;
  /** In a difference, the measure that was tested for noise. */
  tested?: "total" | "self";
}

export function CostTable({ cost, totals, tested = "total" }: Props) {
  const { absolute } = useSession().view;
  const { unit, total, before_total = 0, ms_per_unit } = totals;
  const { change } = cost;
  const side = (amount: number, whole: number) =>
    absolute ? formatAmount(amount, unit) : formatPercent(amount, whole);
  return (
    <table class="costs">
      <tbody>
        {(["total", "self"] as const).map((measure) => (
          <tr key={measure}>
            <th scope="row">{capitalized(measure)}</th>
            {change ? (
              <>
                <td>
                  {side(change[`before_${measure}`], before_total)} → {side(cost[measure], total)}
                </td>
                <td>
                  <Delta
                    change={change[measure]}
                    significant={change.significant && measure === tested}
                    unit={unit}
                    absolute={absolute}
                  />
                </td>
              </>
            ) : (
              <>
                {hasTime(totals) && (
                  <td class="faint">{formatDuration(cost[measure] * ms_per_unit)}</td>
                )}
                <td>{formatAmount(cost[measure], unit)}</td>
                <td class="strong">{formatPercent(cost[measure], total)}</td>
              </>
            )}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
