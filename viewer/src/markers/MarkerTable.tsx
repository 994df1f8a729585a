// The marker table tab.

import { useRef, useState } from "preact/hooks";
import { useAnswer } from "../hooks/useAnswer";
import type { Marker } from "../protocol";
import { markerFilter } from "../state/query";
import { useSession, type Session } from "../state/session";
import { processName, threadName, type Named } from "../state/threads";
import type { ViewState } from "../state/view";
import { formatDuration, formatTime } from "../text/format";
import { printable } from "../text/names";
import { Grid, type Column } from "../ui/Grid";
import { FIRST_PAGE } from "../ui/scrolling";
import { Swatch } from "../ui/Swatch";
import { goToMarker } from "./markerActions";
import { markerColor } from "./markerColor";
import { openMarkerMenu } from "./markerMenu";
import { MarkerPane } from "./MarkerPane";

function columnsOf({ view, go, profile }: Session): Column<Marker>[] {
  const sort = (markerSort: ViewState["markerSort"]): Column<Marker>["sort"] => ({
    active:
      markerSort === view.markerSort && (markerSort === "duration" ? "descending" : "ascending"),
    run: () => go({ markerSort }),
  });
  const clipped = (text = "") => <span class="clip">{printable(text)}</span>;
  const named = ({ name, id }: Named) => (
    <>
      <span class="clip" title={printable(name)}>
        {printable(name)}
      </span>
      <span class="faint">{id}</span>
    </>
  );
  return [
    {
      title: "Start",
      kind: "number wide start",
      sort: sort("start"),
      cell: (row) => formatTime(row.start_ms, 0.1),
    },
    {
      title: "Duration",
      kind: "number wide duration",
      sort: sort("duration"),
      cell: ({ start_ms, end_ms }) =>
        end_ms === null ? <span class="nothing">–</span> : formatDuration(end_ms - start_ms),
    },
    {
      title: "Name",
      kind: "marker-name",
      sort: sort("name"),
      cell: (row) => (
        <>
          <Swatch
            color={markerColor(profile, row)}
            title={profile.categories[row.category]?.name}
          />
          <span class="name clip">{printable(row.name)}</span>
        </>
      ),
    },
    { title: "Details", kind: "details", cell: (row) => clipped(row.text) },
    { title: "Thread", kind: "owner", cell: (row) => named(threadName(profile, row.thread)) },
    { title: "Process", kind: "owner", cell: (row) => named(processName(profile, row.thread)) },
  ];
}

export function MarkerTable() {
  const session = useSession();
  const { engine, scope, view, file, amend, attempt } = session;
  const { marker, markerSort: sort } = view;
  const filter = markerFilter(view);
  const [page, setPage] = useState(FIRST_PAGE);
  const wanted = { ...scope, ...page, ...filter, sort, find: marker ?? undefined };
  const { answer: table, request, error, fresh } = useAnswer(engine, "marker_table", wanted);
  const follow = useRef("");
  if (fresh) follow.current = JSON.stringify([marker, sort, filter, table?.found]);

  return (
    <MarkerPane count={table?.row_count} error={error}>
      {table && (
        <Grid<Marker>
          label="Markers"
          role="grid"
          primary
          columns={columnsOf(session)}
          rowCount={table.row_count}
          rows={table.rows}
          first={request?.first ?? 0}
          onPage={setPage}
          isSelected={(row) => row.marker === marker}
          found={request?.find === marker ? table.found : null}
          follow={follow.current}
          onSelect={(row) => amend({ marker: row.marker })}
          onOpen={(row) => attempt(goToMarker(session, file, row))}
          onMenu={(row, at) => attempt(openMarkerMenu(session, row.marker, at))}
        />
      )}
    </MarkerPane>
  );
}
