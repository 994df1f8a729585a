// Parts of a whole, each with a bar. Parts of nothing are left out.

import { formatPercent } from "../text/format";
import { printable } from "../text/names";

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
      <ul class="parts">
        {shown.map(({ name, color, amount, text }, index) => (
          <li
            key={index}
            class="part"
            style={{ "--part": `${(100 * amount) / whole}%`, "--color": `var(--${color})` }}
          >
            <span class="clip">{printable(name)}</span>
            <span class="faint">{text}</span>
            <span class="strong">{formatPercent(amount, whole)}</span>
          </li>
        ))}
      </ul>
    </section>
  );
}
