// The sidebar while nothing is selected: where the cost of all that is shown lies.

import { useAnswer } from "../hooks/useAnswer";
import { useSettled } from "../hooks/useSettled";
import { without } from "../state/query";
import { useSession } from "../state/session";
import { canCompare } from "../state/view";
import { Categories } from "./Categories";
import { Findings } from "./Findings";
import { Hottest } from "./Hottest";
import { Notes } from "./Notes";

const COUNT = 6;
const FINDINGS = 2;
/** Comparing every function is too slow to follow a drag. */
const SETTLE_MS = 150;

export function Overview() {
  const session = useSession();
  const { engine, calls } = session;
  const findings = session.explained?.findings ?? [];
  // Findings are about the whole profile, so they give way once the view is of a part of it.
  const whole = !calls.before && without(calls.query, "invert", "state", "by").length === 0;
  const { tab } = session.view;
  const view = { ...calls, query: without(calls.query, "invert") };
  const own = useAnswer(engine, "overview", view.before ? null : { ...view, count: COUNT }).answer;
  const compared = useSettled(
    view.before ? ({ ...view, sort: "self", first: 0, count: 2 * COUNT } as const) : null,
    SETTLE_MS,
  );
  const changes = useAnswer(engine, "functions", view.before ? compared : null).answer;
  return (
    <>
      {whole && findings.length > 0 && (
        <section>
          <h3>Findings</h3>
          <Findings findings={findings.slice(0, FINDINGS)} />
          {findings.length > FINDINGS && (
            <button class="link" onClick={() => session.openDialog("findings")}>
              All {findings.length} findings
            </button>
          )}
        </section>
      )}
      <Notes />
      {changes && <Hottest rows={changes.rows} totals={changes} />}
      {own && <Hottest rows={own.hottest} totals={own} />}
      {own && <Categories costs={own.categories} unit={own} />}
      {canCompare(tab) && (
        <p class="hint">
          Select a function for its details. Right-click it to focus, merge or collapse.
        </p>
      )}
    </>
  );
}
