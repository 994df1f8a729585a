// The context menu of a node or a function.

import { copy, openButterfly, openCode, pick, transform, type Target } from "../state/actions";
import { groupActions } from "../state/groups";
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
  const { view, go, attempt, openMenu } = session;
  const picked = await pick(session, target);
  if (!picked) return;
  const { func, name, library, group } = picked.func;

  const forGroup = group ? groupActions(session, group) : [];
  const groups: MenuItem[][] = [
    forGroup.map(({ label, keys, change }) => ({ label, key: keys[0], run: () => go(change) })),
  ];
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
  const forFunction = [
    { label: "Show callers and callees", run: () => openButterfly(session, func) },
    { label: "Show source", key: "↵", run: () => openCode(session, func) },
  ];
  groups.push([
    ...own,
    ...(group ? [] : forFunction),
    { label: "Copy name", run: () => attempt(copy(session, name, "the name")) },
  ]);
  openMenu({ at, title: name, groups });
}
