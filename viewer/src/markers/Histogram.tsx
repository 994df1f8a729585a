// The durations of the markers of one name. A click on a bar selects it and all slower ones.

import { useRef, useState } from "preact/hooks";
import { useSize } from "../hooks/useSize";
import type { Bucket, MarkerStats } from "../protocol";
import { hasTail, replacingTail } from "../state/query";
import { useSession } from "../state/session";
import { STATES, type ViewState } from "../state/view";
import { formatDuration, formatNumber, formatRoundDuration, plural } from "../text/format";
import { printable } from "../text/names";
import { bucketIndexOf, placeOf } from "./buckets";

/** The room, in pixels, that a time on the axis and a count over a bar need. */
const TIME_WIDTH = 56;
const COUNT_WIDTH = 22;

function selecting(view: ViewState, { slow, fast }: Bucket): Partial<ViewState> {
  const { transforms } = replacingTail(view, null);
  return { transforms: [...transforms, ["during", slow]], slow, fast, againstFast: false };
}

export function Histogram({ stats }: { stats: MarkerStats }) {
  const { view, go } = useSession();
  const { buckets, intervals, name } = stats;
  const plot = useRef<HTMLDivElement>(null);
  const barWidth = useSize(plot).width / buckets.length;
  const [hovered, setHovered] = useState(-1);

  const selected = hasTail(view) ? buckets.findIndex(({ slow }) => slow === view.slow) : -1;
  // Until a tail is selected, the buttons take the one that starts at the 90th percentile's bar.
  const start = selected >= 0 ? selected : Math.max(bucketIndexOf(buckets, stats.p90_ms ?? 0), 1);
  const tail = buckets[start];
  const described = buckets[hovered] ?? tail;
  const most = Math.max(...buckets.map(({ count }) => count));
  const labelEvery = Math.ceil(TIME_WIDTH / barWidth);
  const percentiles = { median: stats.median_ms, p90: stats.p90_ms, p99: stats.p99_ms };
  const tailText = ({ count_from, from_ms }: Bucket) =>
    `${formatNumber(count_from)} of ${formatNumber(intervals)} took over ${formatRoundDuration(from_ms)}`;

  const toggle = (bucket: Bucket, index: number) =>
    go(index === selected ? replacingTail(view, null) : selecting(view, bucket));
  const open = (change: Partial<ViewState>) =>
    tail && go({ ...selecting(view, tail), tab: "tree", func: null, ...change });

  return (
    <section class="histogram" aria-label={`Durations of ${printable(name)}`}>
      <header>
        <strong class="clip">{printable(name)}</strong>
        <span class="faint clip" role="status">
          {buckets.length === 0
            ? "These markers are instants, with no duration."
            : described && tailText(described)}
        </span>
      </header>
      <div ref={plot} class="histogram-plot" onPointerLeave={() => setHovered(-1)}>
        {buckets.map((bucket, index) => (
          <button
            key={bucket.slow}
            class={index >= start && selected >= 0 ? "histogram-bar slow" : "histogram-bar"}
            aria-pressed={index === selected}
            title={`${plural(bucket.count, "marker")} from ${formatRoundDuration(bucket.from_ms)} to ${formatRoundDuration(bucket.to_ms)}. A click selects these and all slower ones.`}
            onPointerEnter={() => setHovered(index)}
            onClick={() => toggle(bucket, index)}
          >
            <span class="unseen">{tailText(bucket)}</span>
            {bucket.count > 0 && (
              <span
                class="bar"
                aria-hidden="true"
                style={{ height: `${(100 * bucket.count) / most}%` }}
              >
                {barWidth >= COUNT_WIDTH && <span>{formatNumber(bucket.count)}</span>}
              </span>
            )}
            {index % labelEvery === 0 && (
              <span class="edge" aria-hidden="true">
                {formatRoundDuration(bucket.from_ms)}
              </span>
            )}
          </button>
        ))}
        {Object.entries(percentiles).map(([label, ms], index) => {
          if (ms === null) return null;
          const place = placeOf(buckets, ms);
          return (
            <span
              key={label}
              class={place > 0.5 ? "percentile leftward" : "percentile"}
              style={{ left: `${100 * place}%`, "--line-number": index }}
            >
              <span>
                {label} <strong>{formatDuration(ms)}</strong>
              </span>
            </span>
          );
        })}
      </div>
      <footer>
        <button class="button" disabled={!tail} onClick={() => open({})}>
          Call tree of the slow ones
        </button>
        <button
          class="button"
          title="Compares time in every state, since a wait makes a marker slow too"
          disabled={!tail || tail.count_from === intervals}
          onClick={() => open({ againstFast: true, absolute: false, states: STATES })}
        >
          Compare slow with fast
        </button>
      </footer>
    </section>
  );
}
