// One file's tracks under a ruler. Only the tracks in sight have elements, or are fetched.

import { useId, useMemo, useRef, useState } from "preact/hooks";
import type { FileIndex } from "../protocol";
import { showingHeap } from "../state/memory";
import { profileOf } from "../state/query";
import { between, clamp, fractionOf, timeAt, zoomedRange } from "../state/range";
import { useSession } from "../state/session";
import { toggled } from "../state/view";
import { CLICK_SLOP, followDrag } from "../ui/drag";
import { isMenuKey, pointOf, pointUnder, type Point } from "../ui/placement";
import { SearchBox } from "../ui/SearchBox";
import { WaitsOverlay } from "../waits/WaitsOverlay";
import { NoteStrip } from "./NoteStrip";
import { probeAt, selectProbed, type Probe } from "./probe";
import { ProbeCard } from "./ProbeCard";
import { RangeOverlay } from "./RangeOverlay";
import { hasActivity, type Row } from "./rows";
import { Ruler } from "./Ruler";
import { TrackGraph } from "./TrackGraph";
import { trackMenu } from "./trackMenu";
import { TrackRow } from "./TrackRow";
import { TrackSummary } from "./TrackSummary";
import { spanOf, useGraphs, useRunningTimes } from "./useGraphs";
import { useLayout } from "./useLayout";
import { addsToSelection, useTrackChoice } from "./useTrackChoice";
import { useTrackScroll } from "./useTrackScroll";

/** As --gutter in the stylesheet. */
export const GUTTER = 200;

const FILTER_HINT =
  "As --threads: a name, a glob, pid:N, tid:N or !TERM, with commas between. It also finds commands and counters.";

export function Timeline({ file }: { file: FileIndex }) {
  const session = useSession();
  const { description, view, go, goSide, openMenu, attempt } = session;
  const profile = profileOf(description, file);
  const side = view.sides[file];
  const { threads, trackFilter, preview } = side;
  const layout = useLayout(file);
  const { rows } = layout;
  const chosen = useMemo(() => new Set(threads), [threads]);

  const id = useId();
  const list = useRef<HTMLDivElement>(null);
  const { size, near, stuck, show, onScroll } = useTrackScroll(list, layout, threads);
  const range = zoomedRange(side, profile);
  const width = profile.timeless ? 0 : Math.max(size.width - GUTTER, 0);
  const graphOf = useGraphs(file, near, width > 0 ? spanOf(range, width) : null);
  const runningMsOf = useRunningTimes(file, near);
  const [hover, setHover] = useState<{ probe: Probe; at: Point } | null>(null);

  const choice = useTrackChoice(file, rows, show);
  const rowId = (row: Row) => `${id}-${row.key}`;

  const xOf = (event: MouseEvent) =>
    event.clientX - (list.current?.getBoundingClientRect().left ?? 0) - GUTTER;
  const probeOf = (event: MouseEvent): Probe | null => {
    const { target } = event;
    if (!(target instanceof HTMLCanvasElement)) return null;
    const row = near.find(({ key }) => key === target.parentElement?.dataset["key"]);
    const y = event.clientY - target.getBoundingClientRect().top;
    return row ? probeAt(row, graphOf(row), range, width, xOf(event), y) : null;
  };

  const onPointerDown = (press: PointerEvent) => {
    if (xOf(press) < 0 || xOf(press) >= width) return;
    const xInside = (event: MouseEvent) => clamp(xOf(event), 0, width);
    const timeOf = (event: MouseEvent) => timeAt(range, xInside(event) / width);
    const probe = probeOf(press);
    const heapOf = probe?.row.heapOf;
    const onRuler = !list.current?.contains(press.target as Node);
    followDrag(press, {
      horizontal: true,
      move(event) {
        // A drag that comes back to where it began selects nothing.
        const long = Math.abs(xInside(event) - xInside(press)) > CLICK_SLOP / 2;
        const dragged = long ? between(timeOf(press), timeOf(event)) : null;
        if (heapOf === undefined || !dragged) goSide(file, { preview: dragged }, press);
        else go(showingHeap(view, profile, file, heapOf, dragged), press);
      },
      click() {
        if (heapOf !== undefined) {
          go(showingHeap(view, profile, file, heapOf, null));
        } else if (!probe || !hasActivity(probe.row)) {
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

  const track = (row: Row) => (
    <TrackRow
      key={row.key}
      id={rowId(row)}
      profile={profile}
      row={row}
      graph={graphOf(row)}
      runningMs={runningMsOf(row)}
      selected={chosen.size > 0 ? row.threads.filter((thread) => chosen.has(thread)).length : 0}
      current={row === choice.current}
      onChoose={(event) => choice.choose(row, event)}
      onToggle={choice.toggle}
      onPin={() => goSide(file, { pinned: toggled(side.pinned, row.key) })}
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
  );

  return (
    <div class={profile.timeless ? "timeline timeless" : "timeline"} data-file={file}>
      <div class="timeline-tracks" onPointerDown={onPointerDown}>
        <div class="timeline-head">
          <SearchBox
            id={`track-filter-${file}`}
            icon="filter"
            label="Filter tracks"
            hint={FILTER_HINT}
            shortcut="t"
            value={trackFilter}
            onChange={(text, gesture) => goSide(file, { trackFilter: text }, gesture)}
            onLeave={() => list.current?.focus()}
          />
          {width > 0 && <Ruler range={range} width={width} />}
        </div>
        {side.notes.length > 0 && width > 0 && (
          <NoteStrip file={file} range={range} width={width} />
        )}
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
          onScroll={() => {
            onScroll();
            setHover(null);
          }}
          onPointerMove={onPointerMove}
          onPointerLeave={() => setHover(null)}
          onKeyDown={onKeyDown}
        >
          {rows.length === 0 && (
            <p class="no-tracks">
              {trackFilter ? "No track fits that filter." : "No track has anything to show."}
            </p>
          )}
          <div class="spacer" role="presentation" style={{ height: layout.height }}>
            {layout.pinnedHeight > 0 && (
              <div
                class={stuck ? "pinned-tracks stuck" : "pinned-tracks"}
                role="presentation"
                style={{ height: layout.pinnedHeight }}
              >
                {near.filter((row) => row.pinned).map(track)}
              </div>
            )}
            {near.filter((row) => !row.pinned).map(track)}
          </div>
        </div>
        {width > 0 && <WaitsOverlay {...{ file, rows, range, width, list, stuck, show }} />}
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
      <TrackSummary file={file} profile={profile} quiet={layout.quiet} />
      {hover && <ProbeCard file={file} probe={hover.probe} at={hover.at} />}
    </div>
  );
}
