// Which states count. At least one always does.

import type { State } from "../protocol";
import { useSession } from "../state/session";
import { STATES, toggled } from "../state/view";
import { capitalized } from "../text/format";
import { Swatch } from "../ui/Swatch";

const MEANINGS: Record<State, string> = {
  running: "On a CPU",
  ready: "Wants a CPU",
  blocked: "Waits for something that it needs",
  idle: "Waits for work",
};

export function StateChoice() {
  const { view, description, go } = useSession();
  const offered = STATES.filter(
    (state) =>
      state === "running" ||
      view.states.includes(state) ||
      description.profiles.some((profile) => profile.state_ms[state] > 0),
  );
  if (offered.length < 2) return null;
  const choose = (state: State, alone: boolean) => {
    const chosen = alone ? [state] : toggled(view.states, state);
    const states = chosen.length > 0 ? chosen : offered.filter((other) => other !== state);
    go({ states: STATES.filter((other) => states.includes(other)) });
  };
  return (
    <div class="segmented states" role="group" aria-label="States">
      {offered.map((state) => (
        <button
          key={state}
          aria-pressed={view.states.includes(state)}
          title={`${MEANINGS[state]}. With Shift, only this state.`}
          onClick={(event) => choose(state, event.shiftKey)}
        >
          <Swatch color={state} />
          {capitalized(state)}
        </button>
      ))}
    </div>
  );
}
