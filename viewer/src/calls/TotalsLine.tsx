// How much is shown, and how much time in other states is not. A difference gives both sides.

import type { ByState, Totals } from "../protocol";
import { STATES } from "../state/view";
import {
  formatCost,
  formatCostWithUnit,
  formatDuration,
  formatNumber,
  plural,
  unitBefore,
} from "../text/format";

const SAMPLE_MEANING =
  "A sample is one captured stack. A recording times its waits by the clock, and does not count them as samples.";

const ERROR_MEANING =
  "An estimate from samples. 95 times in 100, the true total lies within this much of it.";

function leftOutText(after: ByState<number>, before?: ByState<number>): string {
  const sides = before ? [before, after] : [after];
  return STATES.filter((state) => sides.some((side) => side[state] > 0))
    .map((state) => `${sides.map((side) => formatDuration(side[state])).join(" → ")} ${state}`)
    .join(", ");
}

export function TotalsLine({ totals }: { totals: Totals }) {
  const { total, before_total, samples, before_samples } = totals;
  // Where the costs are counts of samples already, there is nothing to add.
  const counted = samples > 0 && (totals.unit !== "samples" || totals.ms_per_unit > 0);
  const leftOut = leftOutText(totals.left_out_ms, totals.before_left_out_ms);
  return (
    <div
      class={
        before_total === undefined ? "totals costs-line clip" : "totals costs-line two-sided clip"
      }
      title={leftOut && `Not shown: ${leftOut}`}
    >
      <strong>
        {before_total !== undefined && `${formatCost(before_total, unitBefore(totals))} → `}
        {formatCostWithUnit(total, totals)}
      </strong>
      {totals.error_margin !== undefined && total > 0 && (
        <span class="faint" title={ERROR_MEANING}>
          {` ±${Math.ceil((100 * totals.error_margin) / total)}%`}
        </span>
      )}
      {counted && (
        <span class="faint" title={SAMPLE_MEANING}>
          {" ("}
          {before_samples !== undefined && `${formatNumber(before_samples)} → `}
          {plural(samples, "sample")})
        </span>
      )}
      {leftOut && <span class="faint left-out"> · not shown: {leftOut}</span>}
    </div>
  );
}
