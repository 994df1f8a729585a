// The sidebar for a marker. Each step of its flows leads to that step's marker.

import { useAnswer } from "../hooks/useAnswer";
import { followFlow } from "../markers/markerActions";
import { MarkerCard } from "../markers/MarkerCard";
import type { MarkerId } from "../protocol";
import { useSession } from "../state/session";
import { threadName, withId } from "../state/threads";
import { formatTime } from "../text/format";
import { printable } from "../text/names";

export function MarkerDetails({ marker }: { marker: MarkerId }) {
  const session = useSession();
  const { engine, file, profile, attempt } = session;
  const { answer } = useAnswer(engine, "marker", { file, marker });
  if (!answer) return null;
  return (
    <>
      <section class="card">
        <MarkerCard marker={answer} profile={profile} most={50} />
      </section>
      {answer.flows.map((steps, index) => (
        <section key={index}>
          <h3>Flow</h3>
          <ol class="flow">
            {steps.map((step, i) => (
              <li key={i}>
                <button
                  aria-current={step.marker === marker}
                  onClick={() => attempt(followFlow(session, step))}
                >
                  <span class="clip">{printable(step.name)}</span>
                  <span class="faint clip">
                    {formatTime(step.start_ms, 0.1)} ·{" "}
                    {printable(withId(threadName(profile, step.thread)))}
                  </span>
                </button>
              </li>
            ))}
          </ol>
        </section>
      ))}
    </>
  );
}
