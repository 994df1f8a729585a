// A function's source or machine code, with the cost of each line.

import { useState } from "preact/hooks";
import { amountColumn, shareColumn } from "../calls/columns";
import { onTransformKey } from "../calls/transformKeys";
import { useAnswer } from "../hooks/useAnswer";
import type { AssemblyRow, FuncId, SourceRow } from "../protocol";
import { without } from "../state/query";
import { useSession } from "../state/session";
import { LISTINGS } from "../state/view";
import { baseName } from "../text/format";
import { printable, printableLines } from "../text/names";
import { focusPrimary } from "../ui/focus";
import { Grid, type Column } from "../ui/Grid";
import { Icon } from "../ui/Icon";
import { IconButton } from "../ui/IconButton";
import { Notice } from "../ui/Notice";
import { FIRST_PAGE } from "../ui/scrolling";
import { Segmented } from "../ui/Segmented";
import { tokensOf } from "./tokens";

type Row = SourceRow | AssemblyRow;

function placeOf(row: Row): string {
  return "address" in row ? row.address : row.line > 0 ? String(row.line) : "";
}

const lineColumn: Column<Row> = {
  title: "Line",
  kind: "number line",
  cell: (row) => row.line || "",
};
const addressColumn: Column<Row> = { title: "Address", kind: "number address", cell: placeOf };

const codeColumn: Column<Row> = {
  title: "Code",
  kind: "code",
  cell(row) {
    if (placeOf(row) === "")
      return <span class="faint">Cost with no known {"address" in row ? "address" : "line"}</span>;
    const line = row.text.split("\t").map(printable).join("\t");
    return (
      <code class="clip">
        {tokensOf(line).map(({ kind, text }, index) => (
          <span key={index} class={`token-${kind}`}>
            {text}
          </span>
        ))}
        {"file" in row && row.file && (
          <span class="faint">{`  ${printable(baseName(row.file))}`}</span>
        )}
      </code>
    );
  },
};

export function Listing({ func, height }: { func: FuncId; height: number }) {
  const session = useSession();
  const { engine, scope, view, go } = session;
  const [page, setPage] = useState(FIRST_PAGE);
  const [chosen, choose] = useState<number | null>(null);
  const own = { ...scope, query: without(scope.query, "invert"), func };
  const name = useAnswer(engine, "function", own).answer?.name ?? "";
  const { answer: listing, request, error } = useAnswer(engine, view.listing, { ...own, ...page });
  const current = chosen ?? listing?.hottest ?? 0;
  const close = () => {
    go({ listed: null });
    focusPrimary();
  };

  return (
    <section
      class="listing"
      aria-label="Code"
      style={{ height }}
      // The listed function's id is that of one file, also while the tabs show a difference.
      onKeyDown={(event) => onTransformKey({ ...session, calls: scope }, event, { func })}
    >
      <div class="listing-head">
        <Segmented
          label="Kind of code"
          choices={LISTINGS}
          value={view.listing}
          onChange={(kind) => go({ listing: kind })}
        />
        <strong class="clip">{printable(name)}</strong>
        <span class="faint clip">{printable(listing?.path ?? "")}</span>
        <IconButton icon="close" label="Close the code" shortcut="Esc" onClick={close} />
      </div>
      {listing?.problem && (
        <p class="warning" role="status">
          <Icon name="warning" />
          <span class="lines">{printableLines(listing.problem)}</span>
        </p>
      )}
      <div class="pane">
        {listing && listing.row_count > 0 && (
          <Grid<Row>
            label={`Cost by line of ${view.listing}`}
            role="grid"
            columns={[
              shareColumn(listing, "total"),
              amountColumn(listing, "total"),
              amountColumn(listing, "self"),
              lineColumn,
              ...(view.listing === "assembly" ? [addressColumn] : []),
              codeColumn,
            ]}
            rowCount={listing.row_count}
            rows={listing.rows}
            first={request?.first ?? 0}
            onPage={setPage}
            isSelected={(_, index) => index === current}
            found={current}
            follow="once"
            centred
            attributes={(row) => ({ "data-hot": row.total > 0 || undefined })}
            onSelect={(_, index) => choose(index)}
          />
        )}
        {error !== undefined ? (
          <Notice kind="error" title="The code cannot be shown">
            {error}
          </Notice>
        ) : (
          !listing && <Notice kind="loading" title="Reading the code…" />
        )}
      </div>
    </section>
  );
}
