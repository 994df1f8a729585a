// The functions tab: every function once, beside the butterfly of the selected one.

import { useRef, useState } from "preact/hooks";
import { useAnswer } from "../hooks/useAnswer";
import type { Cost, Frame, Functions, View } from "../protocol";
import { openCode } from "../state/actions";
import { useSession } from "../state/session";
import type { ViewState } from "../state/view";
import { Grid, type Column } from "../ui/Grid";
import { Notice } from "../ui/Notice";
import { FIRST_PAGE } from "../ui/scrolling";
import { CallsPane } from "./CallsPane";
import { amountColumn, changeColumns, libraryColumn, shareColumn } from "./columns";
import { FrameName } from "./FrameName";
import { openFunctionMenu } from "./functionMenu";
import { Wing } from "./Wing";

type Row = Frame & Cost;
type Sort = ViewState["functionSort"];

function columnsOf(
  list: Functions,
  calls: View,
  active: Sort,
  sortBy: (sort: Sort) => void,
): Column<Row>[] {
  const sortable = (column: Column<Row>, sort: Sort): Column<Row> => {
    const order = sort === "name" ? "ascending" : "descending";
    return {
      ...column,
      sort: { active: sort === active && order, run: () => sortBy(sort) },
    };
  };
  const name = sortable(
    { title: "Function", kind: "function", cell: (row) => <FrameName frame={row} /> },
    "name",
  );
  if (list.before_total !== undefined) {
    const sorts: (Sort | null)[] = ["self", null, null, "total"];
    const changes = changeColumns(list, "self", calls).map((column, i) =>
      sorts[i] ? sortable(column, sorts[i]) : column,
    );
    return [...changes, name, libraryColumn];
  }
  const costs = (["self", "total"] as const).flatMap((measure) => [
    sortable(shareColumn(list, measure), measure),
    amountColumn(list, measure),
  ]);
  return [...costs, name, libraryColumn];
}

export function FunctionList() {
  const session = useSession();
  const { engine, calls, view, go, amend, attempt } = session;
  const { func, functionSort: sort } = view;
  const [page, setPage] = useState(FIRST_PAGE);
  const {
    answer: list,
    request,
    error,
    fresh,
  } = useAnswer(engine, "functions", { ...calls, ...page, sort, find: func ?? undefined });
  const follow = useRef("");
  if (fresh) follow.current = `${func} ${sort}`;

  return (
    <CallsPane totals={list} error={error} empty={list?.row_count === 0}>
      {list && (
        <div class="functions">
          <Grid<Row>
            label="Functions"
            role="grid"
            primary
            columns={columnsOf(list, request ?? calls, sort, (functionSort) =>
              go({ functionSort }),
            )}
            rowCount={list.row_count}
            rows={list.rows}
            first={request?.first ?? 0}
            onPage={setPage}
            isSelected={(row) => row.func === func}
            found={request?.find === func ? list.found : null}
            follow={follow.current}
            onSelect={(row) => amend({ func: row.func })}
            onOpen={(row) => openCode(session, row.func)}
            onMenu={(row, at) => attempt(openFunctionMenu(session, { func: row.func }, at))}
          />
          {!calls.before && (
            <div class="pane butterfly">
              {func === null ? (
                <Notice kind="empty" title="Callers and callees">
                  Select a function to see how it is reached, and what it calls.
                </Notice>
              ) : (
                (["callers", "callees"] as const).map((wing) => (
                  <Wing key={`${wing} ${func}`} wing={wing} func={func} />
                ))
              )}
            </div>
          )}
        </div>
      )}
    </CallsPane>
  );
}
