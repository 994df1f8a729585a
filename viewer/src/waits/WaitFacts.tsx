// What one wait was on, and who ended it.

import type { Profile, Wait } from "../protocol";
import { formatNumber } from "../text/format";
import { printable } from "../text/names";
import { partyOf, WITHOUT_WAKER } from "./words";

export function WaitFacts({ wait, profile }: { wait: Wait; profile: Profile }) {
  const { kind, object, count, outcome, waker } = wait;
  return (
    <dl class="facts">
      <dt>Waits on</dt>
      <dd>
        <span class="faint">{kind}</span> {printable(object)}
        {count > 1 && <span class="faint">, {formatNumber(count)} times in a row</span>}
      </dd>
      <dt>{waker && outcome === "unfinished" ? "Waits for" : "Ended by"}</dt>
      <dd>{waker ? partyOf(profile, waker) : WITHOUT_WAKER[outcome]}</dd>
    </dl>
  );
}
