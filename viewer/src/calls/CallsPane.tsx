// What the tabs of stacks share: breadcrumbs and totals above, and a notice in place of nothing.

import type { ComponentChildren } from "preact";
import type { Totals } from "../protocol";
import { copyCommand } from "../state/actions";
import { useSession } from "../state/session";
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
            {remedies.length > 0
              ? "None is left by the threads, range, states and filters that are chosen."
              : session.description.live
                ? "None has been recorded yet."
                : "This profile has none. Record a program that runs for longer, or raise --rate."}
          </Notice>
        ) : (
          !totals && <Notice kind="loading" title="Adding up samples…" />
        )}
      </div>
    </>
  );
}
