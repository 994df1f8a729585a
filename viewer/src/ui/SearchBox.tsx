// A text field that filters as one types. Escape empties it, then leaves it.

import { useRef } from "preact/hooks";
import { Icon, type IconName } from "./Icon";

interface Props {
  id: string;
  icon: IconName;
  label: string;
  hint: string;
  shortcut: string;
  value: string;
  /** The edits that make up one search share a `gesture`, so that Back undoes them together. */
  onChange: (value: string, gesture: object) => void;
  /** Where the keyboard goes next. */
  onLeave: () => void;
}

/** Deleting sooner than this after typing mends a slip. Later, it starts another search. */
const SLIP_MS = 1000;

export function SearchBox({ id, icon, label, hint, shortcut, value, onChange, onLeave }: Props) {
  const typing = useRef<{ time: number } | null>(null);
  const edit = (text: string) => {
    const now = performance.now();
    const last = typing.current;
    const mends = last && now - last.time < SLIP_MS && text === value.slice(0, -1);
    const gesture = last && (mends || text.startsWith(value)) ? last : { time: now };
    gesture.time = now;
    typing.current = gesture;
    onChange(text, gesture);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.isComposing) return;
    if (event.key === "Escape" && value !== "") edit("");
    else if (["Escape", "Enter", "ArrowDown"].includes(event.key)) onLeave();
    else return;
    event.preventDefault();
  };
  return (
    <div class={value === "" ? "search" : "search active"} title={hint}>
      <Icon name={icon} />
      <input
        id={id}
        type="search"
        aria-label={label}
        placeholder={label}
        autocomplete="off"
        spellcheck={false}
        value={value}
        onInput={(event) => edit(event.currentTarget.value)}
        onBlur={() => (typing.current = null)}
        onKeyDown={onKeyDown}
      />
      {value === "" ? (
        <kbd aria-hidden="true">{shortcut}</kbd>
      ) : (
        <button aria-label={`Clear: ${label}`} tabIndex={-1} onClick={() => edit("")}>
          <Icon name="close" />
        </button>
      )}
    </div>
  );
}
