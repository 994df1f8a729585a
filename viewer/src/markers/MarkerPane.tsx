// What the tabs of markers share: a count above, and a notice in place of nothing.

import type { ComponentChildren } from "preact";
import { TabSearch } from "../app/TabSearch";
import { offer, scopeRemedies } from "../calls/remedies";
import { TransformCrumbs } from "../calls/TransformCrumbs";
import { useSession } from "../state/session";
import { limitsMarkers } from "../state/transforms";
import { plural } from "../text/format";
import { printable } from "../text/names";
import { Icon } from "../ui/Icon";
import { Notice } from "../ui/Notice";

interface Props {
  /** Undefined until there is an answer. */
  count: number | undefined;
  /** By default, when the count is 0. */
  empty?: boolean;
  error: string | undefined;
  children: ComponentChildren;
}

export function MarkerPane({ count, empty = count === 0, error, children }: Props) {
  const session = useSession();
  const { view, profile, go } = session;
  const { markerSearch, markerName, transforms } = view;
  const any = profile.markers > 0;
  const remedies = [
    ...offer(markerSearch !== "", "Clear the search", () => go({ markerSearch: "" })),
    ...offer(markerName !== "", "Show every name", () => go({ markerName: "" })),
    ...offer(transforms.some(limitsMarkers), "Remove During and Outside", () =>
      go({ transforms: transforms.filter((transform) => !limitsMarkers(transform)) }),
    ),
    ...scopeRemedies(session),
  ];
  return (
    <>
      <div class="crumb-bar">
        <TransformCrumbs>
          {markerName && (
            <span class="crumb-step">
              <Icon name="chevron" />
              <span class="crumb">
                <span class="crumb-name">
                  Named <strong class="clip">{printable(markerName)}</strong>
                </span>
                <button
                  class="crumb-remove"
                  aria-label="Show markers of every name"
                  title="Show markers of every name"
                  onClick={() => go({ markerName: "" })}
                >
                  <Icon name="close" />
                </button>
              </span>
            </span>
          )}
        </TransformCrumbs>
        <div class="totals">
          {count !== undefined && <strong>{plural(count, "marker")}</strong>}
        </div>
        <TabSearch />
      </div>
      <div class="pane">
        {children}
        {error !== undefined ? (
          <Notice kind="error" title="The markers cannot be shown" remedies={remedies}>
            {error}
          </Notice>
        ) : empty ? (
          <Notice kind="empty" title="No markers" remedies={any ? remedies : []}>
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
