// A call tree as a treegrid: the whole tree, or one wing of a butterfly.

import { useRef } from "preact/hooks";
import { ROOT, type NodeId, type Tree, type TreeRow } from "../protocol";
import { openCode } from "../state/actions";
import { without } from "../state/query";
import { useSession } from "../state/session";
import { formatNumber } from "../text/format";
import { Grid, type Column } from "../ui/Grid";
import { Icon } from "../ui/Icon";
import type { Point } from "../ui/placement";
import { amountColumn, changeColumns, libraryColumn, shareColumn } from "./columns";
import { FrameName } from "./FrameName";
import { indentFor, indentOf } from "./indent";
import type { TreeSource } from "./useTree";

interface Props {
  label: string;
  /** A wing has fewer columns. */
  wing?: boolean;
  tree: Tree;
  source: TreeSource;
  selected: NodeId | null;
  onSelect: (node: NodeId) => void;
  onMenu: (row: TreeRow, at: Point) => void;
}

/** About what the other columns and a name need. */
const RESERVED = { tree: 680, wing: 400 };

export function TreeGrid({ label, wing, tree, source, selected, onSelect, onMenu }: Props) {
  const session = useSession();
  const { step } = source;
  const { request, fresh } = source.asked;

  const toggle = (row: TreeRow, event: MouseEvent) => {
    if (row.open !== null) step(row.open ? "close" : event.altKey ? "open-all" : "open", row.node);
  };
  const nameColumn: Column<TreeRow> = {
    title: wing ? label : "Function",
    kind: "function",
    cell(row, { rows, width }) {
      const indent = indentFor(
        rows.map(({ depth }) => depth),
        width - RESERVED[wing ? "wing" : "tree"],
      );
      return (
        <>
          {indent.base > 0 && (
            <span class="depth" title="Depth">
              {formatNumber(row.depth)}
            </span>
          )}
          <span
            class="twisty"
            style={{ marginLeft: indentOf(indent, row.depth) }}
            onClick={(event) => toggle(row, event)}
            onDblClick={(event) => event.stopPropagation()}
          >
            {row.open !== null && <Icon name="chevron" />}
          </span>
          <FrameName frame={row} />
        </>
      );
    },
  };
  const costs = request?.before
    ? changeColumns(tree, "total", request)
    : [
        shareColumn(tree, "total"),
        amountColumn(tree, "total"),
        ...(request?.wing === "callers" ? [] : [amountColumn(tree, "self")]),
      ];

  const onKey = (event: KeyboardEvent, row: TreeRow) => {
    if (event.key === "*") {
      step("open-all", row.node);
    } else if (event.key === "ArrowLeft") {
      if (row.open) step("close", row.node);
      else if (row.parent !== ROOT) onSelect(row.parent);
    } else if (event.key === "ArrowRight") {
      const child = tree.rows[tree.rows.indexOf(row) + 1];
      if (row.open === false) step("open", row.node);
      else if (row.open && child) onSelect(child.node);
    } else {
      return false;
    }
    return true;
  };

  // Another range, as in a drag, leaves the rows where they are.
  const follow = useRef("");
  // A new search shows its match, until another row is selected.
  const search = request?.query.find(([option]) => option === "search")?.[1] ?? "";
  const searched = useRef({ search, selected, fresh: false });
  if (searched.current.search !== search) searched.current = { search, selected, fresh: true };
  else if (searched.current.selected !== selected) searched.current.fresh = false;
  if (fresh && request) {
    follow.current = JSON.stringify([
      without(request.query, "range"),
      request.func,
      request.find,
      tree.found !== null,
    ]);
  }

  return (
    <Grid<TreeRow>
      label={label}
      role="treegrid"
      primary={!wing}
      columns={wing ? [...costs, nameColumn] : [...costs, nameColumn, libraryColumn]}
      rowCount={tree.row_count}
      rows={tree.rows}
      first={request?.first ?? 0}
      onPage={source.setPage}
      isSelected={(row) => row.node === selected}
      found={request?.find === selected ? tree.found : null}
      follow={follow.current}
      home={tree.match ?? 0}
      homeFirst={searched.current.fresh && tree.match !== null}
      attributes={(row) => ({
        "aria-level": row.depth + 1,
        "aria-expanded": row.open ?? undefined,
        "aria-posinset": row.position,
        "aria-setsize": row.siblings,
      })}
      onSelect={(row) => onSelect(row.node)}
      onOpen={(row) => openCode(session, row.func)}
      onMenu={onMenu}
      onKey={onKey}
    />
  );
}
