// A text field that filters as one types. Escape empties it, then leaves it.

import { Icon, type IconName } from "./Icon";

interface Props {
  id: string;
  icon: IconName;
  label: string;
  hint: string;
  shortcut: string;
  value: string;
  onChange: (value: string) => void;
  /** Where the keyboard goes next. */
  onLeave: () => void;
}

export function SearchBox({ id, icon, label, hint, shortcut, value, onChange, onLeave }: Props) {
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.isComposing) return;
    if (event.key === "Escape" && value !== "") onChange("");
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
        onInput={(event) => onChange(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      {value === "" ? (
        <kbd aria-hidden="true">{shortcut}</kbd>
      ) : (
        <button aria-label={`Clear: ${label}`} tabIndex={-1} onClick={() => onChange("")}>
          <Icon name="close" />
        </button>
      )}
    </div>
  );
}
