// The columns that trees, lists of functions and listings share.

import type { Cost, Frame, Totals } from "../protocol";
import { baseName, formatAmount, formatDuration, formatPercent, hasTime } from "../text/format";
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
    hint: `${MEANINGS[measure]}, in ${totals.unit}`,
    cell: (row) =>
      row[measure] === 0 ? <span class="nothing">–</span> : formatAmount(row[measure], totals.unit),
  };
}

export function shareColumn(totals: Totals, measure: Measure): Column<Cost> {
  return {
    title: `${TITLES[measure]} %`,
    kind: "percent",
    hint: `${MEANINGS[measure]}, as a share of all that is shown`,
    cell: (row) => row[measure] !== 0 && <Share part={row[measure]} whole={totals.total} />,
  };
}

export function timeColumns(totals: Totals): Column<Cost>[] {
  if (!hasTime(totals)) return [];
  const cell = (row: Cost) => formatDuration(row.total * totals.ms_per_unit);
  return [{ title: "Time", kind: "number time", hint: "The time that the total stands for", cell }];
}

/** Before, after and the change of one measure, which is the one that was tested for noise. */
export function changeColumns(totals: Totals, measure: Measure, absolute: boolean): Column<Cost>[] {
  const { unit } = totals;
  const show = (amount: number, whole: number) =>
    amount === 0 ? (
      <span class="nothing">–</span>
    ) : absolute ? (
      formatAmount(amount, unit)
    ) : (
      formatPercent(amount, whole)
    );
  const delta = (of: Measure): Column<Cost> => ({
    title: `${TITLES[of]} change`,
    kind: `change ${of}`,
    hint: `${MEANINGS[of]}: after less before${absolute ? "" : ", in percentage points"}`,
    cell: ({ change }) =>
      change && (
        <Delta
          change={change[of]}
          significant={change.significant && of === measure}
          unit={unit}
          absolute={absolute}
        />
      ),
  });
  const hint = MEANINGS[measure];
  return [
    delta(measure),
    {
      title: "Before",
      kind: "number before",
      hint,
      cell: (row) => show(row.change?.[`before_${measure}`] ?? 0, totals.before_total ?? 0),
    },
    { title: "After", kind: "number after", hint, cell: (row) => show(row[measure], totals.total) },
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
