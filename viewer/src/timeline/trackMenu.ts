// The context menu of a track.

import type { FileIndex } from "../protocol";
import type { Session } from "../state/session";
import { toggledThreads } from "../state/threads";
import { toggled, type Side } from "../state/view";
import type { MenuItem, MenuSpec } from "../ui/Menu";
import type { Point } from "../ui/placement";
import type { Row } from "./rows";

export function trackMenu(
  { view, goSide }: Session,
  file: FileIndex,
  row: Row,
  at: Point,
): MenuSpec {
  const side = view.sides[file];
  const item = (offered: boolean, label: string, change: Partial<Side>): MenuItem[] =>
    offered ? [{ label, run: () => goSide(file, change) }] : [];
  const selectable = row.threads.length > 0;
  const some = side.threads.length > 0;
  const threads = toggledThreads(side.threads, row.threads);
  const verb = threads.length > side.threads.length ? "Add to" : "Take from";
  const { counters } = row;
  const pinned = side.pinned.includes(row.key);
  return {
    at,
    title: row.name,
    groups: [
      [
        ...item(selectable, "Select only this", { threads: row.threads }),
        ...item(selectable && some, `${verb} selection`, { threads }),
        ...item(some, "Select all threads", { threads: [] }),
      ],
      [
        ...item(counters !== undefined, counters?.open ? "Hide counters" : "Show counters", {
          toggled: toggled(side.toggled, counters?.key ?? ""),
        }),
        ...item(row.kind !== "process", pinned ? "Unpin" : "Pin to the top", {
          pinned: toggled(side.pinned, row.key),
        }),
        ...item(!pinned, side.hidden.includes(row.key) ? "Stop hiding track" : "Hide track", {
          hidden: toggled(side.hidden, row.key),
        }),
        ...item(side.hidden.length > 0, "Show hidden tracks", { hidden: [] }),
      ],
    ],
  };
}
