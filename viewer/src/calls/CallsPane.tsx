// What the tabs of stacks share: breadcrumbs and totals above, and a notice in place of nothing.

import type { ComponentChildren } from "preact";
import type { Totals } from "../protocol";
import { copyCommand } from "../state/actions";
import { useSession, type Session } from "../state/session";
import { printable } from "../text/names";
import { Icon } from "../ui/Icon";
import { Notice } from "../ui/Notice";
import { callsRemedies } from "./remedies";
import { TotalsLine } from "./TotalsLine";
import { TransformCrumbs } from "./TransformCrumbs";

interface Props {
  totals: Totals | undefined;
  error: string | undefined;
  empty: boolean;
  children: ComponentChildren;
}

function whyEmpty({ description }: Session, totals: Totals | undefined, filtered: boolean): string {
  if (filtered && totals?.why_empty) return `Nothing is left: ${printable(totals.why_empty)}.`;
  if (filtered) return "None is left by the threads, range, states and filters that are chosen.";
  if (description.live) return "None has been recorded yet.";
  return "This profile has none. Record a program that runs for longer, or raise --rate.";
}

export function CallsPane({ totals, error, empty, children }: Props) {
  const session = useSession();
  const remedies = callsRemedies(session, totals);
  return (
    <>
      <div class="crumb-bar">
        <TransformCrumbs />
        {totals && <TotalsLine totals={totals} />}
        <button
          class="button quiet"
          title="Copy the tokay command for what is shown (y)"
          onClick={() => session.attempt(copyCommand(session))}
        >
          <Icon name="terminal" />
          Copy as command
        </button>
      </div>
      <div class="pane">
        {children}
        {error !== undefined ? (
          <Notice kind="error" title="This view cannot be shown" remedies={remedies}>
            {error}
          </Notice>
        ) : empty ? (
          <Notice kind="empty" title="No samples" remedies={remedies}>
            {whyEmpty(session, totals, remedies.length > 0)}
          </Notice>
        ) : (
          !totals && <Notice kind="loading" title="Adding up samples…" />
        )}
      </div>
    </>
  );
}
