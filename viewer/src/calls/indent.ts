// Indentation that never pushes a name out of sight, at any depth.

const STEP = 12;

export interface Indent {
  /** The depth at the left edge. */
  base: number;
  step: number;
}

/** Shifts the rows in sight to the left, then squeezes them, until the deepest starts in `room`. */
export function indentFor(depths: readonly number[], room: number): Indent {
  const levels = Math.max(Math.floor(room / STEP), 4);
  const deepest = Math.max(...depths, 0);
  const base = Math.max(0, Math.min(...depths, deepest - levels));
  return { base, step: Math.min(STEP, (levels * STEP) / Math.max(deepest - base, 1)) };
}

export function indentOf({ base, step }: Indent, depth: number): number {
  return Math.round(Math.max(depth - base, 0) * step);
}
