// How much is shown, and how much time in other states is not.

import type { Totals } from "../protocol";
import { STATES } from "../state/view";
import { formatAmount, formatAmountWithUnit, formatDuration, hasTime } from "../text/format";

export function TotalsLine({ totals }: { totals: Totals }) {
  const { total, before_total, unit, ms_per_unit, left_out_ms } = totals;
  const leftOut = STATES.filter((state) => left_out_ms[state] > 0)
    .map((state) => `${formatDuration(left_out_ms[state])} ${state}`)
    .join(", ");
  return (
    <div class="totals clip" title={leftOut && `Not shown: ${leftOut}`}>
      <strong>
        {before_total !== undefined && `${formatAmount(before_total, unit)} → `}
        {formatAmountWithUnit(total, unit)}
      </strong>
      {hasTime(totals) && before_total === undefined && ` · ${formatDuration(total * ms_per_unit)}`}
      {leftOut && <span class="faint"> · not shown: {leftOut}</span>}
    </div>
  );
}
