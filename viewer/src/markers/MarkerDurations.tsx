// The marker durations tab: percentiles for each name, beside the histogram of the selected one.

import { useState } from "preact/hooks";
import { useAnswer } from "../hooks/useAnswer";
import type { MarkerStats, Profile } from "../protocol";
import { markerFilter, replacingTail, scopeOf } from "../state/query";
import { useSession } from "../state/session";
import { formatDuration, formatNumber } from "../text/format";
import { printable } from "../text/names";
import { Grid, type Column } from "../ui/Grid";
import { FIRST_PAGE } from "../ui/scrolling";
import { Swatch } from "../ui/Swatch";
import { Histogram } from "./Histogram";
import { markerColor } from "./markerColor";
import { MarkerPane } from "./MarkerPane";

function columnsOf(profile: Profile): Column<MarkerStats>[] {
  const time = (title: string, field: keyof MarkerStats & `${string}_ms`, kind = "number") => ({
    title,
    kind,
    cell(row: MarkerStats) {
      const ms = row[field];
      return ms === null ? <span class="nothing">–</span> : formatDuration(ms);
    },
  });
  return [
    {
      title: "Name",
      kind: "function",
      cell: (row) => (
        <>
          <Swatch color={markerColor(profile, row)} />
          <span class="name clip" title={printable(row.name)}>
            {printable(row.name)}
          </span>
        </>
      ),
    },
    { title: "Count", kind: "number count", cell: (row) => formatNumber(row.count) },
    time("Total", "total_ms"),
    time("Median", "median_ms"),
    time("p90", "p90_ms", "number optional"),
    time("p99", "p99_ms"),
    time("Longest", "max_ms", "number optional"),
  ];
}

export function MarkerDurations() {
  const { engine, description, view, profile, go, amend } = useSession();
  const [page, setPage] = useState(FIRST_PAGE);
  // The slow tail is left out of the query, so that the histogram stays whole while it is selected.
  const scope = { ...scopeOf(replacingTail(view, null), description), ...markerFilter(view) };
  const { answer: list, request, error } = useAnswer(engine, "marker_stats", { ...scope, ...page });
  const name = view.markerName || view.histogram || undefined;
  const one = { ...scope, first: 0, count: 1 };
  const named = useAnswer(engine, "marker_stats", { ...one, name }).answer;
  // Where the query leaves none of that name, the name with the largest total stands in.
  const largest = useAnswer(engine, "marker_stats", named?.row_count === 0 ? one : null).answer;
  const shown = (largest ?? named)?.rows[0];

  return (
    <MarkerPane count={list?.marker_count} error={error}>
      {list && (
        <div class="durations">
          <Grid<MarkerStats>
            label="Marker names"
            role="grid"
            primary
            columns={columnsOf(profile)}
            rowCount={list.row_count}
            rows={list.rows}
            first={request?.first ?? 0}
            onPage={setPage}
            isSelected={(row) => row.name === shown?.name}
            found={null}
            follow={shown?.name ?? ""}
            onSelect={(row) => amend({ histogram: row.name })}
            onOpen={(row) => go({ tab: "table", markerName: row.name, markerSort: "duration" })}
          />
          {shown && <Histogram stats={shown} />}
        </div>
      )}
    </MarkerPane>
  );
}
