// Which tracks the timeline has, in what order, and where each one lies.

import type { Process, Profile } from "../protocol";
import { threadName } from "../state/threads";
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
  /** How that process ended, if it failed: "exit 1" or "SIGSEGV". */
  failure?: string;
  /** What selecting it selects. */
  threads: readonly number[];
  level: number;
  /** Null if it has nothing under it. */
  open: boolean | null;
  /** Of a process that has counters. `key` goes in `toggled`. */
  counters?: { key: string; count: number; open: boolean };
  /** Of a counter that is a heap: its process. */
  heapOf?: number;
  pinned: boolean;
  top: number;
  height: number;
}

export interface Layout {
  /** The pinned rows come first. */
  rows: Row[];
  height: number;
  pinnedHeight: number;
  /** The threads left out for having nothing to show. */
  quiet: number;
}

type Unplaced = Omit<Row, "pinned" | "top" | "height">;
type Choices = Pick<Side, "threads" | "showQuiet" | "toggled" | "hidden" | "pinned">;

/** What was typed in "Filter tracks", and the threads that the engine found for it. */
export interface TrackFilter {
  text: string;
  threads: readonly number[];
}

const HEIGHTS = { process: 22, pool: 42, thread: 42, counter: 24 };
const MEMBER_HEIGHT = 34;
const HEAP_HEIGHT = 42;
/** From here on, as in a build, a process of one thread is one row. */
const MANY_PROCESSES = 4;
/** With so few tracks there is room for taller graphs. */
const FEW_TRACKS = { count: 4, height: 54 };

function groupByProcess(profile: Profile, items: readonly { process: number }[]): number[][] {
  const groups = profile.processes.map((): number[] => []);
  items.forEach((item, index) => groups[item.process]?.push(index));
  return groups;
}

function failureOf({ exit }: Process): string | undefined {
  if (exit === "" || exit === "0") return undefined;
  return /^\d+$/.test(exit) ? `exit ${exit}` : exit;
}

/** A filter shows what it finds, also where that is quiet, hidden or under a closed row. */
class Builder {
  quiet = 0;
  private readonly terms: string[];
  private readonly found: Set<number> | null;
  private readonly chosen: Set<number>;

  constructor(
    private readonly profile: Profile,
    private readonly choices: Choices,
    filter: TrackFilter | null,
  ) {
    this.terms = searchTerms(filter?.text ?? "");
    this.found = filter && new Set(filter.threads);
    this.chosen = new Set(choices.threads);
  }

  /** A pinned row is far from its process's row, so it names the process if there are several. */
  pinnedRows(key: string): Unplaced[] {
    const { profile } = this;
    const index = Number(key.slice(1));
    const [rows, owner] = key.startsWith("g")
      ? [this.poolRows(index, null), profile.pools[index]]
      : key.startsWith("t")
        ? [this.threadRow(index, 2), profile.threads[index]]
        : [this.counterRow(index), key.startsWith("c") ? profile.counters[index] : undefined];
    const process = profile.processes[owner?.process ?? -1];
    if (!process) return [];
    const command = profile.processes.length > 1 ? process.command || process.name : undefined;
    const alone =
      key.startsWith("t") &&
      this.isOneRow(groupByProcess(profile, profile.threads)[owner?.process ?? -1] ?? []);
    return rows.map((row) =>
      row.key === key
        ? { ...row, name: (alone && process.name) || row.name, level: 1, command }
        : row,
    );
  }

  /** Only the busiest process starts with its counters, or they would crowd out the threads. */
  processRows(index: number, threads: number[], counters: number[], busiest: boolean): Unplaced[] {
    const process = this.profile.processes[index];
    const key = `p${index}`;
    if (!process || this.isLeftOut(key)) return [];
    const { found } = this;
    const whole = !found || threads.every((thread) => found.has(thread));
    const showCounters = this.isToggled(`k${index}`) !== busiest;
    const tracks = threads.flatMap((thread) => this.threadOrPool(thread));
    const allCounters = whole && showCounters && (tracks.length > 0 || this.hasPinned(threads));
    const isHeap = (counter: number) => Number(this.profile.counters[counter]?.heap ?? false);
    for (const counter of [...counters].sort((a, b) => isHeap(b) - isHeap(a))) {
      const named = matchesAny(this.terms, this.profile.counters[counter]?.name ?? "");
      if ((allCounters || named) && !this.isLeftOut(`c${counter}`))
        tracks.push(...this.counterRow(counter));
    }
    if (tracks.length === 0) return [];
    const open = found ? null : !this.isToggled(key);
    const { command } = process;
    const name = process.name || "Process";
    const failure = failureOf(process);
    const detail = process.pid > 0 ? `pid ${process.pid}` : "";
    const offered = counters.length > 0 && open !== false && whole;
    const own = offered
      ? { key: `k${index}`, count: counters.length, open: showCounters }
      : undefined;
    const [first, ...rest] = tracks;
    if (first?.kind === "thread" && this.isOneRow(threads))
      return [
        {
          ...first,
          name: process.name || first.name,
          level: 1,
          detail,
          command,
          failure,
          counters: own,
        },
        ...rest,
      ];
    const header: Unplaced = {
      key,
      kind: "process",
      index,
      name,
      detail,
      command,
      failure,
      counters: own,
      threads,
      level: 1,
      open,
    };
    return open === false ? [header] : [header, ...tracks];
  }

  private isOneRow(threads: readonly number[]): boolean {
    return threads.length === 1 && this.profile.processes.length >= MANY_PROCESSES;
  }

  /** A pool stands where its first thread would. */
  private threadOrPool(index: number): Unplaced[] {
    const number = this.profile.threads[index]?.pool ?? -1;
    const pool = this.profile.pools[number];
    if (!pool)
      return !this.isLeftOut(`t${index}`) && this.isShown([index]) ? this.threadRow(index, 2) : [];
    if (pool.threads[0] !== index || this.isLeftOut(`g${number}`)) return [];
    return this.isShown(pool.threads) ? this.poolRows(number, this.found) : [];
  }

  private poolRows(index: number, found: Set<number> | null): Unplaced[] {
    const pool = this.profile.pools[index];
    if (!pool) return [];
    const { name, threads } = pool;
    const key = `g${index}`;
    const members = found ? threads.filter((thread) => found.has(thread)) : threads;
    const open = members.length < threads.length || this.isToggled(key);
    const detail = plural(threads.length, "thread");
    return [
      { key, kind: "pool", index, name, detail, threads, level: 2, open },
      ...(open ? members : [])
        .filter((member) => !this.isLeftOut(`t${member}`))
        .flatMap((member) => this.threadRow(member, 3)),
    ];
  }

  private threadRow(index: number, level: number): Unplaced[] {
    if (!this.profile.threads[index]) return [];
    const { name, id: detail } = threadName(this.profile, index);
    const key = `t${index}`;
    return [{ key, kind: "thread", index, name, detail, threads: [index], level, open: null }];
  }

  private counterRow(index: number): Unplaced[] {
    const { name = "", heap, process } = this.profile.counters[index] ?? {};
    const key = `c${index}`;
    const heapOf = heap ? process : undefined;
    return [
      { key, kind: "counter", index, name, detail: "", threads: [], level: 2, open: null, heapOf },
    ];
  }

  /** A quiet thread that is selected alone stays in sight. */
  private isShown(indexes: readonly number[]): boolean {
    const { found } = this;
    if (found) return indexes.some((index) => found.has(index));
    if (indexes.some((index) => !this.profile.threads[index]?.quiet)) return true;
    this.quiet += indexes.length;
    const alone = this.chosen.size <= indexes.length && indexes.some((i) => this.chosen.has(i));
    return this.choices.showQuiet || alone;
  }

  /** Whether a row is missing from its usual place. */
  private isLeftOut(key: string): boolean {
    return this.choices.pinned.includes(key) || (!this.found && this.choices.hidden.includes(key));
  }

  private hasPinned(threads: readonly number[]): boolean {
    const { pinned } = this.choices;
    return threads.some(
      (i) => pinned.includes(`t${i}`) || pinned.includes(`g${this.profile.threads[i]?.pool}`),
    );
  }

  private isToggled(key: string): boolean {
    return this.choices.toggled.includes(key);
  }
}

function busiestProcess(profile: Profile): number {
  const work = groupByProcess(profile, profile.threads).map((its) =>
    its.reduce((sum, i) => sum + (profile.threads[i]?.state_ms.running ?? 0), 0),
  );
  return work.indexOf(work.reduce((a, b) => Math.max(a, b), 0));
}

/** `toggled`, changed so that a process is open and shows its counters. */
export function showingCounters(profile: Profile, toggled: readonly string[], process: number) {
  const others = toggled.filter((key) => key !== `p${process}` && key !== `k${process}`);
  return process === busiestProcess(profile) ? others : [...others, `k${process}`];
}

export function layOut(profile: Profile, choices: Choices, filter: TrackFilter | null): Layout {
  const threads = groupByProcess(profile, profile.threads);
  const counters = groupByProcess(profile, profile.timeless ? [] : profile.counters);
  const busiest = busiestProcess(profile);
  const builder = new Builder(profile, choices, filter);
  const pinned = [...new Set(choices.pinned)].flatMap((key) => builder.pinnedRows(key));
  const others = threads.flatMap((its, index) =>
    builder.processRows(index, its, counters[index] ?? [], index === busiest),
  );
  const unplaced = [...pinned, ...others];
  const isTrack = (row: Unplaced) => row.level < 3 && hasActivity(row);
  const roomy = !profile.timeless && unplaced.filter(isTrack).length <= FEW_TRACKS.count;
  const heightOf = (row: Unplaced) => {
    if (row.heapOf !== undefined) return HEAP_HEIGHT;
    return row.level === 3
      ? MEMBER_HEIGHT
      : roomy && isTrack(row)
        ? FEW_TRACKS.height
        : HEIGHTS[row.kind];
  };
  let height = 0;
  const rows = unplaced.map((row, index) => {
    const top = height;
    height += heightOf(row);
    return { ...row, pinned: index < pinned.length, top, height: height - top };
  });
  return { rows, height, pinnedHeight: rows[pinned.length]?.top ?? height, quiet: builder.quiet };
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

/** Whether the row stands for threads that have no rows of their own under it. */
export function isLeaf(row: Row): boolean {
  return row.kind === "process" ? row.open === false : row.open !== true;
}

/** The row that shows a thread: its own, or that of its closed pool or process. */
export function rowShowing(rows: readonly Row[], threads: ReadonlySet<number>): Row | undefined {
  return rows.find((row) => isLeaf(row) && row.threads.some((thread) => threads.has(thread)));
}

/**
 * The threads of the rows from one to another, in either order. An open pool or process between
 * them adds only those of its rows that lie between them too.
 */
export function threadsThrough(rows: readonly Row[], from: Row, to: Row): number[] {
  const [top, bottom] = [Math.min(from.top, to.top), Math.max(from.top, to.top)];
  return rowsBetween(rows, top, bottom).flatMap((row) =>
    isLeaf(row) || row.top === bottom ? row.threads : [],
  );
}
