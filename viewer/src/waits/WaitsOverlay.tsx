// Over the tracks: the critical path, and the selected wait with an arrow to its waker.

import type { RefObject } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { useAnswer } from "../hooks/useAnswer";
import type { FileIndex, Wait } from "../protocol";
import { profileOf, queryOf } from "../state/query";
import { clamp, fractionOf, type Range } from "../state/range";
import { useSession } from "../state/session";
import { withSide } from "../state/view";
import { columnsOf } from "../timeline/paint";
import type { Row } from "../timeline/rows";
import { spanOf } from "../timeline/useGraphs";
import { Icon } from "../ui/Icon";
import { heightOf, linksPath, rowsOfThreads, runsPath } from "./geometry";
import { followWaker } from "./waitActions";
import { partyOf } from "./words";

interface Props {
  file: FileIndex;
  rows: readonly Row[];
  range: Range;
  width: number;
  /** The element that scrolls, and whether its pinned rows stay at its top. */
  list: RefObject<HTMLElement>;
  stuck: boolean;
  show: (row: Row) => void;
}

interface Layer {
  file: FileIndex;
  range: Range;
  width: number;
  yOf: (thread: number) => number | undefined;
}

const HEAD = 4.5;
/** The room that the button needs to the right of the arrow. */
const BUTTON_WIDTH = 260;

function CriticalPath({ file, range, width, yOf }: Layer) {
  const { engine, description, view } = useSession();
  // As on the tracks, a range that is being dragged out does not count.
  const query = queryOf(withSide(view, file, { preview: null }), description, file);
  const asked = useAnswer(engine, "critical_path", { file, query, ...spanOf(range, width) });
  if (!asked.answer || !asked.request) return null;
  const x = columnsOf(asked.request, range, width);
  return (
    <svg class="critical-path" aria-hidden="true">
      <path class="path-links" d={linksPath(asked.answer.leaders, x, yOf)} />
      <path class="path-runs" d={runsPath(asked.answer.runs, x, yOf)} />
    </svg>
  );
}

function Arrow({ wait, file, range, width, yOf }: Layer & { wait: Wait }) {
  const session = useSession();
  const y = yOf(wait.place.thread);
  if (y === undefined || wait.end_ms < range[0] || wait.start_ms > range[1]) return null;
  const xOf = (time: number) => clamp(fractionOf(range, time) * width, 1, width - HEAD - 1);
  const [left, right] = [xOf(wait.start_ms), xOf(wait.end_ms)];
  const { waker, outcome } = wait;
  const to = (waker && yOf(waker.thread)) ?? y;
  const back = to < y ? HEAD * 1.6 : -HEAD * 1.6;
  const side = width - right < BUTTON_WIDTH ? { right: width - right + 6 } : { left: right + 6 };
  const party = waker && partyOf(profileOf(session.description, file), waker);
  return (
    <>
      <svg class="wait-arrow" aria-hidden="true">
        <rect x={left} y={y - 4} width={Math.max(right - left, 1)} height={8} rx={2} />
        {to !== y && (
          <path d={`M${right} ${y}V${to}l${-HEAD} ${back}h${2 * HEAD}L${right} ${to}`} />
        )}
      </svg>
      {party && (
        <button
          class="follow-waker"
          style={{ ...side, top: y - 25 }}
          title={`Show what ${party} did during this wait`}
          onPointerDown={(event) => event.stopPropagation()}
          onClick={() => followWaker(session, file, wait)}
        >
          <span class="clip">
            {outcome === "unfinished" ? "Waits for" : "Ended by"} {party}
          </span>
          <Icon name="chevron" />
        </button>
      )}
    </>
  );
}

/** The tracks are a tree of their own to a screen reader, so this lies beside them and scrolls along. */
function useScrolled(list: RefObject<HTMLElement>, active: boolean): number {
  const [top, setTop] = useState(0);
  useLayoutEffect(() => {
    const element = list.current;
    if (!element || !active) return undefined;
    const update = () => setTop(element.scrollTop);
    update();
    element.addEventListener("scroll", update);
    return () => element.removeEventListener("scroll", update);
  }, [list, active]);
  return top;
}

export function WaitsOverlay({ file, rows, range, width, list, stuck, show }: Props) {
  const { engine, view } = useSession();
  const place = view.sides[file].wait;
  const request = place && { file, threads: [place.thread], time_ms: place.time_ms };
  const wait = useAnswer(engine, "wait", request).answer;
  const active = view.criticalPath || !!wait;
  const scrolled = useScrolled(list, active);
  const rowOf = useMemo(() => rowsOfThreads(active ? rows : []), [rows, active]);

  // A newly selected wait comes into sight, and its waker too if there is room for both.
  const shown = useRef<unknown>();
  useLayoutEffect(() => {
    if (!wait || shown.current === wait) return;
    shown.current = wait;
    for (const thread of [wait.waker?.thread, wait.place.thread]) {
      const row = rowOf.get(thread ?? -1);
      if (row) show(row);
    }
  });

  if (!active || !list.current) return null;
  const yOf = (thread: number) => {
    const row = rowOf.get(thread);
    return row && heightOf(row, stuck ? scrolled : 0) - scrolled;
  };
  const layer = { file, range, width, yOf };
  return (
    <div class="waits-overlay" style={{ top: list.current.offsetTop, width }}>
      {view.criticalPath && <CriticalPath {...layer} />}
      {wait && <Arrow wait={wait} {...layer} />}
    </div>
  );
}
