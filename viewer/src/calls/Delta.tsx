// A change between two profiles. One beyond sampling noise has a colour and an arrow.

import { formatChange, type Unit } from "../text/format";

interface Props {
  change: number;
  significant: boolean;
  unit: Unit;
  absolute: boolean;
}

export function Delta({ change, significant, unit, absolute }: Props) {
  const text = formatChange(change, unit, absolute);
  if (!significant) return <span class="delta">{text}</span>;
  return (
    <span class={change > 0 ? "delta rise" : "delta fall"} title="Beyond sampling noise">
      <span role="img" aria-label="significant">
        {change > 0 ? "▲" : "▼"}
      </span>
      {text}
    </span>
  );
}
