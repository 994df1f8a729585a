// The previewed range over the tracks: shades the rest, and has grips and a button to zoom in.

import type { FileIndex } from "../protocol";
import { between, clamp, fractionOf, lengthOf, moved, zoomedIn, type Range } from "../state/range";
import { useSession } from "../state/session";
import { formatDuration } from "../text/format";
import { followDrag } from "../ui/drag";
import { Icon } from "../ui/Icon";
import { nameRange } from "./notes";

interface Props {
  file: FileIndex;
  range: Range;
  preview: Range;
  width: number;
}

const BUTTON_REACH = 60;

export function RangeOverlay({ file, range, preview, width }: Props) {
  const session = useSession();
  const { view, goSide } = session;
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
    grip((by) => {
      const time = clamp(moving + by, ...range);
      // An edge that is dragged onto the other stops a pixel short of it.
      const pixel = Math.sign(moving - fixed) * (lengthOf(range) / width);
      return between(fixed, Math.abs(time - fixed) < Math.abs(pixel) ? fixed + pixel : time);
    });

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
      <span
        class="range-buttons"
        style={{ left: clamp((left + right) / 2, BUTTON_REACH, width - BUTTON_REACH) }}
        onPointerDown={(event) => event.stopPropagation()}
      >
        <button
          aria-label={`Zoom into ${formatDuration(lengthOf(preview))}`}
          title="Zoom into this range (z)"
          onClick={() => goSide(file, zoomedIn(view.sides[file]))}
        >
          <Icon name="zoom" />
          {formatDuration(lengthOf(preview))}
        </button>
        <button
          aria-label="Name this range"
          title="Name this range, and add a note (n)"
          onClick={() => nameRange(session, file)}
        >
          <Icon name="tag" />
        </button>
      </span>
    </div>
  );
}
