// The Waits tab: what threads waited on, the most time first, beside who waited and who ended it.

import { useState } from "preact/hooks";
import { CallsPane } from "../calls/CallsPane";
import { useAnswer } from "../hooks/useAnswer";
import type { Deadlock, Profile, WaitObject, WaitOutcome } from "../protocol";
import { waitsScope } from "../state/query";
import { useSession } from "../state/session";
import { formatDuration, formatNumber, formatTime } from "../text/format";
import { printable } from "../text/names";
import { Grid, type Column } from "../ui/Grid";
import { Icon } from "../ui/Icon";
import { FIRST_PAGE } from "../ui/scrolling";
import { Swatch } from "../ui/Swatch";
import { ObjectDetails } from "./ObjectDetails";
import { showWait } from "./waitActions";
import { partyOf, WITHOUT_WAKER } from "./words";

const NOTHING = <span class="nothing">–</span>;
const POLLED_HINT = "A + marks a count of the waits that polling saw; there may have been more";

/** Whoever or whatever ended most of the time. */
function endedBy(profile: Profile, { wakers: [waker], without_waker_ms }: WaitObject) {
  const [outcome, ms] = Object.entries(without_waker_ms).reduce((a, b) => (b[1] > a[1] ? b : a));
  if (!waker || ms > waker.total_ms)
    return <span class="faint">{WITHOUT_WAKER[outcome as WaitOutcome]}</span>;
  return <span class="clip">{partyOf(profile, waker)}</span>;
}

function columnsOf(profile: Profile): Column<WaitObject>[] {
  const length = (title: string, field: "median_ms" | "p99_ms") => ({
    title,
    kind: "number",
    cell: (row: WaitObject) => (row.count > 0 ? formatDuration(row[field]) : NOTHING),
  });
  return [
    { title: "Total", kind: "number", cell: (row) => formatDuration(row.total_ms) },
    {
      title: "Waits",
      kind: "number",
      hint: POLLED_HINT,
      cell: ({ count, polled }) =>
        count > 0 ? formatNumber(count) + (polled ? "+" : "") : NOTHING,
    },
    length("Median", "median_ms"),
    length("p99", "p99_ms"),
    {
      title: "Object",
      kind: "function",
      hint: "Those on which threads were mostly idle come last",
      cell: (row) => (
        <>
          <Swatch color={row.idle ? "idle" : "blocked"} />
          <span class="name clip" title={printable(row.name)}>
            {printable(row.name)}
          </span>
          <span class="library">{row.idle ? `${row.kind}, idle` : row.kind}</span>
        </>
      ),
    },
    { title: "Mostly ended by", kind: "waker", cell: (row) => endedBy(profile, row) },
  ];
}

function DeadlockNote({ deadlock: { start_ms, cycle } }: { deadlock: Deadlock }) {
  const steps = cycle.map(({ thread, object }) => `${thread} waits on ${object}`);
  return (
    <p class="deadlock">
      <Icon name="warning" />
      <span>
        <strong>Deadlock from {formatTime(start_ms, 1)}:</strong> {printable(steps.join(", "))}.
      </span>
    </p>
  );
}

export function WaitsTab() {
  const session = useSession();
  const { engine, description, view, profile, amend, attempt } = session;
  const [page, setPage] = useState(FIRST_PAGE);
  const find = view.object ?? undefined;
  const asked = useAnswer(engine, "waits", { ...waitsScope(view, description), ...page, find });
  const { answer: list, request, error } = asked;
  return (
    <CallsPane totals={list} error={error} empty={list?.row_count === 0}>
      {profile.deadlocks.slice(0, 3).map((deadlock, index) => (
        <DeadlockNote key={index} deadlock={deadlock} />
      ))}
      {list?.detail && (
        <div class="waits">
          <Grid<WaitObject>
            label="Waits"
            role="grid"
            primary
            columns={columnsOf(profile)}
            rowCount={list.row_count}
            rows={list.rows}
            first={request?.first ?? 0}
            onPage={setPage}
            isSelected={(row) => row.func === (asked.fresh ? list.detail?.func : view.object)}
            found={list.found}
            follow={String(list.detail.func)}
            onSelect={(row) => amend({ object: row.func })}
            onOpen={({ longest }) => longest && attempt(showWait(session, longest))}
          />
          <ObjectDetails object={list.detail} />
        </div>
      )}
    </CallsPane>
  );
}
