// One row of the timeline: its label, and its graph.

import type { ComponentChildren } from "preact";
import type { Profile } from "../protocol";
import { formatDuration, plural } from "../text/format";
import { printable } from "../text/names";
import { Icon } from "../ui/Icon";
import { formatReading } from "./counter";
import { hasActivity, type Row } from "./rows";
import type { Graph } from "./useGraphs";

interface Props {
  id: string;
  profile: Profile;
  row: Row;
  graph: Graph | undefined;
  selected: boolean;
  /** The keyboard is on it. */
  current: boolean;
  onChoose: (event: MouseEvent) => void;
  onToggle: (key: string) => void;
  onMenu: (event: MouseEvent) => void;
  children: ComponentChildren;
}

/** A counter's peak, or the CPU time of threads. */
function figureOf(profile: Profile, row: Row, graph: Graph | undefined): string {
  const counter = profile.counters[row.index];
  if (graph?.counter && counter) return formatReading(counter, graph.counter.max);
  if (!hasActivity(row)) return "";
  const running = row.threads.reduce(
    (sum, i) => sum + (profile.threads[i]?.state_ms.running ?? 0),
    0,
  );
  return running > 0 ? formatDuration(running) : "";
}

export function TrackRow({ id, profile, row, graph, selected, current, children, ...on }: Props) {
  const toggle = (key: string) => (event: MouseEvent) => {
    event.stopPropagation();
    on.onToggle(key);
  };
  const name = printable(row.name);
  const heading = row.kind === "process";
  const command = row.command && <span class="track-command clip">{printable(row.command)}</span>;
  return (
    <div
      id={id}
      class={`track track-${row.kind} level-${row.level}${current ? " current" : ""}`}
      role="treeitem"
      aria-level={row.level}
      aria-expanded={row.open ?? undefined}
      aria-selected={row.kind === "counter" ? undefined : selected}
      style={{ top: row.top, height: row.height }}
      onContextMenu={on.onMenu}
    >
      <div class="track-label" onClick={on.onChoose}>
        <span class="twisty" onClick={row.open === null ? undefined : toggle(row.key)}>
          {row.open !== null && <Icon name="chevron" />}
        </span>
        <span class="track-name clip" title={name}>
          {name}
        </span>
        <span class="track-detail">{row.detail}</span>
        {heading && command}
        <span
          class="track-figure"
          title={row.kind === "counter" ? "Peak in sight" : "Time running"}
        >
          {figureOf(profile, row, graph)}
        </span>
        {heading && row.counters && (
          <span class="track-counters" onClick={toggle(row.counters.key)}>
            {row.counters.open ? "Hide" : "Show"} {plural(row.counters.count, "counter")}
          </span>
        )}
      </div>
      {children}
      {!heading && command}
    </div>
  );
}
