// The timeline's tooltip: the marker, the counter's reading or the stack under the pointer.

import { useAnswer } from "../hooks/useAnswer";
import { MarkerTooltip } from "../markers/MarkerTooltip";
import type { FileIndex } from "../protocol";
import { profileOf } from "../state/query";
import { useSession } from "../state/session";
import { threadName, withId } from "../state/threads";
import { capitalized, formatDuration, formatTime } from "../text/format";
import { printable } from "../text/names";
import type { Point } from "../ui/placement";
import { StackList } from "../ui/StackList";
import { Swatch } from "../ui/Swatch";
import { Tooltip } from "../ui/Tooltip";
import { WaitFacts } from "../waits/WaitFacts";
import { formatReading } from "./counter";
import { momentRequest, type Probe } from "./probe";
import { hasActivity } from "./rows";

export function ProbeCard({ file, probe, at }: { file: FileIndex; probe: Probe; at: Point }) {
  const session = useSession();
  const profile = profileOf(session.description, file);
  const { row, marker, reading } = probe;
  const sampled = hasActivity(row) && !marker;
  const request = sampled ? momentRequest(session, session.view, file, probe) : null;
  const moment = useAnswer(session.engine, "moment", request).answer;
  const counter = profile.counters[row.index];
  const time = <span class="faint">at {formatTime(probe.time, probe.grain)}</span>;

  if (marker) return <MarkerTooltip at={at} file={file} marker={marker.id} count={marker.count} />;
  if (reading !== undefined && counter) {
    return (
      <Tooltip at={at}>
        <div class="card-title">
          <strong>{formatReading(counter, reading)}</strong>
          <span class="clip">{printable(counter.name)}</span>
          {time}
        </div>
        {counter.heap && (
          <div class="faint">Drag to see what grew. Click to see who held the peak.</div>
        )}
      </Tooltip>
    );
  }
  if (!moment) return null;
  const waited = moment.state !== "running" && moment.end_ms > moment.start_ms;
  return (
    <Tooltip at={at}>
      <div class="card-title">
        <Swatch color={moment.state} />
        <strong>
          {capitalized(moment.state)}
          {waited && ` for ${formatDuration(moment.end_ms - moment.start_ms)}`}
        </strong>
        <span class="clip">{printable(withId(threadName(profile, moment.thread)))}</span>
        {time}
      </div>
      {moment.wait && <WaitFacts wait={moment.wait} profile={profile} />}
      <StackList stack={moment.stack} categories={profile.categories} most={14} />
    </Tooltip>
  );
}
