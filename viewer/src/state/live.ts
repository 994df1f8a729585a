// Keeps a view on the same threads and moments when a live profile is read again. Its threads may
// then be numbered anew, and a flight recorder that drops its oldest part moves time 0.

import type { Description, FileIndex, Profile } from "../protocol";
import { profileOf } from "./query";
import type { Range } from "./range";
import { sortedThreads } from "./threads";
import type { Side, ViewState } from "./view";

/** For the letter that starts a track's key, what tells apart the things that it numbers. */
function identities({ processes, threads, pools, counters }: Profile): Record<string, string[]> {
  const pids = processes.map(({ pid }) => `${pid}`);
  const named = ({ process, name }: { process: number; name: string }) =>
    `${pids[process]} ${name}`;
  const lists = {
    p: pids,
    k: pids,
    t: threads.map(({ process, tid }) => `${pids[process]} ${tid}`),
    g: pools.map(named),
    c: counters.map(named),
  };
  // A process that calls exec appears again with the same pid.
  const numbered = (names: string[]) => {
    const seen = new Map<string, number>();
    return names.map((name) => `${name} ${seen.set(name, (seen.get(name) ?? 0) + 1).get(name)}`);
  };
  return Object.fromEntries(Object.entries(lists).map(([kind, names]) => [kind, numbered(names)]));
}

function remappedSide(side: Side, from: Profile, to: Profile): Side {
  const old = identities(from);
  const indexes = new Map(
    Object.entries(identities(to)).flatMap(([kind, names]) =>
      names.map((name, index) => [kind + name, index] as const),
    ),
  );
  const renumbered = (kind: string, index: number) => indexes.get(kind + old[kind]?.[index]) ?? [];
  const keys = (list: readonly string[]) =>
    list.flatMap((key) => {
      const kind = key.charAt(0);
      return [renumbered(kind, Number(key.slice(1)))].flat().map((index) => `${kind}${index}`);
    });
  const dropped = (to.start_unix_ms ?? 0) - (from.start_unix_ms ?? to.start_unix_ms ?? 0);
  const shifted = ([start, end]: Range): Range[] =>
    end > dropped ? [[Math.max(start - dropped, 0), end - dropped]] : [];
  const [waiter] = side.wait ? [renumbered("t", side.wait.thread)].flat() : [];
  return {
    ...side,
    wait:
      side.wait && waiter !== undefined
        ? { thread: waiter, time_ms: side.wait.time_ms - dropped }
        : null,
    threads: sortedThreads(side.threads.flatMap((thread) => renumbered("t", thread))),
    toggled: keys(side.toggled),
    hidden: keys(side.hidden),
    pinned: keys(side.pinned),
    zooms: side.zooms.flatMap(shifted),
    preview: (side.preview && shifted(side.preview)[0]) ?? null,
    notes: side.notes.flatMap((note) => shifted(note.range).map((range) => ({ ...note, range }))),
  };
}

export function remappedView(view: ViewState, from: Description, to: Description): ViewState {
  const side = (file: FileIndex) =>
    remappedSide(view.sides[file], profileOf(from, file), profileOf(to, file));
  return { ...view, sides: [side(0), side(1)], marker: null };
}
