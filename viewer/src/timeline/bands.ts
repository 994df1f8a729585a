// The parts of a thread's track, from the top: jank, markers, activity, states.

import type { Mark, Track } from "../protocol";

export interface Band {
  y: number;
  height: number;
}

export function bandsOf(height: number): Record<"janks" | "marks" | "activity" | "states", Band> {
  return {
    janks: { y: 1, height: 4 },
    marks: { y: 6, height: 3 },
    activity: { y: 10, height: height - 17 },
    states: { y: height - 6, height: 4 },
  };
}

const REACH = 2;

/** The marker at a column and height of the track, if any. The thin bands are easier to hit. */
export function markAt(
  track: Pick<Track, "marks" | "janks">,
  column: number,
  y: number,
): Mark | undefined {
  const { marks, activity } = bandsOf(0);
  if (y > activity.y) return undefined;
  const within = (list: Mark[], reach: number) =>
    list.findLast(({ start, end }) => start - reach <= column && column < end + reach);
  const lists = y < marks.y ? [track.janks, track.marks] : [track.marks, track.janks];
  return lists.map((list) => within(list, 0) ?? within(list, REACH)).find(Boolean);
}

/** Evens out the steps that a few samples a column make. Keeps the sum. */
export function smoothed(values: ArrayLike<number>, passes: number): Float32Array {
  let from = Float32Array.from(values);
  let to = new Float32Array(from.length);
  for (let pass = 0; pass < passes; pass++) {
    for (let i = 0; i < from.length; i++) {
      const here = from[i] ?? 0;
      to[i] = ((from[i - 1] ?? here) + 2 * here + (from[i + 1] ?? here)) / 4;
    }
    [from, to] = [to, from];
  }
  return from;
}

/** Idle must outweigh the others this far, or a pool with one busy thread would look idle. */
const IDLE_WEIGHT = 0.1;

/** For each column, the state with the largest share, from 1; 0 for none. Idle is the last. */
export function leadingStates(shares: readonly Float32Array[]): Uint8Array {
  return Uint8Array.from(shares[0] ?? [], (_, column) => {
    let [leader, most] = [0, 0];
    shares.forEach((strip, state) => {
      const share = (strip[column] ?? 0) * (state === shares.length - 1 ? IDLE_WEIGHT : 1);
      if (share > most) [leader, most] = [state + 1, share];
    });
    return leader;
  });
}

/** Calls back for each stretch of equal values but zero. */
export function forEachRun(
  values: ArrayLike<number>,
  visit: (start: number, end: number, value: number) => void,
) {
  let start = 0;
  for (let end = 1; end <= values.length; end++) {
    const value = values[start] ?? 0;
    if (values[end] === value) continue;
    if (value !== 0) visit(start, end, value);
    start = end;
  }
}
