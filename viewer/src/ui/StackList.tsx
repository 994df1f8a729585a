// A stack, innermost frame first.

import type { Category, Stack } from "../protocol";
import { baseName, plural } from "../text/format";
import { printable } from "../text/names";
import { Swatch } from "./Swatch";
import { categoryColor } from "./theme";

interface Props {
  stack: Stack;
  categories: readonly Category[];
  most: number;
}

export function StackList({ stack, categories, most }: Props) {
  const frames = stack.frames.slice(0, most);
  if (frames.length === 0) return null;
  return (
    <ol class="stack">
      {frames.map((frame, index) => (
        <li key={index}>
          <Swatch color={categoryColor(categories, frame.category)} />
          <span class="name clip">{printable(frame.name)}</span>
          <span class="library clip">{printable(baseName(frame.library))}</span>
        </li>
      ))}
      {stack.depth > frames.length && (
        <li class="faint">and {plural(stack.depth - frames.length, "more caller")}</li>
      )}
    </ol>
  );
}
