// The threads, then each transform. A click goes back to one; each can also be removed alone.

import type { ComponentChildren } from "preact";
import type { FileIndex } from "../protocol";
import { comparesFiles, profileOf } from "../state/query";
import { useSession, type Session } from "../state/session";
import { threadsLabel } from "../state/threads";
import { crumbOf, limitsMarkers } from "../state/transforms";
import { isMarkerTab, type Transform } from "../state/view";
import { printable } from "../text/names";
import { rangeLabel } from "../timeline/notes";
import { Icon } from "../ui/Icon";
import { Segmented } from "../ui/Segmented";

const FOCUSES = ["focus-callers", "focus"] as const;

/** The threads. The difference of two files names each side's threads and range, unless alike. */
function subjectOf({ view, description, calls, file }: Session): string {
  const threadsOf = (side: FileIndex) =>
    threadsLabel(profileOf(description, side), view.sides[side].threads);
  if (view.criticalPath && !comparesFiles(calls)) {
    if (view.sides[file].threads.length > 0) return `Critical path of ${threadsOf(file)}`;
    const marked = view.transforms.some(([option]) => option === "during");
    return marked ? "Critical path" : "Critical path of the main thread";
  }
  if (!comparesFiles(calls)) return threadsOf(file);
  const [before, after] = ([0, 1] as const).map((side) => {
    const { preview, zooms } = view.sides[side];
    const range = preview ?? zooms.at(-1);
    return range ? `${threadsOf(side)}, ${rangeLabel(range)}` : threadsOf(side);
  });
  return before === after ? `Before and After: ${after}` : `Before: ${before} → After: ${after}`;
}

/** The tabs of markers show only the transforms that markers heed, and then `children`. */
export function TransformCrumbs({ children }: { children?: ComponentChildren }) {
  const session = useSession();
  const { view, calls, go, flameRoot } = session;
  const heeded = (transform: Transform) => !isMarkerTab(view.tab) || limitsMarkers(transform);
  const subject = printable(subjectOf(session));
  const { transforms } = view;
  const set = (changed: readonly Transform[]) => {
    go({ transforms: changed });
    flameRoot.set(null);
  };
  const replace = (index: number, ...others: Transform[]) =>
    set(transforms.flatMap((transform, i) => (i === index ? others : [transform])));

  return (
    <nav class="crumbs" aria-label="Transforms">
      <button
        class="crumb-root"
        title="Remove all transforms"
        aria-current={!transforms.some(heeded)}
        onClick={() => set(transforms.filter((transform) => !heeded(transform)))}
      >
        {subject}
      </button>
      {transforms.map((transform, index) => {
        if (!heeded(transform)) return null;
        const { verb, name: own } = crumbOf(transform);
        const compared = calls.before_file !== undefined && transform[1] === view.slow;
        const name = compared ? `${view.fast} → ${own}` : own;
        const text = printable(`${verb} ${name}`.trim());
        const focus = FOCUSES.find((option) => option === transform[0]);
        return (
          <span key={index} class="crumb-step">
            <Icon name="chevron" />
            <span class="crumb">
              <button
                class="crumb-name"
                title={text}
                onClick={() => set(transforms.slice(0, index + 1))}
              >
                {verb} {name && <strong class="clip">{printable(name)}</strong>}
              </button>
              {focus && (
                <Segmented
                  label={`Direction of ${text}`}
                  choices={FOCUSES}
                  names={{ focus: "Callees", "focus-callers": "Callers" }}
                  value={focus}
                  onChange={(option) => replace(index, [option, transform[1]])}
                />
              )}
              <button
                class="crumb-remove"
                aria-label={`Remove: ${text}`}
                title="Remove this transform"
                onClick={() => replace(index)}
              >
                <Icon name="close" />
              </button>
            </span>
          </span>
        );
      })}
      {children}
    </nav>
  );
}
