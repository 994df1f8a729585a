// The tooltip of a marker, or of the longest of several that share a pixel.

import { useAnswer } from "../hooks/useAnswer";
import type { FileIndex, MarkerId } from "../protocol";
import { profileOf } from "../state/query";
import { useSession } from "../state/session";
import { formatNumber } from "../text/format";
import type { Point } from "../ui/placement";
import { Tooltip } from "../ui/Tooltip";
import { MarkerCard } from "./MarkerCard";

interface Props {
  at: Point;
  file: FileIndex;
  marker: MarkerId;
  count: number;
}

export function MarkerTooltip({ at, file, marker, count }: Props) {
  const { engine, description } = useSession();
  const { answer } = useAnswer(engine, "marker", { file, marker });
  if (!answer) return null;
  return (
    <Tooltip at={at}>
      <MarkerCard marker={answer} profile={profileOf(description, file)} most={8} />
      {count > 1 && (
        <p class="faint">The longest of {formatNumber(count)} here. Zoom in for the rest.</p>
      )}
    </Tooltip>
  );
}
