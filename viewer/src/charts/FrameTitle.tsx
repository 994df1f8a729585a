// The head of a tooltip or of the sidebar: a function, its category and its library.

import type { Frame } from "../protocol";
import { useSession } from "../state/session";
import { baseName } from "../text/format";
import { printable } from "../text/names";
import { Swatch } from "../ui/Swatch";
import { categoryColor } from "../ui/theme";

export function FrameTitle({ frame }: { frame: Frame }) {
  const { categories } = useSession().profile;
  const parts = [
    categories[frame.category]?.name,
    baseName(frame.library),
    frame.inlined && "inlined",
  ];
  return (
    <div class="frame-title">
      <strong>{printable(frame.name)}</strong>
      <span>
        <Swatch color={categoryColor(categories, frame.category)} />
        <span class="clip">{printable(parts.filter(Boolean).join(" · "))}</span>
      </span>
    </div>
  );
}
