// Parts of a whole: one bar, and its key. Parts of nothing are left out.

import { formatPercent } from "../text/format";
import { printable } from "../text/names";
import { Swatch } from "../ui/Swatch";

export interface Part {
  name: string;
  color: string;
  amount: number;
  text: string;
}

export function Breakdown({ title, parts }: { title: string; parts: readonly Part[] }) {
  const shown = parts.filter((part) => part.amount > 0);
  const whole = shown.reduce((sum, part) => sum + part.amount, 0);
  if (shown.length === 0) return null;
  return (
    <section>
      <h3>{title}</h3>
      <div class="split-bar">
        {shown.map(({ color, amount }, index) => (
          <span
            key={index}
            style={{ flexGrow: (100 * amount) / whole, background: `var(--${color})` }}
          />
        ))}
      </div>
      <table class="costs">
        <tbody>
          {shown.map(({ name, color, amount, text }, index) => (
            <tr key={index}>
              <th scope="row" class="clip">
                <Swatch color={color} />
                {printable(name)}
              </th>
              <td class="faint">{text}</td>
              <td class="strong">{formatPercent(amount, whole)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
