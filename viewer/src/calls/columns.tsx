// The columns that trees, lists of functions and listings share.

import type { Cost, Frame, Totals, View } from "../protocol";
import { sideNames } from "../state/query";
import { baseName, formatCost, formatPercent, unitBefore, type Unit } from "../text/format";
import { printable } from "../text/names";
import type { Column } from "../ui/Grid";
import { Delta } from "./Delta";
import { Share } from "./Share";

export type Measure = "total" | "self";

const TITLES = { total: "Total", self: "Self" };
const MEANINGS = { total: "In it and all that it calls", self: "In its own code" };

export function amountColumn(totals: Totals, measure: Measure): Column<Cost> {
  return {
    title: TITLES[measure],
    kind: `number ${measure}`,
    hint:
      totals.ms_per_unit > 0
        ? `Time ${MEANINGS[measure].toLowerCase()}`
        : `${MEANINGS[measure]}, in ${totals.unit}`,
    cell: (row) =>
      row[measure] === 0 ? <span class="nothing">–</span> : formatCost(row[measure], totals),
  };
}

export function shareColumn(totals: Totals, measure: Measure): Column<Cost> {
  return {
    title: `${TITLES[measure]} %`,
    kind: `percent ${measure}`,
    hint: `${MEANINGS[measure]}, as a share of all that is shown`,
    cell: (row) => row[measure] !== 0 && <Share part={row[measure]} whole={totals.percent_base} />,
  };
}

/** Before, after and the change of one measure, which is the one that was tested for noise. */
export function changeColumns(totals: Totals, measure: Measure, calls: View): Column<Cost>[] {
  const { absolute = false } = calls;
  const [before, after] = sideNames(calls);
  const show = (amount: number, whole: number, unit: Unit) =>
    amount === 0 ? (
      <span class="nothing">–</span>
    ) : absolute ? (
      formatCost(amount, unit)
    ) : (
      formatPercent(amount, whole)
    );
  const delta = (of: Measure): Column<Cost> => ({
    title: `${TITLES[of]} change`,
    kind: of === measure ? "change" : "change secondary",
    hint: `${MEANINGS[of]}: ${after} less ${before}${absolute ? "" : ", in percentage points"}`,
    cell: ({ change }) =>
      change && (
        <Delta
          change={change[of]}
          significant={change.significant && of === measure}
          unit={totals}
          absolute={absolute}
        />
      ),
  });
  const hint = MEANINGS[measure];
  return [
    delta(measure),
    {
      title: before,
      kind: "number before",
      hint,
      cell: (row) =>
        show(row.change?.[`before_${measure}`] ?? 0, totals.before_total ?? 0, unitBefore(totals)),
    },
    {
      title: after,
      kind: "number after",
      hint,
      cell: (row) => show(row[measure], totals.percent_base, totals),
    },
    delta(measure === "total" ? "self" : "total"),
  ];
}

export const libraryColumn: Column<Frame> = {
  title: "Library",
  kind: "library",
  cell: ({ library }) => (
    <span class="clip" title={printable(library)}>
      {printable(baseName(library))}
    </span>
  ),
};
