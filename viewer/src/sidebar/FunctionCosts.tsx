// What a function costs wherever it is called: in what is shown, and in the whole profile.

import { CostTable } from "../calls/CostTable";
import type { FunctionDetail, Totals } from "../protocol";

export function FunctionCosts({ func, totals }: { func: FunctionDetail; totals: Totals }) {
  const { whole } = func;
  if (totals.before_total !== undefined && !func.change) return null;
  return (
    <>
      <section>
        <h3>Function, in this view</h3>
        <CostTable cost={func} totals={totals} tested="self" />
      </section>
      {!func.change && (
        <section>
          <h3 title="All threads and all times, without transforms or search">
            Function, in the whole profile
          </h3>
          <CostTable cost={whole} totals={{ ...totals, total: whole.of }} />
        </section>
      )}
    </>
  );
}
