// One row of the timeline: its label, and its graph.

import type { ComponentChildren } from "preact";
import type { Profile } from "../protocol";
import { formatDuration, formatNumber, plural } from "../text/format";
import { printable } from "../text/names";
import { Icon } from "../ui/Icon";
import { formatReading } from "./counter";
import type { Row } from "./rows";
import type { Graph } from "./useGraphs";

interface Props {
  id: string;
  profile: Profile;
  row: Row;
  graph: Graph | undefined;
  /** In the range. */
  runningMs: number | undefined;
  /** How many of its threads are selected. */
  selected: number;
  /** The keyboard is on it. */
  current: boolean;
  onChoose: (event: MouseEvent) => void;
  onToggle: (key: string) => void;
  onPin: () => void;
  onMenu: (event: MouseEvent) => void;
  children: ComponentChildren;
}

/** A counter's peak, or the time that threads ran. */
function figureOf({ profile, row, graph, runningMs }: Props): string {
  const counter = profile.counters[row.index];
  if (graph?.counter && counter) return formatReading(counter, graph.counter.max);
  return runningMs ? formatDuration(runningMs) : "";
}

export function TrackRow(props: Props) {
  const { id, row, selected, current, children, ...on } = props;
  const whole = selected > 0 && selected === row.threads.length;
  const partly = selected > 0 && !whole && row.open === false;
  const pinned = row.pinned && row.level === 1;
  const marks = `${current ? " current" : ""}${partly ? " partly-selected" : ""}`;
  const toggle = (key: string) => (event: MouseEvent) => {
    event.stopPropagation();
    on.onToggle(key);
  };
  const name = printable(row.name);
  const earlier =
    row.kind === "thread" ? (props.profile.threads[row.index]?.earlier_names ?? []) : [];
  const heading = row.kind === "process";
  const command = row.command && <span class="track-command clip">{printable(row.command)}</span>;
  return (
    <div
      id={id}
      class={`track track-${row.kind} level-${row.level}${marks}`}
      data-key={row.key}
      role="treeitem"
      aria-level={row.level}
      aria-expanded={row.open ?? undefined}
      aria-selected={row.kind === "counter" ? undefined : whole}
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
        <span
          class="track-detail clip"
          title={earlier[0] && printable(`Earlier named ${earlier.join(", ")}`)}
        >
          {partly && row.kind === "pool" && `${formatNumber(selected)} of `}
          {row.detail}
          {row.failure && <span class="track-failure"> {row.failure}</span>}
        </span>
        {!heading && (
          <span
            class={pinned ? "track-pin pinned" : "track-pin"}
            title={pinned ? "Unpin" : "Pin to the top"}
            onClick={(event) => {
              event.stopPropagation();
              on.onPin();
            }}
          >
            <Icon name="pin" />
          </span>
        )}
        {heading && command}
        <span
          class="track-figure"
          title={row.kind === "counter" ? "Peak in sight" : "Time running, in the range"}
        >
          {figureOf(props)}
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
