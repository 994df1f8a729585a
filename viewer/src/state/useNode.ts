// A node that the view remembers. The engine's ids do not outlive it, so the URL holds a key.

import { useEffect, useRef, useState } from "preact/hooks";
import type { Engine } from "../connect";
import { useAnswer } from "../hooks/useAnswer";
import type { Description, NodeDetail, NodeId } from "../protocol";
import { callsOf, treeKind } from "./query";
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
}

export function useNode(
  engine: Engine,
  description: Description,
  { view, visited, amend }: History,
  field: "node" | "flameRoot",
): RememberedNode {
  const tree = treeKind(view, description);
  const [held, setHeld] = useState<{ id: NodeId; tree: string } | null>(null);
  const [arrival, setArrival] = useState<RememberedNode["arrival"]>(null);
  const [located, setLocated] = useState<typeof visited | null>(null);
  const id = held?.tree === tree ? held.id : null;
  const newest = useRef(tree);
  newest.current = tree;

  useEffect(() => {
    let wanted = true;
    const arrive = (node: NodeId | null) => {
      if (!wanted) return;
      setHeld(node === null ? null : { id: node, tree: treeKind(visited, description) });
      setArrival(node === null ? null : { id: node });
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
  }, [engine, description, visited, field]);

  const asked = useAnswer(
    engine,
    "node",
    id === null ? null : { ...callsOf(view, description), node: id },
  );
  const detail = asked.answer ?? null;
  const key = detail && detail.key.length <= LONGEST_KEY ? detail.key : "";
  const settled = located === visited && (id === null || asked.fresh);
  useEffect(() => {
    if (settled) amend({ [field]: key });
  }, [amend, field, key, settled]);

  const set = (node: NodeId | null) =>
    setHeld(node === null ? null : { id: node, tree: newest.current });
  const reveal = (node: NodeId) => {
    set(node);
    setArrival({ id: node });
  };
  const revealAgain = () => setArrival(held && { id: held.id });
  return {
    id,
    detail,
    fresh: asked.fresh,
    arrival: arrival?.id === id ? arrival : null,
    set,
    reveal,
    revealAgain,
  };
}
