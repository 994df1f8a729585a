// The functions to look at first: those with the most self cost, or the greatest change of it.

import { Delta } from "../calls/Delta";
import type { Cost, Frame, Totals } from "../protocol";
import { useSession } from "../state/session";
import { formatPercent } from "../text/format";
import { printable } from "../text/names";
import { categoryColor } from "../ui/theme";

interface Props {
  rows: readonly (Frame & Omit<Cost, "total">)[];
  totals: Totals;
}

export function Hottest({ rows: all, totals }: Props) {
  const { profile, view, go } = useSession();
  const rows = all.filter((row) => (row.change?.self ?? row.self) !== 0);
  const sizes = rows.map((row) => Math.abs(row.change?.self ?? row.self));
  return (
    <section>
      {rows.length > 0 && (
        <h3>
          {totals.before_total === undefined ? "Most self cost" : "Greatest changes of self cost"}
        </h3>
      )}
      <ul class="parts">
        {rows.map(({ func, name, category, self, change }, index) => {
          const color = change?.significant
            ? change.self > 0
              ? "rise"
              : "fall"
            : change
              ? "grey"
              : categoryColor(profile.categories, category);
          const part = `${(100 * (sizes[index] ?? 0)) / Math.max(...sizes)}%`;
          return (
            <li key={func}>
              <button
                class="part"
                title={printable(name)}
                style={{ "--part": part, "--color": `var(--${color})` }}
                onClick={() => go({ tab: "functions", func })}
              >
                <span class="clip">{printable(name)}</span>
                {change ? (
                  <Delta
                    change={change.self}
                    significant={change.significant}
                    unit={totals}
                    absolute={view.absolute}
                  />
                ) : (
                  <span class="strong">{formatPercent(self, totals.percent_base)}</span>
                )}
              </button>
            </li>
          );
        })}
      </ul>
    </section>
  );
}
