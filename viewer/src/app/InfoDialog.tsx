// What the profile is of, and what it lost, cut or left unnamed.

import type { Profile } from "../protocol";
import { useSession } from "../state/session";
import { STATES } from "../state/view";
import { formatDuration, formatNumber } from "../text/format";
import { printable } from "../text/names";
import { Dialog } from "../ui/Dialog";
import { Facts, type Fact } from "../ui/Facts";
import { Icon } from "../ui/Icon";
import { Swatch } from "../ui/Swatch";
import { categoryColor } from "../ui/theme";
import { flawsOf } from "./quality";

function factsOf(profile: Profile): Fact[] {
  const { start_unix_ms: started, processes, samples, state_ms, rate_hz } = profile;
  const times = STATES.filter((state) => state_ms[state] > 0).map(
    (state) => `${formatDuration(state_ms[state])} ${state}`,
  );
  const rate = rate_hz > 0 ? ` (${formatNumber(rate_hz)} for each second of running)` : "";
  const samplers = new Set(processes.map((process) => process.sampler).filter(Boolean));
  return [
    ["File", profile.file],
    ["Format", profile.format],
    ["Command", profile.command],
    ["Host", profile.host],
    ["Recorded", started !== null && new Date(started).toLocaleString()],
    ["Duration", !profile.timeless && formatDuration(profile.duration_ms)],
    ["Time", times.join(", ")],
    ["Samples", samples > 0 && formatNumber(samples) + rate],
    ["Sampler", [...samplers].join(", ")],
    [
      "Threads",
      `${formatNumber(profile.thread_count)} in ${profile.process_count === 1 ? "1 process" : `${formatNumber(profile.process_count)} processes`}`,
    ],
    ["Markers", formatNumber(profile.markers)],
  ];
}

export function InfoDialog({ onClose }: { onClose: () => void }) {
  const { profiles, version, live } = useSession().description;
  return (
    <Dialog
      title={profiles.length === 1 ? "About this profile" : "About these profiles"}
      wide={profiles.length > 1}
      onClose={onClose}
    >
      <div class="columns">
        {profiles.map((profile, file) => (
          <section key={file}>
            <Facts facts={factsOf(profile)} />
            {profile.rate_note && <p class="colophon">{printable(profile.rate_note)}</p>}
            <h3>Quality</h3>
            {flawsOf(profile, live).length === 0 && <p>Nothing was lost, cut or left unnamed.</p>}
            {flawsOf(profile, live).map(({ explanation, serious }, index) => (
              <p key={index} class={serious ? "warning" : "warning mild"}>
                <Icon name={serious ? "warning" : "info"} />
                {printable(explanation)}
              </p>
            ))}
            <h3>Categories</h3>
            <p class="legend">
              {profile.categories.map(({ name }, index) => (
                <span key={index}>
                  <Swatch color={categoryColor(profile.categories, index)} />
                  {printable(name)}
                </span>
              ))}
            </p>
          </section>
        ))}
      </div>
      <p class="colophon">tokay {version}. This page sends nothing off your machine.</p>
    </Dialog>
  );
}
