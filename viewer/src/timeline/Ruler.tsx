// The times along the top of the timeline, or of a chart.

import { fractionOf, type Range } from "../state/range";
import { formatTime } from "../text/format";
import { ticksOf } from "./ticks";

const LABEL_ROOM = 52;

export function Ruler({ range, width }: { range: Range; width: number }) {
  const { step, times } = ticksOf(range, width);
  return (
    <div class="ruler" style={{ width }} aria-hidden="true">
      {times.map((time, index) => {
        const left = Math.round(fractionOf(range, time) * width);
        return (
          <span key={index} style={{ left }}>
            {left + LABEL_ROOM <= width && (time === 0 ? "0" : formatTime(time, step))}
          </span>
        );
      })}
    </div>
  );
}
