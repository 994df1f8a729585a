// The sidebar while nothing is selected: the functions to look at first.

import { Delta } from "../calls/Delta";
import { useAnswer } from "../hooks/useAnswer";
import { useSettled } from "../hooks/useSettled";
import { without } from "../state/query";
import { useSession } from "../state/session";
import { formatPercent } from "../text/format";
import { printable } from "../text/names";
import { categoryColor } from "../ui/theme";

const COUNT = 10;
const SETTLE_MS = 120;

export function Hottest() {
  const { engine, calls, profile, view, go } = useSession();
  const request = useSettled(
    {
      ...calls,
      query: without(calls.query, "invert"),
      sort: "self",
      first: 0,
      count: COUNT,
    } as const,
    SETTLE_MS,
  );
  const { answer: list } = useAnswer(engine, "functions", request);
  if (!list) return null;
  const rows = list.rows.filter((row) => (row.change?.self ?? row.self) !== 0);
  const sizes = rows.map((row) => Math.abs(row.change?.self ?? row.self));
  return (
    <section>
      {rows.length > 0 && (
        <h3>
          {list.before_total === undefined ? "Most self cost" : "Greatest changes of self cost"}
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
                    unit={list.unit}
                    absolute={view.absolute}
                  />
                ) : (
                  <span class="strong">{formatPercent(self, list.total)}</span>
                )}
              </button>
            </li>
          );
        })}
      </ul>
    </section>
  );
}
