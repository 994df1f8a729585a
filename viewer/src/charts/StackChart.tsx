// The stack chart tab: each thread's stacks in order of time.

import { useCallback, useMemo, useState } from "preact/hooks";
import { CallsPane } from "../calls/CallsPane";
import { openFunctionMenu } from "../calls/functionMenu";
import { useTotals } from "../calls/useTotals";
import { useAnswer } from "../hooks/useAnswer";
import type { Frame, Profile, StackBox, StackLane } from "../protocol";
import { openCode } from "../state/actions";
import { between, lengthOf } from "../state/range";
import { useSession } from "../state/session";
import { formatDuration, formatTime } from "../text/format";
import { searchTerms } from "../text/names";
import { paintGridLines } from "../timeline/paint";
import { Ruler } from "../timeline/Ruler";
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

function paintLanes(pen: Pen, lanes: readonly StackLane[], profile: Profile, geometry: Geometry) {
  for (const lane of lanes) {
    const thread = profile.threads[lane.thread];
    const process = profile.processes[thread?.process ?? -1];
    const notes = [
      process?.name,
      thread?.tid ? `tid ${thread.tid}` : "",
      lane.coarse && "zoom in for exact times",
    ];
    paintHeading(
      pen,
      rowTop(geometry, lane.row),
      thread?.name ?? "",
      notes.filter(Boolean).join(" · "),
    );
  }
}

export function StackChart() {
  const session = useSession();
  const { engine, view, file, profile, selected, goSide, attempt } = session;
  const [page, setPage] = useState(FIRST_PAGE);
  const { axis, setWidth, panning, request } = useTimeAxis(0);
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
      paintGridLines(pen, axis.range);
      paintLanes(pen, chart?.lanes ?? [], profile, scene.geometry);
      paintBoxes(pen, boxes, scene, ({ frame, node }) => ({
        fill: frameFill(pen.palette, profile.categories, frame, terms),
        label: frame.name,
        selected: node === selected.id,
      }));
    },
    [axis, chart, boxes, profile, view.search, selected.id],
  );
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
        boxes={boxes}
        paint={paint}
        onPage={setPage}
        onWidth={setWidth}
        panning={panning}
        isSelected={(item) => item.node === selected.id}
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
