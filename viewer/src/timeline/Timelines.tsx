// The timeline, or the two of a comparison side by side, over the line that sizes it.

import { useState } from "preact/hooks";
import { useSession } from "../state/session";
import { baseName } from "../text/format";
import { printable } from "../text/names";
import { Splitter } from "../ui/Splitter";
import { Timeline } from "./Timeline";
import { ZoomCrumbs } from "./ZoomCrumbs";

const FIRST_SHARE = 0.34;

export function Timelines() {
  const { profiles } = useSession().description;
  const [most, setMost] = useState(() => Math.round(innerHeight * FIRST_SHARE));
  // With no times and no threads to choose from, there is nothing to put in it.
  if (profiles.every(({ timeless, threads }) => timeless && threads.length < 2)) return null;
  return (
    <>
      <section class="timelines" aria-label="Timeline" style={{ maxHeight: most }}>
        {profiles.length === 1 ? (
          <Timeline file={0} />
        ) : (
          ([0, 1] as const).map((file) => (
            <div key={file} class="compared">
              <div class="compared-head">
                <span class="badge">{file === 0 ? "Before" : "After"}</span>
                <strong class="clip" title={printable(profiles[file].file)}>
                  {printable(baseName(profiles[file].file))}
                </strong>
                <ZoomCrumbs file={file} />
              </div>
              <Timeline file={file} />
            </div>
          ))
        )}
      </section>
      <Splitter label="Height of the timeline" pane="above" size={most} onResize={setMost} />
    </>
  );
}
