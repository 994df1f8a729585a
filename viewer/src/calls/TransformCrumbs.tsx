// The threads, then each transform. A click goes back to one; each can also be removed alone.

import { useSession } from "../state/session";
import { threadsLabel } from "../state/threads";
import { crumbOf } from "../state/transforms";
import type { Transform } from "../state/view";
import { printable } from "../text/names";
import { Icon } from "../ui/Icon";
import { Segmented } from "../ui/Segmented";

const FOCUSES = ["focus-callers", "focus"] as const;

export function TransformCrumbs() {
  const { view, profile, file, go, flameRoot } = useSession();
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
        class="crumb-root clip"
        title="Remove all transforms"
        aria-current={transforms.length === 0}
        onClick={() => set([])}
      >
        {printable(threadsLabel(profile, view.sides[file].threads))}
      </button>
      {transforms.map((transform, index) => {
        const { verb, name } = crumbOf(transform);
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
    </nav>
  );
}
