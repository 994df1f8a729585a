// Under the tracks: what is selected, what is hidden, and what the colours mean.

import type { FileIndex, Profile } from "../protocol";
import { useSession } from "../state/session";
import { STATES } from "../state/view";
import { capitalized, formatNumber, plural } from "../text/format";
import { Swatch } from "../ui/Swatch";

export function TrackSummary({
  file,
  profile,
  quiet,
}: {
  file: FileIndex;
  profile: Profile;
  quiet: number;
}) {
  const { view, goSide } = useSession();
  const { threads, showQuiet, hidden } = view.sides[file];
  const all = plural(profile.thread_count, "thread");
  const selected = threads.filter((thread) => !profile.threads[thread]?.placeholder).length;
  const states = STATES.filter((state) => profile.state_ms[state] > 0);
  return (
    <div class="track-summary">
      <span>
        {threads.length > 0
          ? `${formatNumber(selected)} of ${all} selected`
          : `${all}, all selected`}
      </span>
      {threads.length > 0 && (
        <button class="link" onClick={() => goSide(file, { threads: [] })}>
          Select all
        </button>
      )}
      {quiet > 0 && (
        <button
          class="link"
          title="Threads with nothing to show"
          onClick={() => goSide(file, { showQuiet: !showQuiet })}
        >
          {showQuiet ? "Hide" : "Show"} {plural(quiet, "quiet thread")}
        </button>
      )}
      {hidden.length > 0 && (
        <button class="link" onClick={() => goSide(file, { hidden: [] })}>
          Show {plural(hidden.length, "hidden track")}
        </button>
      )}
      {!profile.timeless && (
        <span class="legend">
          {[...states, ...(profile.threads.some((thread) => thread.janks > 0) ? ["jank"] : [])].map(
            (name) => (
              <span key={name}>
                <Swatch color={name} />
                {capitalized(name)}
              </span>
            ),
          )}
        </span>
      )}
    </div>
  );
}
