// Keeps a component supplied with the engine's answer to its latest request.

import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { Engine } from "../connect";
import type { AnswerOf, Endpoint, RequestOf } from "../protocol";
import { LatestOnly, type Outcome } from "./latest";

export interface Asked<E extends Endpoint> {
  /** The last answer. It stays while the next is on its way, so that nothing blinks. */
  answer: AnswerOf<E> | undefined;
  /** What `answer` answers. */
  request: RequestOf<E> | undefined;
  error: string | undefined;
  /** The answer or error belongs to the latest request. */
  fresh: boolean;
}

/** Asks whenever the request's content changes; null asks nothing, and forgets the answer. */
export function useAnswer<E extends Endpoint>(
  engine: Engine,
  endpoint: E,
  request: RequestOf<E> | null,
): Asked<E> {
  const [outcome, setOutcome] = useState<Outcome<AnswerOf<E>> | null>(null);
  const line = useMemo(
    () =>
      new LatestOnly((key) => engine.ask(endpoint, JSON.parse(key) as RequestOf<E>), setOutcome),
    [engine, endpoint],
  );
  const key = request && JSON.stringify(request);
  useLayoutEffect(() => {
    line.want(key);
    if (key === null) setOutcome(null);
  }, [line, key]);
  useLayoutEffect(() => () => line.want(null), [line]);

  const last = key === null ? null : outcome;
  const answered = useMemo(
    () => (last ? (JSON.parse(last.key) as RequestOf<E>) : undefined),
    [last],
  );
  return { answer: last?.value, request: answered, error: last?.error, fresh: last?.key === key };
}
