// A button that shows only an icon, and gives its label as a hint.

import { Icon, type IconName } from "./Icon";

interface Props {
  icon: IconName;
  label: string;
  shortcut?: string;
  pressed?: boolean;
  onClick: (event: MouseEvent) => void;
}

export function IconButton({ icon, label, shortcut, pressed, onClick }: Props) {
  const title = shortcut ? `${label} (${shortcut})` : label;
  return (
    <button
      class="icon-button"
      aria-label={label}
      aria-pressed={pressed}
      title={title}
      onClick={onClick}
    >
      <Icon name={icon} />
    </button>
  );
}
