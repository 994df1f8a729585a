// Who waited on one object, and who ended the waits, each with its heaviest stack.

import type { WaitObject, WaitOutcome, WaitParty } from "../protocol";
import { useSession } from "../state/session";
import { formatDuration, plural } from "../text/format";
import { printable } from "../text/names";
import { StackList } from "../ui/StackList";
import { showStacks, showWait } from "./waitActions";
import { partyOf, WITHOUT_WAKER } from "./words";

/** A smaller part of the time is rounding. */
const LEAST_SHARE = 0.001;

function Part({ name, ms, whole }: { name: string; ms: number; whole: number }) {
  const style = { "--part": `${(100 * ms) / whole}%`, "--color": "var(--blocked)" };
  return (
    <span class="part" style={style}>
      <span class="clip" title={name}>
        {name}
      </span>
      <span>{formatDuration(ms)}</span>
    </span>
  );
}

function Parties(props: { parties: readonly WaitParty[]; count: number; whole: number }) {
  const { profile } = useSession();
  const { parties, count, whole } = props;
  return (
    <>
      {parties.map((party, index) => {
        const part = <Part name={partyOf(profile, party)} ms={party.total_ms} whole={whole} />;
        return party.stack.depth === 0 ? (
          <div key={index}>{part}</div>
        ) : (
          <details key={index} open={index === 0}>
            <summary>{part}</summary>
            <StackList stack={party.stack} categories={profile.categories} most={6} />
          </details>
        );
      })}
      {count > parties.length && <p class="faint">and {plural(count - parties.length, "other")}</p>}
    </>
  );
}

export function ObjectDetails({ object }: { object: WaitObject }) {
  const session = useSession();
  const { func, name, kind, total_ms: whole, longest, without_waker_ms } = object;
  const unended = Object.entries(without_waker_ms).filter(([, ms]) => ms >= LEAST_SHARE * whole);
  return (
    <section class="wait-object" aria-label="Waiters and wakers" key={func}>
      <header>
        <strong class="clip" title={printable(name)}>
          {printable(name)}
        </strong>
        <span class="faint">{kind}</span>
      </header>
      <div class="wait-buttons">
        {longest && (
          <button class="button" onClick={() => session.attempt(showWait(session, longest))}>
            Show the longest wait
          </button>
        )}
        <button class="button" onClick={() => showStacks(session, func)}>
          Call tree of the waiters
        </button>
      </div>
      <h3>Ended by</h3>
      <div class="parts">
        <Parties parties={object.wakers} count={object.waker_count} whole={whole} />
        {unended.map(([outcome, ms]) => (
          <Part key={outcome} name={WITHOUT_WAKER[outcome as WaitOutcome]} ms={ms} whole={whole} />
        ))}
      </div>
      <h3>Waiters</h3>
      <div class="parts">
        <Parties parties={object.waiters} count={object.waiter_count} whole={whole} />
      </div>
    </section>
  );
}
