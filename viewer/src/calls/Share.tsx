// A percentage, over a bar of that length.

import { formatPercent } from "../text/format";

export function Share({ part, whole }: { part: number; whole: number }) {
  const length = whole === 0 ? 0 : Math.min(Math.abs(part / whole), 1);
  return (
    <span class="share" style={{ "--share-length": `${(100 * length).toFixed(1)}%` }}>
      {formatPercent(part, whole)}
    </span>
  );
}
