// The marker chart tab. The flows of the selected marker are drawn as arrows.

import { useCallback, useMemo, useState } from "preact/hooks";
import { BoxChart, type Scene } from "../charts/BoxChart";
import { useTimeAxis } from "../charts/useTimeAxis";
import { useAnswer } from "../hooks/useAnswer";
import type { MarkerRow } from "../protocol";
import { markerFilter } from "../state/query";
import { useSession } from "../state/session";
import { paintGridLines } from "../timeline/paint";
import { Ruler } from "../timeline/Ruler";
import { GUTTER } from "../timeline/Timeline";
import type { Pen } from "../ui/pen";
import { FIRST_PAGE } from "../ui/scrolling";
import { openMarkerMenu, selectMarkerTime } from "./markerMenu";
import { MarkerPane } from "./MarkerPane";
import { MarkerTooltip } from "./MarkerTooltip";
import { markerBoxes, paintFlows, paintMarkers, paintNames, type Item } from "./paintMarkers";

export function MarkerChart() {
  const session = useSession();
  const { engine, scope, view, file, profile, amend, attempt } = session;
  const { marker } = view;
  const [page, setPage] = useState(FIRST_PAGE);
  const { axis, setWidth, panning, request } = useTimeAxis(GUTTER);
  const asked = useAnswer(
    engine,
    "marker_chart",
    request && { ...request, ...page, ...markerFilter(view), marker: marker ?? undefined },
  );
  // The chart's rows are those of the whole zoom, but the count is of the range, as in the table.
  const counted = { ...scope, ...markerFilter(view), sort: "start", first: 0, count: 0 } as const;
  const count = useAnswer(engine, "marker_table", counted).answer?.row_count;
  const chart = asked.answer;
  const first = asked.request?.first ?? 0;
  const selected = useAnswer(engine, "marker", marker === null ? null : { file, marker }).answer;
  const found = asked.request?.marker === marker ? (chart?.found ?? undefined) : undefined;
  const boxes = useMemo(() => {
    const rows = chart?.rows ?? [];
    // A marker that shares a box with a longer one gets a box of its own while it is selected.
    const own = (row: MarkerRow) =>
      !selected || row.boxes.some((box) => box.marker === selected.marker)
        ? row
        : { ...row, boxes: [...row.boxes, { ...selected, count: 1, has_flow: false }] };
    const all = rows.map((row, index) => (first + index === found ? own(row) : row));
    return markerBoxes(all, first, axis.x);
  }, [chart, first, axis, selected, found]);

  const paint = useCallback(
    (pen: Pen, scene: Scene<Item>) => {
      if (!chart) return;
      paintGridLines(pen, axis.range, GUTTER);
      paintNames(pen, chart.rows, first, scene.geometry, GUTTER);
      paintMarkers(pen, boxes, scene, profile, marker, GUTTER);
      paintFlows(pen, chart.flows, axis, scene.geometry, GUTTER);
    },
    [chart, first, axis, boxes, profile, marker],
  );
  const selectTime = (item: Item) => attempt(selectMarkerTime(session, item.marker));

  return (
    <MarkerPane count={chart && count} empty={chart?.row_count === 0} error={asked.error}>
      <div class="chart-head">
        <Ruler range={axis.range} width={axis.width} />
      </div>
      <BoxChart
        label="Marker chart"
        rowCount={chart?.row_count ?? 0}
        gutter={GUTTER}
        boxes={boxes}
        paint={paint}
        onPage={setPage}
        onWidth={setWidth}
        panning={panning}
        isSelected={(item) => item.marker === marker}
        showRow={found}
        describe={(item) => `${item.name} ${item.text}`}
        tooltip={(item, at) => (
          <MarkerTooltip at={at} file={file} marker={item.marker} count={item.count} />
        )}
        onSelect={(item) => amend({ marker: item?.marker ?? null })}
        onOpen={selectTime}
        onZoom={selectTime}
        onMenu={(item, at) => attempt(openMarkerMenu(session, item.marker, at))}
      />
    </MarkerPane>
  );
}
