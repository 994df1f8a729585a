// A row that "Group by" added is no function. To focus on it or drop it selects threads or states.

import type { Group } from "../protocol";
import { comparesFiles } from "./query";
import type { Session } from "./session";
import { sortedThreads } from "./threads";
import { withSide, type ViewState } from "./view";

export interface GroupAction {
  label: string;
  /** The keys of the transforms that it stands in for. The menu shows the first. */
  keys: readonly string[];
  change: Partial<ViewState>;
}

export function groupActions({ view, file, profile, calls }: Session, group: Group): GroupAction[] {
  const action = (label: string, keys: string[], left: number, change: Partial<ViewState>) =>
    left > 0 ? [{ label, keys, change }] : [];
  const { state, threads } = group;
  if (state) {
    const others = view.states.filter((other) => other !== state);
    return [
      ...action("Count only this state", ["f", "F"], 1, { states: [state] }),
      ...action("Leave this state out", ["d"], others.length, { states: others }),
    ];
  }
  // In the difference of two files, these are the threads of one side only.
  if (!threads || comparesFiles(calls)) return [];
  const chosen = view.sides[file].threads;
  const all = chosen.length > 0 ? chosen : profile.threads.map((_, index) => index);
  const members = new Set(threads);
  const keeping = (label: string, keys: string[], inside: boolean) => {
    const kept = sortedThreads(all.filter((thread) => members.has(thread) === inside));
    return action(label, keys, kept.length, withSide(view, file, { threads: kept }));
  };
  return [
    ...keeping("Select only these threads", ["f", "F"], true),
    ...keeping("Leave these threads out", ["d"], false),
  ];
}
