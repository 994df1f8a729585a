// What a profile lost, cut or guessed, in a few words each.

import type { Profile } from "../protocol";
import { formatNumber, formatPercent, plural } from "../text/format";

export interface Flaw {
  brief: string;
  explanation: string;
  /** Numbers may be off, and not only names. */
  serious: boolean;
}

export function flawsOf(profile: Profile, live: boolean): Flaw[] {
  const { complete, quality, stacks, unnamed_note, warnings } = profile;
  const { lost, lost_markers, lost_waits, truncated, unnamed } = quality;
  const flaw = (present: boolean, brief: string, explanation: string, serious = true) =>
    present ? [{ brief, explanation, serious }] : [];
  return [
    ...flaw(
      !complete && !live,
      "Incomplete",
      "The file ends early or is damaged. What was whole is shown.",
    ),
    ...flaw(
      lost > 0,
      `${formatNumber(lost)} lost`,
      `${plural(lost, "sample")} taken but not kept. A lower --rate loses fewer.`,
    ),
    ...flaw(
      lost_markers > 0,
      `${plural(lost_markers, "marker")} lost`,
      `${plural(lost_markers, "marker")} or counter readings came too fast to be kept.`,
    ),
    ...flaw(
      lost_waits > 0,
      `${plural(lost_waits, "wait")} lost`,
      `${plural(lost_waits, "wait")} or wake-ups came too fast to be kept. Their time is counted, but may lack its object or waker.`,
    ),
    ...flaw(
      truncated > 0,
      `${formatPercent(truncated, stacks)} truncated`,
      `${plural(truncated, "stack")} could not be walked to the end, and hang under “(truncated)”.`,
    ),
    ...flaw(
      unnamed > 0,
      `${formatPercent(unnamed, stacks)} partly unnamed`,
      unnamed_note ?? `${plural(unnamed, "stack")} with a frame that has no symbol.`,
      false,
    ),
    ...warnings.map((explanation, index) => ({
      brief: index === 0 ? plural(warnings.length, "warning") : "",
      explanation,
      serious: true,
    })),
  ];
}
