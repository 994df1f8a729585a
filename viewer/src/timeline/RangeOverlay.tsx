// The previewed range over the tracks: shades the rest, and has grips and a button to zoom in.

import type { FileIndex } from "../protocol";
import { between, clamp, fractionOf, lengthOf, moved, zoomedIn, type Range } from "../state/range";
import { useSession } from "../state/session";
import { formatDuration } from "../text/format";
import { followDrag } from "../ui/drag";
import { Icon } from "../ui/Icon";

interface Props {
  file: FileIndex;
  range: Range;
  preview: Range;
  width: number;
}

const BUTTON_REACH = 48;

export function RangeOverlay({ file, range, preview, width }: Props) {
  const { view, goSide } = useSession();
  const xOf = (time: number) => Math.round(clamp(fractionOf(range, time), 0, 1) * width);
  const [left, right] = [xOf(preview[0]), xOf(preview[1])];

  const grip = (change: (by: number) => Range) => (press: PointerEvent) => {
    press.stopPropagation();
    followDrag(press, {
      move(event) {
        const by = ((event.clientX - press.clientX) / width) * lengthOf(range);
        goSide(file, { preview: change(by) }, press);
      },
    });
  };
  const edge = (moving: number, fixed: number) =>
    grip((by) => between(fixed, clamp(moving + by, ...range)));

  return (
    <div class="range-overlay" style={{ width }}>
      <div class="range-shade" style={{ left: 0, width: left }} />
      <div class="range-shade" style={{ left: right, right: 0 }} />
      <div
        class="range-bar"
        style={{ left, width: right - left }}
        onPointerDown={grip((by) => moved(preview, by, range))}
      />
      <div class="range-grip" style={{ left }} onPointerDown={edge(preview[0], preview[1])} />
      <div
        class="range-grip"
        style={{ left: right }}
        onPointerDown={edge(preview[1], preview[0])}
      />
      <button
        class="range-zoom"
        style={{ left: clamp((left + right) / 2, BUTTON_REACH, width - BUTTON_REACH) }}
        aria-label={`Zoom into ${formatDuration(lengthOf(preview))}`}
        title="Zoom into this range (z)"
        onPointerDown={(event) => event.stopPropagation()}
        onClick={() => goSide(file, zoomedIn(view.sides[file]))}
      >
        <Icon name="zoom" />
        {formatDuration(lengthOf(preview))}
      </button>
    </div>
  );
}
