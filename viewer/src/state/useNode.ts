// A node that the view remembers. The engine's ids do not outlive it, so the URL holds a key.

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Engine } from "../connect";
import { useAnswer } from "../hooks/useAnswer";
import type { Description, FuncId, NodeDetail, NodeId } from "../protocol";
import { callsOf, functionNumbering, treeKind } from "./query";
import type { History } from "./useHistory";

/** A key grows with its node's depth, and a URL should stay fit to paste. */
const LONGEST_KEY = 4000;

export interface RememberedNode {
  id: NodeId | null;
  /** Null while there is none, or the tree lacks it. It may trail `id` for a moment. */
  detail: NodeDetail | null;
  /** `detail` is that of `id`, in the present view. */
  fresh: boolean;
  /** A new object each time that the node is set from outside the tree, which must then show it. */
  arrival: { id: NodeId } | null;
  set: (id: NodeId | null) => void;
  reveal: (id: NodeId) => void;
  revealAgain: () => void;
  /** Reveals the heaviest node of a function, whose id is by default that of the present tree. */
  revealFunction: (func: FuncId, numbering?: string) => void;
}

/**
 * One choice of the user's. The plain and the inverted tree, and each side of a comparison, have
 * nodes of their own, so it is found in another tree by its function.
 */
interface Choice {
  /** Its node in the tree that is shown next, until that is known. */
  chosen?: NodeId;
  /** By `treeKind`. Null where a tree lacks the function. */
  nodes: Map<string, NodeId | null>;
  func?: { id: FuncId; name?: string; numbering: string };
}

export function useNode(
  engine: Engine,
  description: Description,
  { view, visited, amend }: History,
  field: "node" | "flameRoot",
): RememberedNode {
  const tree = treeKind(view, description);
  const numbering = functionNumbering(view, description);
  const calls = callsOf(view, description);
  const [choice, setChoice] = useState<Choice | null>(null);
  const [arrival, setArrival] = useState<RememberedNode["arrival"]>(null);
  const [located, setLocated] = useState<typeof visited | null>(null);
  if (choice?.chosen !== undefined && choice.nodes.size === 0)
    choice.nodes.set(tree, choice.chosen);
  const id = choice?.nodes.get(tree) ?? null;

  const set = (node: NodeId | null) =>
    setChoice(node === null ? null : { chosen: node, nodes: new Map() });
  const reveal = (node: NodeId | null) => {
    set(node);
    setArrival(node === null ? null : { id: node });
  };

  // A live profile changes the engine and the description, which is no reason to read the URL again.
  const newest = useRef({ engine, description, reveal });
  newest.current = { engine, description, reveal };
  useEffect(() => {
    const { engine, description, reveal } = newest.current;
    let wanted = true;
    const arrive = (node: NodeId | null) => {
      if (!wanted) return;
      reveal(node);
      setLocated(visited);
    };
    const key = visited[field];
    if (key === "") arrive(null);
    else {
      engine.ask("locate", { ...callsOf(visited, description), key }).then(
        ({ node }) => arrive(node),
        () => arrive(null),
      );
    }
    return () => void (wanted = false);
  }, [visited, field]);

  const asked = useAnswer(engine, "node", id === null ? null : { ...calls, node: id });
  const detail = asked.answer ?? null;
  if (choice && detail && asked.fresh && field === "node")
    choice.func ??= { id: detail.function.func, name: detail.function.name, numbering };

  const func = choice?.nodes.has(tree) ? undefined : choice?.func;
  const sought =
    func?.numbering === numbering ? { func: func.id } : func?.name && { name: func.name };
  const elsewhere = useAnswer(engine, "locate", sought ? { ...calls, ...sought } : null);
  const found = elsewhere.fresh ? (elsewhere.answer?.node ?? null) : undefined;
  useLayoutEffect(() => {
    if (!choice || found === undefined) return;
    setChoice({ ...choice, nodes: new Map(choice.nodes).set(tree, found) });
    if (found !== null) setArrival({ id: found });
  }, [choice, tree, found]);

  const key = detail && detail.key.length <= LONGEST_KEY ? detail.key : "";
  const settled = located === visited && !sought && (id === null || asked.fresh);
  useEffect(() => {
    if (settled) amend({ [field]: key });
  }, [amend, field, key, settled]);

  return {
    id,
    detail,
    fresh: asked.fresh,
    arrival: arrival?.id === id ? arrival : null,
    set,
    reveal,
    revealAgain: () => setArrival(id === null ? null : { id }),
    revealFunction: (id, its = numbering) =>
      setChoice({ nodes: new Map(), func: { id, numbering: its } }),
  };
}
