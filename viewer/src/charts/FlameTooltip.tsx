// The tooltip of a flame graph's box: its own cost, and its function's over all its boxes.

import { CostTable } from "../calls/CostTable";
import { useAnswer } from "../hooks/useAnswer";
import type { Cost, Frame, Totals } from "../protocol";
import { FunctionCosts } from "../sidebar/FunctionCosts";
import { useSession } from "../state/session";
import type { Point } from "../ui/placement";
import { Tooltip } from "../ui/Tooltip";
import { FrameTitle } from "./FrameTitle";

interface Props {
  at: Point;
  frame: Frame;
  cost: Cost;
  totals: Totals;
}

export function FlameTooltip({ at, frame, cost, totals }: Props) {
  const { engine, calls } = useSession();
  const { answer, fresh } = useAnswer(engine, "function", { ...calls, func: frame.func });
  return (
    <Tooltip at={at}>
      <FrameTitle frame={frame} />
      <section>
        <h3>This node</h3>
        <CostTable cost={cost} totals={totals} />
      </section>
      {answer && fresh && <FunctionCosts func={answer} totals={totals} />}
    </Tooltip>
  );
}
