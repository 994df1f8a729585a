// Which tracks the timeline has, in what order, and where each one lies.

import type { Profile, Thread } from "../protocol";
import type { Side } from "../state/view";
import { plural } from "../text/format";
import { matchesAny, searchTerms } from "../text/names";

export interface Row {
  /** Names it in the URL: a letter for its kind, and its index among those of the profile. */
  key: string;
  kind: "process" | "pool" | "thread" | "counter";
  index: number;
  name: string;
  detail: string;
  /** Of a process, or of the only thread of one. */
  command?: string;
  /** What selecting it selects. */
  threads: readonly number[];
  level: number;
  /** Null if it has nothing under it. */
  open: boolean | null;
  /** Of a process that has counters. `key` goes in `toggled`. */
  counters?: { key: string; count: number; open: boolean };
  top: number;
  height: number;
}

export interface Layout {
  rows: Row[];
  height: number;
  /** The threads left out for having nothing to show. */
  quiet: number;
}

type Unplaced = Omit<Row, "top" | "height">;
type Choices = Pick<Side, "threads" | "trackFilter" | "showQuiet" | "toggled" | "hidden">;

const HEIGHTS = { process: 22, pool: 42, thread: 42, counter: 24 };
const MEMBER_HEIGHT = 34;
/** From here on, as in a build, a process of one thread is one row. */
const MANY_PROCESSES = 4;
/** With so few tracks there is room for taller graphs. */
const FEW_TRACKS = { count: 4, height: 54 };

function groupByProcess(profile: Profile, items: readonly { process: number }[]): number[][] {
  const groups = profile.processes.map((): number[] => []);
  items.forEach((item, index) => groups[item.process]?.push(index));
  return groups;
}

class Builder {
  quiet = 0;
  private readonly terms: string[];
  private readonly chosen: Set<number>;

  constructor(
    private readonly profile: Profile,
    private readonly choices: Choices,
  ) {
    this.terms = searchTerms(choices.trackFilter);
    this.chosen = new Set(choices.threads);
  }

  /** Only the busiest process starts with its counters, or they would crowd out the threads. */
  processRows(index: number, threads: number[], counters: number[], busiest: boolean): Unplaced[] {
    const process = this.profile.processes[index];
    const key = `p${index}`;
    if (!process || this.choices.hidden.includes(key)) return [];
    const named = matchesAny(this.terms, process.name, String(process.pid));
    const showCounters = this.isToggled(`k${index}`) !== busiest;
    const tracks = threads.flatMap((thread) => this.threadOrPool(thread, named));
    const filtered = this.terms.length > 0 && !named;
    if (filtered || (showCounters && tracks.length > 0)) {
      tracks.push(...counters.flatMap((counter) => this.counterRow(counter, named)));
    }
    if (tracks.length === 0) return [];
    const open = !this.isToggled(key);
    const { command } = process;
    const detail = process.pid > 0 ? `pid ${process.pid}` : "";
    const offered = counters.length > 0 && open && !filtered;
    const own = offered
      ? { key: `k${index}`, count: counters.length, open: showCounters }
      : undefined;
    const [first, ...rest] = tracks;
    if (
      first?.kind === "thread" &&
      threads.length === 1 &&
      this.profile.processes.length >= MANY_PROCESSES
    )
      return [{ ...first, level: 1, detail, command, counters: own }, ...rest];
    const header: Unplaced = {
      key,
      kind: "process",
      index,
      name: process.name || "Process",
      detail,
      command,
      counters: own,
      threads,
      level: 1,
      open,
    };
    return open ? [header, ...tracks] : [header];
  }

  /** A pool stands where its first thread would. */
  private threadOrPool(index: number, processNamed: boolean): Unplaced[] {
    const thread = this.profile.threads[index];
    if (!thread) return [];
    const pool = this.profile.pools[thread.pool ?? -1];
    if (!pool || thread.pool === null) {
      return this.isShown([index], processNamed) ? this.threadRow(index, thread, 2) : [];
    }
    const key = `g${thread.pool}`;
    if (pool.threads[0] !== index || this.choices.hidden.includes(key)) return [];
    const named = processNamed || matchesAny(this.terms, pool.name);
    if (!this.isShown(pool.threads, named)) return [];
    const picked = this.terms.length > 0 && !named;
    const open = picked || this.isToggled(key);
    const members = (open ? pool.threads : []).flatMap((member) => {
      const its = this.profile.threads[member];
      return its && (!picked || this.matches(its)) ? this.threadRow(member, its, 3) : [];
    });
    const { name, threads } = pool;
    const detail = plural(threads.length, "thread");
    return [
      { key, kind: "pool", index: thread.pool, name, detail, threads, level: 2, open },
      ...members,
    ];
  }

  private threadRow(index: number, thread: Thread, level: number): Unplaced[] {
    const key = `t${index}`;
    if (this.choices.hidden.includes(key)) return [];
    const name = thread.name || "Thread";
    const detail = thread.tid > 0 ? `tid ${thread.tid}` : "";
    return [{ key, kind: "thread", index, name, detail, threads: [index], level, open: null }];
  }

  private counterRow(index: number, processNamed: boolean): Unplaced[] {
    const name = this.profile.counters[index]?.name ?? "";
    const key = `c${index}`;
    const wanted = this.terms.length === 0 || processNamed || matchesAny(this.terms, name);
    if (!wanted || this.choices.hidden.includes(key)) return [];
    return [{ key, kind: "counter", index, name, detail: "", threads: [], level: 2, open: null }];
  }

  /** A filter finds quiet threads too, and one that is selected alone stays in sight. */
  private isShown(indexes: readonly number[], named: boolean): boolean {
    const threads = indexes.flatMap((index) => this.profile.threads[index] ?? []);
    if (this.terms.length > 0) return named || threads.some((thread) => this.matches(thread));
    if (threads.some((thread) => !thread.quiet)) return true;
    this.quiet += threads.length;
    const alone = this.chosen.size <= indexes.length && indexes.some((i) => this.chosen.has(i));
    return this.choices.showQuiet || alone;
  }

  private matches(thread: Thread): boolean {
    return matchesAny(this.terms, thread.name) || this.terms.includes(String(thread.tid));
  }

  private isToggled(key: string): boolean {
    return this.choices.toggled.includes(key);
  }
}

export function layOut(profile: Profile, choices: Choices): Layout {
  const threads = groupByProcess(profile, profile.threads);
  const counters = groupByProcess(profile, profile.timeless ? [] : profile.counters);
  const work = threads.map((its) =>
    its.reduce((sum, i) => sum + (profile.threads[i]?.state_ms.running ?? 0), 0),
  );
  const busiest = work.indexOf(work.reduce((a, b) => Math.max(a, b), 0));
  const builder = new Builder(profile, choices);
  const unplaced = threads.flatMap((its, index) =>
    builder.processRows(index, its, counters[index] ?? [], index === busiest),
  );
  const isTrack = (row: Unplaced) => row.level < 3 && hasActivity(row);
  const roomy = !profile.timeless && unplaced.filter(isTrack).length <= FEW_TRACKS.count;
  const heightOf = (row: Unplaced) =>
    row.level === 3 ? MEMBER_HEIGHT : roomy && isTrack(row) ? FEW_TRACKS.height : HEIGHTS[row.kind];
  let height = 0;
  const rows = unplaced.map((row) => {
    const top = height;
    height += heightOf(row);
    return { ...row, top, height: height - top };
  });
  return { rows, height, quiet: builder.quiet };
}

/** The index of the row at `y`; of the first or last beyond the ends. */
export function rowIndexAt(rows: readonly Row[], y: number): number {
  let [low, high] = [0, rows.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if ((rows[middle]?.top ?? 0) <= y) low = middle;
    else high = middle - 1;
  }
  return low;
}

export function rowsBetween(rows: readonly Row[], top: number, bottom: number): Row[] {
  return rows.slice(rowIndexAt(rows, top), rowIndexAt(rows, bottom) + 1);
}

export function hasActivity(row: Pick<Row, "kind">): boolean {
  return row.kind === "thread" || row.kind === "pool";
}

/** The threads of the tracks from one row to another, in either order. */
export function threadsThrough(rows: readonly Row[], from: Row, to: Row): number[] {
  const [top, bottom] = [Math.min(from.top, to.top), Math.max(from.top, to.top)];
  return rowsBetween(rows, top, bottom).flatMap((row) => (hasActivity(row) ? row.threads : []));
}
