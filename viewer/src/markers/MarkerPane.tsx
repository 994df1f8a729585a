// What the tabs of markers share: a count above, and a notice in place of nothing.

import type { ComponentChildren } from "preact";
import { scopeRemedies } from "../calls/remedies";
import { useSession } from "../state/session";
import { threadsLabel } from "../state/threads";
import { plural } from "../text/format";
import { printable } from "../text/names";
import { Notice } from "../ui/Notice";

interface Props {
  /** Undefined until there is an answer. */
  count: number | undefined;
  error: string | undefined;
  children: ComponentChildren;
}

export function MarkerPane({ count, error, children }: Props) {
  const session = useSession();
  const { view, profile, file, go } = session;
  const any = profile.threads.some((thread) => thread.markers > 0);
  const clear = view.markerSearch
    ? [{ label: "Clear the search", run: () => go({ markerSearch: "" }) }]
    : [];
  const remedies = any ? [...clear, ...scopeRemedies(session)] : [];
  return (
    <>
      <div class="crumb-bar">
        <div class="crumbs">
          <strong class="crumb-root clip">
            {printable(threadsLabel(profile, view.sides[file].threads))}
          </strong>
        </div>
        <div class="totals">
          {count !== undefined && <strong>{plural(count, "marker")}</strong>}
        </div>
      </div>
      <div class="pane">
        {children}
        {error !== undefined ? (
          <Notice kind="error" title="The markers cannot be shown" remedies={remedies}>
            {error}
          </Notice>
        ) : count === 0 ? (
          <Notice kind="empty" title="No markers" remedies={remedies}>
            {any
              ? "None is left by the threads, range and search that are chosen."
              : "This profile has none. A program adds its own with tokay_mark() and TOKAY_SPAN(), and a slow turn of an event loop is marked as Jank."}
          </Notice>
        ) : (
          count === undefined && <Notice kind="loading" title="Finding markers…" />
        )}
      </div>
    </>
  );
}
