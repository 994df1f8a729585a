// One file's tracks under a ruler. Only the tracks in sight have elements, or are fetched.

import { useId, useMemo, useRef, useState } from "preact/hooks";
import { useSize } from "../hooks/useSize";
import type { FileIndex } from "../protocol";
import { profileOf } from "../state/query";
import { between, clamp, fractionOf, timeAt, zoomedRange } from "../state/range";
import { useSession } from "../state/session";
import { followDrag } from "../ui/drag";
import { isMenuKey, pointOf, pointUnder, type Point } from "../ui/placement";
import { SearchBox } from "../ui/SearchBox";
import { probeAt, selectProbed, type Probe } from "./probe";
import { ProbeCard } from "./ProbeCard";
import { RangeOverlay } from "./RangeOverlay";
import { hasActivity, layOut, rowIndexAt, rowsBetween, type Row } from "./rows";
import { Ruler } from "./Ruler";
import { TrackGraph } from "./TrackGraph";
import { trackMenu } from "./trackMenu";
import { TrackRow } from "./TrackRow";
import { TrackSummary } from "./TrackSummary";
import { spanOf, useGraphs } from "./useGraphs";
import { addsToSelection, useTrackChoice } from "./useTrackChoice";

/** As --gutter in the stylesheet. */
export const GUTTER = 200;
/** Tracks are fetched by blocks of this height, so that most scrolling asks nothing. */
const BLOCK = 176;

export function Timeline({ file }: { file: FileIndex }) {
  const session = useSession();
  const { description, view, goSide, openMenu, attempt } = session;
  const profile = profileOf(description, file);
  const side = view.sides[file];
  const { threads, trackFilter, showQuiet, toggled, hidden, preview } = side;
  const { rows, height, quiet } = useMemo(
    () => layOut(profile, { threads, trackFilter, showQuiet, toggled, hidden }),
    [profile, threads, trackFilter, showQuiet, toggled, hidden],
  );
  const chosen = useMemo(() => new Set(threads), [threads]);

  const id = useId();
  const list = useRef<HTMLDivElement>(null);
  const size = useSize(list);
  const [block, setBlock] = useState(0);
  const near = rowsBetween(rows, (block - 1) * BLOCK, (block + 2) * BLOCK + size.height);
  const range = zoomedRange(side, profile);
  const width = profile.timeless ? 0 : Math.max(size.width - GUTTER, 0);
  const graphOf = useGraphs(file, near, width > 0 ? spanOf(range, width) : null);
  const [hover, setHover] = useState<{ probe: Probe; at: Point } | null>(null);

  const choice = useTrackChoice(file, rows, (row) => {
    const element = list.current;
    if (element)
      element.scrollTop = clamp(element.scrollTop, row.top + row.height - size.height, row.top);
  });
  const rowId = (row: Row) => `${id}-${row.key}`;

  const xOf = (event: MouseEvent) =>
    event.clientX - (list.current?.getBoundingClientRect().left ?? 0) - GUTTER;
  const probeOf = (event: MouseEvent): Probe | null => {
    const element = list.current;
    if (!element || !(event.target instanceof HTMLCanvasElement)) return null;
    const y = event.clientY - element.getBoundingClientRect().top + element.scrollTop;
    const row = rows[rowIndexAt(rows, y)];
    return row ? probeAt(row, graphOf(row), range, width, xOf(event), y - row.top) : null;
  };

  const onPointerDown = (press: PointerEvent) => {
    if (xOf(press) < 0 || xOf(press) >= width) return;
    const timeOf = (event: MouseEvent) => timeAt(range, clamp(xOf(event) / width, 0, 1));
    const probe = probeOf(press);
    const onRuler = !list.current?.contains(press.target as Node);
    followDrag(press, {
      move: (event) => goSide(file, { preview: between(timeOf(press), timeOf(event)) }, press),
      end(dragged) {
        if (dragged) return;
        if (!probe || !hasActivity(probe.row)) {
          if (probe || onRuler) goSide(file, { preview: null });
        } else if (addsToSelection(press) || press.shiftKey) {
          choice.choose(probe.row, press);
        } else {
          attempt(selectProbed(session, file, probe));
        }
      },
    });
  };
  const onPointerMove = (event: PointerEvent) => {
    const probe = event.buttons === 0 ? probeOf(event) : null;
    setHover(probe && { probe, at: pointOf(event) });
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const row = choice.current;
    const element = row && document.getElementById(rowId(row));
    if (row && element && isMenuKey(event))
      openMenu(trackMenu(session, file, row, pointUnder(element)));
    else if (!choice.onKey(event)) return;
    event.preventDefault();
  };

  return (
    <div class={profile.timeless ? "timeline timeless" : "timeline"}>
      <div class="timeline-tracks" onPointerDown={onPointerDown}>
        <div class="timeline-head">
          <SearchBox
            id={`track-filter-${file}`}
            icon="filter"
            label="Filter tracks"
            hint="Names of threads, pools, processes or counters, with commas between"
            shortcut="t"
            value={trackFilter}
            onChange={(text) => goSide(file, { trackFilter: text }, "track filter")}
            onLeave={() => list.current?.focus()}
          />
          {width > 0 && <Ruler range={range} width={width} />}
        </div>
        <div
          ref={list}
          class="track-list"
          role={rows.length > 0 ? "tree" : "status"}
          aria-label="Tracks"
          aria-multiselectable={rows.length > 0 || undefined}
          aria-activedescendant={
            choice.current && near.includes(choice.current) ? rowId(choice.current) : undefined
          }
          tabIndex={0}
          onScroll={(event) => {
            setBlock(Math.floor(event.currentTarget.scrollTop / BLOCK));
            setHover(null);
          }}
          onPointerMove={onPointerMove}
          onPointerLeave={() => setHover(null)}
          onKeyDown={onKeyDown}
        >
          {rows.length === 0 && (
            <p class="no-tracks">
              {trackFilter ? "No track has that name." : "No track has anything to show."}
            </p>
          )}
          <div class="spacer" role="presentation" style={{ height }}>
            {near.map((row) => (
              <TrackRow
                key={row.key}
                id={rowId(row)}
                profile={profile}
                row={row}
                graph={graphOf(row)}
                selected={
                  row.threads.length > 0 && row.threads.every((thread) => chosen.has(thread))
                }
                current={row === choice.current}
                onChoose={(event) => choice.choose(row, event)}
                onToggle={choice.toggle}
                onMenu={(event) => {
                  event.preventDefault();
                  setHover(null);
                  openMenu(trackMenu(session, file, row, pointOf(event)));
                }}
              >
                {row.kind !== "process" && width > 0 && (
                  <TrackGraph
                    profile={profile}
                    row={row}
                    graph={graphOf(row)}
                    range={range}
                    width={width}
                    searching={view.search.trim() !== ""}
                  />
                )}
              </TrackRow>
            ))}
          </div>
        </div>
        {hover && (
          <div
            class="time-cursor"
            style={{ left: GUTTER + Math.round(fractionOf(range, hover.probe.time) * width) }}
          />
        )}
        {preview && width > 0 && (
          <RangeOverlay file={file} range={range} preview={preview} width={width} />
        )}
      </div>
      <TrackSummary file={file} profile={profile} quiet={quiet} />
      {hover && <ProbeCard file={file} probe={hover.probe} at={hover.at} />}
    </div>
  );
}
