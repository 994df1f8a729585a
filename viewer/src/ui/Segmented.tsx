// A row of buttons, of which one is pressed.

import { capitalized } from "../text/format";

interface Props<T extends string> {
  label: string;
  choices: readonly T[];
  value: T;
  /** The default is the choice itself. */
  names?: Partial<Record<T, string>>;
  onChange: (value: T) => void;
}

export function Segmented<T extends string>({ label, choices, value, names, onChange }: Props<T>) {
  return (
    <div class="segmented" role="group" aria-label={label}>
      {choices.map((choice) => (
        <button key={choice} aria-pressed={choice === value} onClick={() => onChange(choice)}>
          {names?.[choice] ?? capitalized(choice)}
        </button>
      ))}
    </div>
  );
}
