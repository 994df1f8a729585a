// What a gesture on a heap track does to the view.

import type { FileIndex, Profile } from "../protocol";
import type { Range } from "./range";
import { withSide, type ViewState } from "./view";

/**
 * A range shows what grew in it, and a click, with no range, who held the peak. A value of memory
 * that the user has chosen stays for a range. The process's threads are selected unless some are.
 */
export function showingHeap(
  view: ViewState,
  profile: Profile,
  file: FileIndex,
  process: number,
  preview: Range | null,
): ViewState {
  const chosen = profile.values.find(({ name }) => name === view.value);
  const value = !preview ? "peak" : chosen?.heap ? chosen.name : "live";
  const own = profile.threads.flatMap((thread, index) =>
    thread.process === process ? [index] : [],
  );
  const { threads } = view.sides[file];
  const within = threads.length > 0 && threads.every((thread) => own.includes(thread));
  const all = own.length === profile.threads.length;
  return {
    ...withSide(view, file, {
      preview,
      threads: within && chosen?.heap ? threads : all ? [] : own,
    }),
    value,
    states: ["running"],
  };
}
