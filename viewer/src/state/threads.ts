// A choice of threads: how clicks change it, and how people and --threads spell it.

import type { Profile } from "../protocol";
import { plural } from "../text/format";

function sameThreads(a: readonly number[], b: readonly number[]): boolean {
  const members = new Set(b);
  return a.length === b.length && a.every((thread) => members.has(thread));
}

export function sortedThreads(threads: Iterable<number>): number[] {
  return [...new Set(threads)].sort((a, b) => a - b);
}

/** Adds a track's threads, or takes them away if all are there. */
export function toggledThreads(chosen: readonly number[], track: readonly number[]): number[] {
  const threads = new Set(chosen);
  const whole = track.every((thread) => threads.has(thread));
  for (const thread of track) {
    if (whole) threads.delete(thread);
    else threads.add(thread);
  }
  return sortedThreads(threads);
}

function threadsWhere(profile: Profile, test: (thread: Profile["threads"][number]) => boolean) {
  return profile.threads.flatMap((thread, index) => (test(thread) ? [index] : []));
}

/** The name of the one thread or pool that was chosen. */
function ownName(profile: Profile, chosen: readonly number[]): string | undefined {
  const first = profile.threads[chosen[0] ?? -1];
  if (chosen.length === 1) return first?.name;
  const pool = profile.pools[first?.pool ?? -1];
  return pool && sameThreads(pool.threads, chosen) ? pool.name : undefined;
}

/** The one process whose threads were chosen. */
function ownProcess(profile: Profile, chosen: readonly number[]) {
  const process = profile.processes[profile.threads[chosen[0] ?? -1]?.process ?? -1];
  const its = threadsWhere(profile, (t) => profile.processes[t.process]?.pid === process?.pid);
  return sameThreads(its, chosen) ? process : undefined;
}

/** A FILTER that takes just these threads: by name or pid where that is exact, else by index. */
export function threadFilter(profile: Profile, chosen: readonly number[]): string {
  const name = ownName(profile, chosen);
  if (name && /^\w([\w #.-]*\w)?$/.test(name)) {
    const fits = (text = "") => text.toLowerCase().includes(name.toLowerCase());
    const taken = threadsWhere(
      profile,
      (t) => [t.name, ...t.earlier_names].some(fits) || fits(profile.pools[t.pool ?? -1]?.name),
    );
    if (sameThreads(taken, chosen)) return name;
  }
  const process = ownProcess(profile, chosen);
  if (process && process.pid > 0) return `pid:${process.pid}`;
  return chosen.map((thread) => `index:${thread}`).join(",");
}

export function threadsLabel(profile: Profile, chosen: readonly number[]): string {
  if (chosen.length === 0) return "All threads";
  const count = plural(chosen.length, "thread");
  const name = ownName(profile, chosen) || ownProcess(profile, chosen)?.name;
  if (!name) return count;
  return chosen.length === 1 ? name : `${name} (${count})`;
}

/** `id` is "tid N" or "pid N", or "" if the profile has no such number. */
export interface Named {
  name: string;
  id: string;
}

export function threadName(profile: Profile, thread: number): Named {
  const { name = "", tid = 0 } = profile.threads[thread] ?? {};
  return { name: name || "Thread", id: tid > 0 ? `tid ${tid}` : "" };
}

export function processName(profile: Profile, thread: number): Named {
  const { name = "", pid = 0 } = profile.processes[profile.threads[thread]?.process ?? -1] ?? {};
  return { name: name || "Process", id: pid > 0 ? `pid ${pid}` : "" };
}

export function withId({ name, id }: Named): string {
  return id ? `${name} (${id})` : name;
}
