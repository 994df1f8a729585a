// What a function costs wherever it is called: in what is shown, and in the whole profile.

import { CostTable } from "../calls/CostTable";
import type { FunctionDetail, Totals } from "../protocol";

export function FunctionCosts({ func, totals }: { func: FunctionDetail; totals: Totals }) {
  const { whole } = func;
  if (func.group || (totals.before_total !== undefined && !func.change)) return null;
  const same =
    whole.total === func.total && whole.self === func.self && whole.of === totals.percent_base;
  return (
    <>
      <section>
        <h3 title="All the nodes of this function">
          Function, in {same && !func.change ? "the whole profile" : "this view"}
        </h3>
        <CostTable cost={func} totals={totals} tested="self" />
      </section>
      {!func.change && !same && (
        <section>
          <h3 title="All threads and all times, without transforms or search">
            Function, in the whole profile
          </h3>
          <CostTable cost={whole} totals={{ ...totals, percent_base: whole.of }} />
        </section>
      )}
    </>
  );
}
