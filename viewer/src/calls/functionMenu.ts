// The context menu of a node or a function.

import { copy, openButterfly, openCode, pick, transform, type Target } from "../state/actions";
import type { Session } from "../state/session";
import { TRANSFORM_KINDS, transformOf } from "../state/transforms";
import { baseName } from "../text/format";
import type { MenuItem } from "../ui/Menu";
import type { Point } from "../ui/placement";

/** `own` are the items of the tree or chart that opens it. */
export async function openFunctionMenu(
  session: Session,
  target: Target,
  at: Point,
  own: MenuItem[] = [],
) {
  const { view, attempt, openMenu } = session;
  const picked = await pick(session, target);
  if (!picked) return;
  const { func, name, library } = picked.func;

  const groups: MenuItem[][] = [];
  const details: Record<string, string> = {
    "focus-category": picked.category,
    "collapse-library": baseName(library),
  };
  for (const kind of TRANSFORM_KINDS) {
    const added = transformOf(kind, picked);
    if (!added) continue;
    const { label, key, hint } = kind;
    const applied = !kind.argument && view.transforms.some(([option]) => option === kind.option);
    const detail = applied ? "on" : details[kind.option];
    const run = () => attempt(transform(session, added, picked));
    (groups[kind.group] ??= []).push({ label, key, hint, detail, run });
  }
  groups.push([
    ...own,
    { label: "Show callers and callees", run: () => openButterfly(session, func) },
    { label: "Show source", key: "↵", run: () => openCode(session, func) },
    { label: "Copy name", run: () => attempt(copy(session, name, "the name")) },
  ]);
  openMenu({ at, title: name, groups });
}
