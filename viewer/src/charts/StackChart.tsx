// The stack chart tab: each thread's stacks in order of time.

import { useCallback, useMemo, useRef, useState } from "preact/hooks";
import { CallsPane } from "../calls/CallsPane";
import { openFunctionMenu } from "../calls/functionMenu";
import { useTotals } from "../calls/useTotals";
import { useAnswer } from "../hooks/useAnswer";
import type { Frame, Profile, StackBox, StackLane } from "../protocol";
import { openCode } from "../state/actions";
import { between, clamp, lengthOf } from "../state/range";
import { useSession } from "../state/session";
import { formatDuration, formatTime } from "../text/format";
import { searchTerms, withoutPackage } from "../text/names";
import { paintGridLines } from "../timeline/paint";
import { Ruler } from "../timeline/Ruler";
import { GUTTER } from "../timeline/Timeline";
import { Facts } from "../ui/Facts";
import type { Pen } from "../ui/pen";
import { FIRST_PAGE } from "../ui/scrolling";
import { Tooltip } from "../ui/Tooltip";
import { BoxChart, type Scene } from "./BoxChart";
import { rowTop, type Box, type Geometry } from "./boxes";
import { FrameTitle } from "./FrameTitle";
import { frameFill, paintBoxes, paintHeading } from "./paintBoxes";
import { useTimeAxis } from "./useTimeAxis";

type Item = Omit<StackBox, "frame"> & { frame: Frame };

/** A lane's name stays in the gutter for as long as any of the lane is in sight. */
function paintLanes(pen: Pen, lanes: readonly StackLane[], profile: Profile, geometry: Geometry) {
  const { palette } = pen;
  const { rowHeight } = geometry;
  for (const lane of lanes) {
    const thread = profile.threads[lane.thread];
    const process = profile.processes[thread?.process ?? -1];
    const top = rowTop(geometry, lane.row);
    paintHeading(pen, top, "");
    if (lane.coarse) {
      const note = "Samples share pixels here. Ctrl and the wheel zoom in.";
      pen.text(note, GUTTER + 4, top + rowHeight / 2, pen.width, palette.color("faint"));
    }
    const y = clamp(0, top, top + (lane.depths - 1) * rowHeight) + rowHeight / 2;
    const notes = [process?.name, thread?.tid ? `tid ${thread.tid}` : ""].filter(Boolean);
    pen.font(11, 600);
    pen.text(thread?.name ?? "", 12, y, GUTTER - 20, palette.color("text"));
    pen.font(11);
    pen.text(notes.join(" · "), 12, y + rowHeight, GUTTER - 20, palette.color("faint"));
  }
  pen.fill({ x: GUTTER - 1, y: 0, width: 1, height: pen.height }, palette.color("line"));
}

export function StackChart() {
  const session = useSession();
  const { engine, view, file, profile, selected, goSide, attempt } = session;
  const [page, setPage] = useState(FIRST_PAGE);
  const { axis, setWidth, panning, request } = useTimeAxis(GUTTER);
  const { answer: chart, error } = useAnswer(
    engine,
    "stack_chart",
    request && { ...request, ...page },
  );
  const totals = useTotals();
  const boxes = useMemo(
    () =>
      (chart?.boxes ?? []).flatMap((box): Box<Item>[] => {
        const frame = chart?.frames[box.frame];
        return frame
          ? [
              {
                row: box.row,
                left: axis.x(box.start_ms),
                right: axis.x(box.end_ms),
                item: { ...box, frame },
              },
            ]
          : [];
      }),
    [chart, axis],
  );

  const paint = useCallback(
    (pen: Pen, scene: Scene<Item>) => {
      const terms = searchTerms(view.search);
      paintGridLines(pen, axis.range, GUTTER);
      paintLanes(pen, chart?.lanes ?? [], profile, scene.geometry);
      paintBoxes(
        pen,
        boxes,
        scene,
        ({ frame, node }) => ({
          fill: frameFill(pen.palette, profile.categories, frame, terms),
          label: frame.name,
          brief: withoutPackage(frame.name),
          selected: node === selected.id,
        }),
        { gutter: GUTTER, inset: 0 },
      );
    },
    [axis, chart, boxes, profile, view.search, selected.id],
  );
  // Only the first box that is found: scrolling fetches others, and must not lead back to them.
  const arrived = useRef<{ arrival: unknown; row?: number }>({ arrival: null });
  if (arrived.current.arrival !== selected.arrival) arrived.current = { arrival: selected.arrival };
  if (selected.arrival)
    arrived.current.row ??= boxes.find((box) => box.item.node === selected.id)?.row;
  const zoom = (item: Item) => goSide(file, { preview: between(item.start_ms, item.end_ms) });
  const lengthText = (item: Item) => formatDuration(item.end_ms - item.start_ms);
  const grain = lengthOf(axis.range) / axis.width;

  return (
    <CallsPane totals={totals} error={error} empty={chart?.row_count === 0}>
      <div class="chart-head">
        <Ruler range={axis.range} width={axis.width} />
      </div>
      <BoxChart
        label="Stack chart"
        rowCount={chart?.row_count ?? 0}
        gutter={GUTTER}
        boxes={boxes}
        paint={paint}
        onPage={setPage}
        onWidth={setWidth}
        panning={panning}
        isSelected={(item) => item.node === selected.id}
        showRow={arrived.current.row}
        describe={(item) => `${item.frame.name}, ${lengthText(item)}`}
        tooltip={(item, at) => (
          <Tooltip at={at}>
            <FrameTitle frame={item.frame} />
            <Facts
              facts={[
                ["Seen for", lengthText(item)],
                ["From", formatTime(item.start_ms, grain)],
              ]}
            />
          </Tooltip>
        )}
        onSelect={(item) => selected.set(item?.node ?? null)}
        onOpen={(item) => openCode(session, item.frame.func)}
        onZoom={zoom}
        onMenu={(item, at) => {
          const own = [{ label: "Select its time", key: "Space", run: () => zoom(item) }];
          attempt(openFunctionMenu(session, { node: item.node }, at, own));
        }}
      />
    </CallsPane>
  );
}
