// What the page calls the threads that wait and wake, and a wait that no thread ended.

import type { Profile, WaitOutcome, WaitParty } from "../protocol";
import { threadName, withId } from "../state/threads";
import { plural } from "../text/format";
import { printable } from "../text/names";

export const WITHOUT_WAKER: Record<WaitOutcome, string> = {
  ended: "Not known",
  timed_out: "Its timeout",
  unfinished: "Nothing, to the end",
};

type Party = Pick<WaitParty, "thread" | "function"> & { thread_count?: number };

/** A process of one thread goes by its label, which tells one compiler or backend from the next. */
export function threadOf(profile: Profile, { thread, thread_count = 1 }: Party): string {
  const named = threadName(profile, thread);
  if (thread_count > 1) return printable(`${named.name} (${plural(thread_count, "thread")})`);
  const { main, process = -1 } = profile.threads[thread] ?? {};
  const label = main && profile.processes.length > 1 && profile.processes[process]?.name;
  return printable(withId({ ...named, name: label || named.name }));
}

/** "refresh in holder (tid 101)" */
export function partyOf(profile: Profile, party: Party): string {
  const thread = threadOf(profile, party);
  return party.function === null ? thread : `${printable(party.function)} in ${thread}`;
}
