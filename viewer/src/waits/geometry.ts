// Where the critical path and a wait's arrow lie over the tracks.

import type { PathRun } from "../protocol";
import { bandsOf } from "../timeline/bands";
import type { Columns } from "../timeline/paint";
import { isLeaf, type Row } from "../timeline/rows";

/** For each thread that is in sight or can be scrolled to, the row that shows it. */
export function rowsOfThreads(rows: readonly Row[]): Map<number, Row> {
  return new Map(
    rows.filter(isLeaf).flatMap((row) => row.threads.map((thread) => [thread, row] as const)),
  );
}

/** The height of a row's band of states. Pinned rows stay put while the others scroll. */
export function heightOf(row: Row, pinnedShift: number): number {
  const { y, height } = bandsOf(row.height - 1).states;
  return row.top + y + height / 2 + (row.pinned ? pinnedShift : 0);
}

/** A change of threads between runs that are both narrower than this would only hide the tracks. */
const LEAST_LINKED = 10;

type HeightOf = (thread: number) => number | undefined;

/** The `d` of an SVG path along each run. */
export function runsPath(runs: readonly PathRun[], x: Columns, yOf: HeightOf): string {
  return runs
    .map(({ thread, start, end }) => {
      const y = yOf(thread);
      return y === undefined ? "" : `M${x(start).toFixed(1)} ${y}H${x(end).toFixed(1)}`;
    })
    .join("");
}

/** The same for the links between runs that follow each other on different rows. */
export function linksPath(leaders: readonly PathRun[], x: Columns, yOf: HeightOf): string {
  return leaders
    .map((run, index) => {
      const last = leaders[index - 1];
      if (!last || run.start - last.end >= LEAST_LINKED) return "";
      if (Math.max(run.end - run.start, last.end - last.start) < LEAST_LINKED) return "";
      const [from, to] = [yOf(last.thread), yOf(run.thread)];
      if (from === undefined || to === undefined || from === to) return "";
      return `M${x(run.start).toFixed(1)} ${from}V${to}`;
    })
    .join("");
}
