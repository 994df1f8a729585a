// A counter's reading, as text.

import type { Counter } from "../protocol";
import { formatAmountWithUnit, formatNumber } from "../text/format";

const NS_PER_PERCENT = 1e7;

/** `value` is a level, or the change in a second if the counter is cumulative. */
export function formatReading({ unit, cumulative }: Counter, value: number): string {
  if (!cumulative) return formatAmountWithUnit(value, unit);
  if (unit === "nanoseconds") return `${formatNumber(value / NS_PER_PERCENT)}%`;
  return `${formatAmountWithUnit(value, unit)}/s`;
}
