// What menus, keys and buttons do, where that takes more than one change of the view.

import { ROOT, type FuncId, type NodeId, type View } from "../protocol";
import { groupActions } from "./groups";
import { callsOf, comparesFiles, isInverted, waitsScope } from "./query";
import type { Session } from "./session";
import { transformOf, TRANSFORM_KINDS, withTransform, type Subject } from "./transforms";
import { isMarkerTab, type Transform } from "./view";

/** A node of the tree that is shown, a function wherever it is, or the function of a wing's node. */
export type Target = { node: NodeId } | { func: FuncId } | { wing: View; node: NodeId };

export type Picked = Subject & { parent: NodeId | null };

export function selectedTarget({ view, selected }: Session) {
  if (view.tab === "functions") return view.func === null ? null : { func: view.func };
  return selected.id === null || isMarkerTab(view.tab) ? null : { node: selected.id };
}

export async function pick(session: Session, target: Target): Promise<Picked | null> {
  const { engine, calls, profile, view, selected } = session;
  if ("wing" in target) {
    const node = await engine.ask("node", { ...target.wing, node: target.node });
    return node && pick(session, { func: node.function.func });
  }
  const known =
    "node" in target && target.node === selected.id && selected.fresh ? selected.detail : null;
  const node =
    known ?? ("node" in target ? await engine.ask("node", { ...calls, ...target }) : null);
  const func =
    "func" in target ? await engine.ask("function", { ...calls, ...target }) : node?.function;
  if (!func) return null;
  return {
    func,
    category: profile.categories[func.category]?.name ?? "",
    path: node?.path ?? null,
    parent: node && node.parent !== ROOT ? node.parent : null,
    inverted: isInverted(view),
  };
}

/**
 * Applies a transform, and moves the selection to where work is likely to go on. If the engine
 * refuses the transform, this rejects and the view stays as it is.
 */
export async function transform(session: Session, added: Transform, picked: Picked | null) {
  const { engine, description, view, go, selected, flameRoot } = session;
  const node = picked?.path === null ? null : picked;
  const focuses = ["focus", "focus-self", "focus-subtree"].includes(added[0]);
  const after = callsOf(
    { ...view, transforms: withTransform(view.transforms, added) },
    description,
  );
  // Found first, so that the tracks and the sidebar are not worked out for a passing selection.
  const levels = view.by ? 2 : 1;
  const first = await engine.ask("heaviest", { ...after, node: ROOT, levels });
  const root = node && focuses && !node.inverted && first.node !== ROOT ? first.node : null;
  go((view) => ({ transforms: withTransform(view.transforms, added) }));
  flameRoot.set(null);
  // The tree needs nothing opened to show a root, and revealing one would fetch its rows again.
  if (root !== null) (session.view.tab === "tree" ? selected.set : selected.reveal)(root);
  else if (node && ["merge", "merge-node", "drop"].includes(added[0])) selected.set(node.parent);
}

export async function transformByKey(session: Session, key: string, target: Target | null) {
  const kinds = TRANSFORM_KINDS.filter((kind) => kind.key === key);
  const picked = target && kinds.some((kind) => kind.argument) ? await pick(session, target) : null;
  const added = kinds.map((kind) => transformOf(kind, picked)).find((made) => made !== null);
  const group = picked?.func.group;
  const instead = group && groupActions(session, group).find(({ keys }) => keys.includes(key));
  if (added) await transform(session, added, picked);
  else if (instead) session.go(instead.change);
  else if (group) session.say(`“${kinds[0]?.label}” needs a function, and this row is a group.`);
  else if (picked) session.say(`“${kinds[0]?.label}” does not apply here.`);
  else session.say("Select a function first.");
}

/** A difference numbers its functions for itself. This gives the id in the file that is shown. */
async function ownFunc({ engine, calls }: Session, func: FuncId): Promise<FuncId> {
  const { later, group } = await engine.ask("function", { ...calls, func });
  if (group) throw new Error("This row is a group, not a function.");
  if (!calls.before) return func;
  if (typeof later !== "number") throw new Error("Only the profile before has this function.");
  return later;
}

export function openCode(session: Session, func: FuncId): void {
  session.attempt(ownFunc(session, func).then((listed) => session.go({ listed })));
}

export function openButterfly(session: Session, func: FuncId): void {
  const { go, view, calls, attempt } = session;
  const shown = comparesFiles(calls) ? "after" : view.shown;
  attempt(
    ownFunc(session, func).then((own) =>
      go({ tab: "functions", func: own, shown, againstFast: false }),
    ),
  );
}

export async function copy({ say }: Session, text: string, what = text): Promise<void> {
  await navigator.clipboard.writeText(text);
  say(`Copied ${what}`);
}

export async function copyCommand(session: Session): Promise<void> {
  const { engine, view, description, calls } = session;
  const shown = view.tab === "waits" ? { ...waitsScope(view, description), view: view.tab } : calls;
  const { command } = await engine.ask("command", shown);
  // Where the clipboard is refused, the command can still be copied from the screen.
  await copy(session, command).catch(() => session.say(command));
}

/** Selects the leaf that the heaviest child of each node leads to. */
export async function revealHeaviest({ engine, calls, selected }: Session, from: NodeId) {
  const { node } = await engine.ask("heaviest", { ...calls, node: from });
  if (node !== ROOT) selected.reveal(node);
}
