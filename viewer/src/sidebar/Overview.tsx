// The sidebar while nothing is selected: where the cost of all that is shown lies.

import { useAnswer } from "../hooks/useAnswer";
import { useSettled } from "../hooks/useSettled";
import { without } from "../state/query";
import { useSession } from "../state/session";
import { Categories } from "./Categories";
import { Hottest } from "./Hottest";

const COUNT = 6;
const SETTLE_MS = 150;

export function Overview() {
  const { engine, calls } = useSession();
  const view = useSettled({ ...calls, query: without(calls.query, "invert") }, SETTLE_MS);
  const page = { sort: "self", first: 0, count: view?.before ? 2 * COUNT : COUNT } as const;
  const { answer: list } = useAnswer(engine, "functions", view && { ...view, ...page });
  const { answer: split } = useAnswer(engine, "categories", view?.before ? null : view);
  return (
    <>
      {list && <Hottest list={list} />}
      {split && <Categories costs={split.categories} unit={split.unit} />}
      <p class="hint">
        Select a function for its details. Right-click it to focus, merge or collapse.
      </p>
    </>
  );
}
