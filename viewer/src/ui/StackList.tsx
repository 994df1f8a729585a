// A stack, innermost frame first. A function's calls to itself are one line.

import type { Category, Frame, Stack } from "../protocol";
import { baseName, plural } from "../text/format";
import { printable } from "../text/names";
import { Swatch } from "./Swatch";
import { categoryColor } from "./theme";

interface Props {
  stack: Stack;
  categories: readonly Category[];
  most: number;
}

function runsOf(frames: readonly Frame[]) {
  const runs: { frame: Frame; count: number }[] = [];
  for (const frame of frames) {
    const last = runs.at(-1);
    if (last?.frame.func === frame.func) last.count++;
    else runs.push({ frame, count: 1 });
  }
  return runs;
}

export function StackList({ stack, categories, most }: Props) {
  const runs = runsOf(stack.frames).slice(0, most);
  const left = runs.reduce((depth, run) => depth - run.count, stack.depth);
  if (runs.length === 0) return null;
  return (
    <ol class="stack">
      {runs.map(({ frame, count }, index) => (
        <li key={index}>
          <Swatch color={categoryColor(categories, frame.category)} />
          <span class="name clip">{printable(frame.name)}</span>
          {count > 1 && <span class="badge">×{count}</span>}
          <span class="library clip">{printable(baseName(frame.library))}</span>
        </li>
      ))}
      {left > 0 && <li class="faint">and {plural(left, "more caller")}</li>}
    </ol>
  );
}
