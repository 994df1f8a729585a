// Round times to mark on a ruler.

import { lengthOf, type Range } from "../state/range";

const LEAST_APART = 84;

export function ticksOf(range: Range, width: number): { step: number; times: number[] } {
  const least = (lengthOf(range) * LEAST_APART) / Math.max(width, LEAST_APART);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const first = Math.ceil(range[0] / step);
  const count = Math.ceil(range[1] / step) - first;
  return { step, times: Array.from({ length: count }, (_, i) => (first + i) * step) };
}
