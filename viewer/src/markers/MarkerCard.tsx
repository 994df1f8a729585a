// All that is known of one marker, for a tooltip or the sidebar.

import type { MarkerDetail, Profile } from "../protocol";
import { processName, threadName, withId } from "../state/threads";
import { formatDuration, formatField, formatTime } from "../text/format";
import { printable } from "../text/names";
import { Facts, type Fact } from "../ui/Facts";
import { StackList } from "../ui/StackList";
import { Swatch } from "../ui/Swatch";
import { markerColor } from "./markerColor";

interface Props {
  marker: MarkerDetail;
  profile: Profile;
  /** The fields and frames to show at most. */
  most: number;
}

export function MarkerCard({ marker, profile, most }: Props) {
  const { name, text, start_ms, end_ms, category, fields, stack } = marker;
  return (
    <>
      <div class="frame-title">
        <strong>{printable(name)}</strong>
        <span>
          <Swatch color={markerColor(profile, marker)} />
          <span class="clip">{printable(profile.categories[category]?.name ?? "")}</span>
        </span>
      </div>
      <Facts
        facts={[
          ["Duration", end_ms !== null && formatDuration(end_ms - start_ms)],
          [end_ms === null ? "At" : "From", formatTime(start_ms, 0.1)],
          ["Thread", withId(threadName(profile, marker.thread))],
          ["Process", withId(processName(profile, marker.thread))],
          ["Text", text],
          ...fields.slice(0, most).map((field): Fact => [field.key, formatField(field)]),
        ]}
      />
      {stack && <StackList stack={stack} categories={profile.categories} most={most} />}
    </>
  );
}
