// What the profile is of, and what it lost, cut or left unnamed.

import type { Profile } from "../protocol";
import { useSession } from "../state/session";
import { formatDuration, formatNumber } from "../text/format";
import { printable } from "../text/names";
import { Dialog } from "../ui/Dialog";
import { Facts, type Fact } from "../ui/Facts";
import { Icon } from "../ui/Icon";
import { Swatch } from "../ui/Swatch";
import { categoryColor } from "../ui/theme";
import { flawsOf } from "./quality";

function factsOf(profile: Profile): Fact[] {
  const { start_unix_ms: started, threads, processes } = profile;
  const samplers = new Set(processes.map((process) => process.sampler).filter(Boolean));
  return [
    ["File", profile.file],
    ["Format", profile.format],
    ["Command", profile.command],
    ["Host", profile.host],
    ["Recorded", started !== null && new Date(started).toLocaleString()],
    ["Duration", !profile.timeless && formatDuration(profile.duration_ms)],
    ["Interval", profile.interval_ms > 0 && formatDuration(profile.interval_ms)],
    ["Sampler", [...samplers].join(", ")],
    ["Samples", formatNumber(profile.samples)],
    [
      "Threads",
      `${formatNumber(threads.length)} in ${processes.length === 1 ? "1 process" : `${formatNumber(processes.length)} processes`}`,
    ],
    ["Markers", formatNumber(threads.reduce((sum, thread) => sum + thread.markers, 0))],
  ];
}

export function InfoDialog({ onClose }: { onClose: () => void }) {
  const { profiles, version } = useSession().description;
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
            <h3>Quality</h3>
            {flawsOf(profile).length === 0 && <p>Nothing was lost, cut or left unnamed.</p>}
            {flawsOf(profile).map(({ explanation, serious }, index) => (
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
