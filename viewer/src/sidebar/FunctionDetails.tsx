// The sidebar for a function of the list.

import { useTotals } from "../calls/useTotals";
import { useAnswer } from "../hooks/useAnswer";
import type { FuncId } from "../protocol";
import { useSession } from "../state/session";
import { FunctionCosts } from "./FunctionCosts";
import { FunctionHead } from "./FunctionHead";

export function FunctionDetails({ func }: { func: FuncId }) {
  const { engine, calls } = useSession();
  const { answer } = useAnswer(engine, "function", { ...calls, func });
  const totals = useTotals();
  if (!answer) return null;
  return (
    <>
      <FunctionHead func={answer} />
      {totals && <FunctionCosts func={answer} totals={totals} />}
    </>
  );
}
