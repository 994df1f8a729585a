// The heat map tab: time runs down each column and then on to the next, so that a spike is a streak
// and periodic work is a stripe.

import { useCallback, useLayoutEffect, useRef, useState } from "preact/hooks";
import { CallsPane } from "../calls/CallsPane";
import { useTotals } from "../calls/useTotals";
import { useAnswer } from "../hooks/useAnswer";
import { useSize } from "../hooks/useSize";
import { without } from "../state/query";
import { clamp, lengthOf, zoomedRange } from "../state/range";
import { useSession } from "../state/session";
import { formatCostWithUnit, formatRoundDuration, formatTime } from "../text/format";
import { Canvas } from "../ui/Canvas";
import { followDrag } from "../ui/drag";
import { claimFocus } from "../ui/focus";
import type { Pen } from "../ui/pen";
import { pointOf, type Point } from "../ui/placement";
import { Select } from "../ui/Select";
import { Tooltip } from "../ui/Tooltip";
import { cellAt, cellMs, cellsOf, cellsRange, plotOf } from "./heatCells";
import { paintCells, paintSelection } from "./paintHeatMap";

/** The least size of a cell, in pixels. */
const CELL = { width: 2, height: 5 };
const ROW_COUNTS = [50, 25, 20, 10];
const COLUMN_MS = [1, 10, 100, 1000, 10_000, 60_000];

export function HeatMap() {
  const { engine, scope, view, file, profile, go, goSide } = useSession();
  const side = view.sides[file];
  const { preview } = side;
  const [start, end] = zoomedRange(side, profile);
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => claimFocus(element.current), []);
  const size = useSize(element);
  const plot = plotOf(size);

  const width = Math.floor(plot.width / CELL.width);
  const length = lengthOf([start, end]);
  const columnChoices = COLUMN_MS.filter((ms) => length / ms >= 2 && length / ms < width - 1);
  const column_ms = columnChoices.find((ms) => ms === view.heatColumnMs);
  const rows = ROW_COUNTS.find((count) => count * CELL.height <= plot.height) ?? 5;
  const query = without(scope.query, "range");
  const { answer: map, error } = useAnswer(
    engine,
    "heat_map",
    width > 0 ? { file, query, start_ms: start, end_ms: end, width, rows, column_ms } : null,
  );
  const totals = useTotals();

  const [pointer, setPointer] = useState<Point | null>(null);
  const cellUnder = ({ x, y }: Point) => {
    const { left, top } = element.current?.getBoundingClientRect() ?? new DOMRect();
    return map ? cellAt(map, plot, { x: x - left, y: y - top }) : 0;
  };
  const hovered = map && pointer ? cellUnder(pointer) : null;
  const select = (from: number, to: number, gesture: unknown) => {
    if (!map) return;
    const [first, last] = cellsOf(map, [start, end]);
    const range = cellsRange(map, clamp(from, first, last), clamp(to, first, last));
    goSide(file, { preview: [Math.max(range[0], start), Math.min(range[1], end)] }, gesture);
  };

  const onPointerDown = (press: PointerEvent) => {
    if (press.button !== 0) return;
    const from = cellUnder(pointOf(press));
    select(from, from, press);
    followDrag(press, { move: (event) => select(from, cellUnder(pointOf(event)), press) });
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (!map || event.altKey) return;
    const steps: Record<string, number> = {
      ArrowDown: 1,
      ArrowUp: -1,
      ArrowRight: map.rows,
      ArrowLeft: -map.rows,
    };
    const step = steps[event.key];
    if (step === undefined) return;
    const [first, last] = preview ? cellsOf(map, preview) : [-step, -step];
    select(event.shiftKey ? first : first + step, last + step, "preview");
    event.preventDefault();
  };

  const cells = useCallback(
    (pen: Pen) => map && paintCells(pen, map, [start, end]),
    [map, start, end],
  );
  const selection = useCallback(
    (pen: Pen) => map && paintSelection(pen, map, preview, hovered),
    [map, preview, hovered],
  );

  return (
    <CallsPane totals={map && totals} error={error} empty={map?.max === 0}>
      <div
        ref={element}
        class="heat-map"
        role="application"
        aria-label="Heat map. The arrow keys move the selected range, and with Shift lengthen it."
        data-primary
        tabIndex={0}
        onKeyDown={onKeyDown}
        onPointerDown={onPointerDown}
        onPointerMove={(event) => setPointer(event.buttons === 0 ? pointOf(event) : null)}
        onPointerLeave={() => setPointer(null)}
      >
        <Canvas {...size} paint={cells} />
        <Canvas {...size} paint={selection} />
      </div>
      <div class="heat-legend">
        <Select
          label="Column"
          choices={["", ...columnChoices.map(String)]}
          nameOf={(ms) => (ms ? formatRoundDuration(Number(ms)) : "automatic")}
          value={String(column_ms ?? "")}
          onChange={(ms) => go({ heatColumnMs: ms ? Number(ms) : null })}
        />
        {map && (
          <>
            <span class="clip">
              Each column is {formatRoundDuration(map.column_ms)} and each cell{" "}
              {formatRoundDuration(cellMs(map))}. Drag to select a range.
            </span>
            0<span class="heat-scale" />
            {formatCostWithUnit(map.max, map)}
          </>
        )}
      </div>
      {map && pointer && hovered !== null && (
        <Tooltip at={pointer}>
          <div class="card-title">
            <strong>{formatCostWithUnit(map.cells[hovered] ?? 0, map)}</strong>
            <span class="faint">
              {cellsRange(map, hovered, hovered)
                .map((time) => formatTime(time, cellMs(map)))
                .join(" to ")}
            </span>
          </div>
        </Tooltip>
      )}
    </CallsPane>
  );
}
