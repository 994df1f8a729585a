// The sidebar for a marker. Each step of its flows leads to that step's marker.

import { useAnswer } from "../hooks/useAnswer";
import { MarkerCard } from "../markers/MarkerCard";
import type { FlowStep, MarkerId } from "../protocol";
import { useSession } from "../state/session";
import { sortedThreads } from "../state/threads";
import { withSide } from "../state/view";
import { formatTime } from "../text/format";
import { printable } from "../text/names";

export function MarkerDetails({ marker }: { marker: MarkerId }) {
  const { engine, file, profile, view, go } = useSession();
  const { answer } = useAnswer(engine, "marker", { file, marker });
  if (!answer) return null;
  const follow = (step: FlowStep) => {
    const { threads } = view.sides[file];
    const widened = threads.length > 0 ? sortedThreads([...threads, step.thread]) : [];
    go({ ...withSide(view, file, { threads: widened }), marker: step.marker });
  };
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
                <button aria-current={step.marker === marker} onClick={() => follow(step)}>
                  <span class="clip">{printable(step.name)}</span>
                  <span class="faint clip">
                    {formatTime(step.start_ms, 0.1)} ·{" "}
                    {printable(profile.threads[step.thread]?.name ?? "")}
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
