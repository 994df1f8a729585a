// What menus, keys and buttons do, where that takes more than one change of the view.

import { ROOT, type FileIndex, type FlowStep, type FuncId, type NodeId } from "../protocol";
import { callsOf, isInverted, profileOf } from "./query";
import { moved, previewing, scaled, zoomedRange, type Range } from "./range";
import type { Session } from "./session";
import { transformOf, TRANSFORM_KINDS, withTransform, type Subject } from "./transforms";
import { isMarkerTab, withSide, type Transform } from "./view";

/** A node of the tree that is shown, or a function wherever it is. */
export type Target = { node: NodeId } | { func: FuncId };

export type Picked = Subject & { parent: NodeId | null };

export function selectedTarget({ view, selected }: Session): Target | null {
  if (view.tab === "functions") return view.func === null ? null : { func: view.func };
  return selected.id === null || isMarkerTab(view.tab) ? null : { node: selected.id };
}

export async function pick(session: Session, target: Target): Promise<Picked | null> {
  const { engine, calls, profile, view, selected } = session;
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

/** The root of the tree after a focus; null if there is none, or the engine refuses the focus. */
async function newRoot({ engine, description, view }: Session, added: Transform) {
  const calls = callsOf({ ...view, transforms: [...view.transforms, added] }, description);
  const path = await engine.ask("heaviest", { ...calls, node: ROOT, levels: 1 }).catch(() => null);
  return path && path.node !== ROOT ? path.node : null;
}

/** Applies a transform, and moves the selection to where work is likely to go on. */
export async function transform(session: Session, added: Transform, picked: Picked | null) {
  const { go, selected, flameRoot } = session;
  const node = picked?.path === null ? null : picked;
  const focuses = ["focus", "focus-self", "focus-subtree"].includes(added[0]);
  // Found first, so that the tracks and the sidebar are not worked out for a passing selection.
  const root = node && focuses && !node.inverted ? await newRoot(session, added) : null;
  go((view) => ({ transforms: withTransform(view.transforms, added) }));
  flameRoot.set(null);
  // The tree needs nothing opened to show a root, and revealing one would fetch its rows again.
  if (root !== null) (session.view.tab === "tree" ? selected.set : selected.reveal)(root);
  else if (node && ["merge", "merge-node", "drop"].includes(added[0])) selected.set(node.parent);
}

export async function transformByKey(session: Session, key: string): Promise<void> {
  const kinds = TRANSFORM_KINDS.filter((kind) => kind.key === key);
  const target = kinds.some((kind) => kind.argument) ? selectedTarget(session) : null;
  const picked = target && (await pick(session, target));
  const added = kinds.map((kind) => transformOf(kind, picked)).find((made) => made !== null);
  if (added) await transform(session, added, picked);
  else if (picked) session.say(`“${kinds[0]?.label}” does not apply here.`);
  else session.say("Select a function first.");
}

/** A difference numbers its functions for itself. This gives the id in the file that is shown. */
async function ownFunc({ engine, calls }: Session, func: FuncId): Promise<FuncId> {
  if (!calls.before) return func;
  const { later } = await engine.ask("function", { ...calls, func });
  if (typeof later !== "number") throw new Error("Only the profile before has this function.");
  return later;
}

export function openCode(session: Session, func: FuncId): void {
  session.attempt(ownFunc(session, func).then((listed) => session.go({ listed })));
}

export function openButterfly(session: Session, func: FuncId): void {
  const { go, view, calls, attempt } = session;
  const shown = calls.before ? "after" : view.shown;
  attempt(ownFunc(session, func).then((own) => go({ tab: "functions", func: own, shown })));
}

export async function copy({ say }: Session, text: string, what = text): Promise<void> {
  await navigator.clipboard.writeText(text);
  say(`Copied ${what}`);
}

export async function copyCommand(session: Session): Promise<void> {
  const { command } = await session.engine.ask("command", session.calls);
  // Where the clipboard is refused, the command can still be copied from the screen.
  await copy(session, command).catch(() => session.say(command));
}

/** Selects a marker, on whichever thread it is, and previews its time if it lasts. */
export function goToMarker(
  { go }: Session,
  file: FileIndex,
  marker: FlowStep,
  gesture?: unknown,
): void {
  const { start_ms, end_ms, thread } = marker;
  go((view) => {
    const side = view.sides[file];
    const lasts = end_ms !== null && end_ms > start_ms;
    const shown = side.threads.length === 0 || side.threads.includes(thread);
    const change = {
      ...previewing(side, [start_ms, end_ms ?? start_ms]),
      ...(lasts ? {} : { preview: null }),
      ...(shown ? {} : { threads: [thread] }),
    };
    return { ...withSide(view, file, change), marker: marker.marker };
  }, gesture);
}

function changePreview(
  session: Session,
  file: FileIndex,
  change: (range: Range, bounds: Range) => Range | null,
) {
  const profile = profileOf(session.description, file);
  if (profile.timeless) return;
  session.go((view) => {
    const side = view.sides[file];
    const bounds = zoomedRange(side, profile);
    return withSide(view, file, { preview: change(side.preview ?? bounds, bounds) });
  }, "preview");
}

/** Widens or narrows the previewed range about the point at `fraction` of it. */
export function scalePreview(session: Session, factor: number, fraction = 0.5): void {
  changePreview(session, session.file, (range, bounds) => scaled(range, factor, fraction, bounds));
}

/** Moves the previewed range by a part of its length. */
export function panPreview(session: Session, part: number): void {
  changePreview(session, session.file, (range, bounds) =>
    range === bounds ? null : moved(range, part * (range[1] - range[0]), bounds),
  );
}

/** Selects the leaf that the heaviest child of each node leads to. */
export async function revealHeaviest({ engine, calls, selected }: Session, from: NodeId) {
  const { node } = await engine.ask("heaviest", { ...calls, node: from });
  if (node !== ROOT) selected.reveal(node);
}
