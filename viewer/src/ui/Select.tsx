// A labelled drop-down list.

interface Props<T extends string> {
  label: string;
  choices: readonly T[];
  value: T;
  /** The default is the choice itself. */
  nameOf?: (choice: T) => string;
  onChange: (value: T) => void;
}

export function Select<T extends string>({ label, choices, value, nameOf, onChange }: Props<T>) {
  return (
    <label class="select">
      {label}
      <select value={value} onChange={(event) => onChange(event.currentTarget.value as T)}>
        {choices.map((choice) => (
          <option key={choice} value={choice}>
            {nameOf?.(choice) ?? (choice || "nothing")}
          </option>
        ))}
      </select>
    </label>
  );
}
