// Half of a butterfly: the callers or the callees of one function.

import { useState } from "preact/hooks";
import type { FuncId, NodeId, Step } from "../protocol";
import { useSession } from "../state/session";
import { capitalized } from "../text/format";
import { Notice } from "../ui/Notice";
import { openFunctionMenu } from "./functionMenu";
import { onTransformKey } from "./transformKeys";
import { TreeGrid } from "./TreeGrid";
import { useTree } from "./useTree";

export function Wing({ wing, func }: { wing: "callers" | "callees"; func: FuncId }) {
  const session = useSession();
  const [steps, setSteps] = useState<readonly Step[]>([]);
  const [selected, select] = useState<NodeId | null>(null);
  const view = { ...session.scope, wing, func };
  const source = useTree(session.engine, view, 2, { steps, setSteps }, selected);
  const { answer: tree, error } = source.asked;
  return (
    <div
      class="pane wing"
      onKeyDown={(event) =>
        onTransformKey(
          session,
          event,
          selected === null ? { func } : { wing: view, node: selected },
        )
      }
    >
      {tree && (
        <TreeGrid
          wing
          label={capitalized(wing)}
          tree={tree}
          source={source}
          selected={selected}
          onSelect={select}
          onMenu={(row, at) => session.attempt(openFunctionMenu(session, { func: row.func }, at))}
        />
      )}
      {(error !== undefined || tree?.row_count === 0) && (
        <Notice kind="empty" title={`No ${wing}`}>
          {error ?? "The selected function is in none of the samples shown."}
        </Notice>
      )}
    </div>
  );
}
