// Choosing threads in the list of tracks, by pointer and by key.

import { useRef, useState } from "preact/hooks";
import type { FileIndex } from "../protocol";
import { clamp } from "../state/range";
import { useSession } from "../state/session";
import { sortedThreads, toggledThreads } from "../state/threads";
import { toggled } from "../state/view";
import { rowShowing, threadsThrough, type Row } from "./rows";

type Modifiers = Pick<MouseEvent, "ctrlKey" | "metaKey" | "shiftKey">;

export function addsToSelection(event: Modifiers): boolean {
  return event.ctrlKey || event.metaKey;
}

export function useTrackChoice(file: FileIndex, rows: readonly Row[], show: (row: Row) => void) {
  const { view, goSide } = useSession();
  const side = view.sides[file];
  const [currentKey, setCurrentKey] = useState("");
  const anchor = useRef<Row>();
  const at = rows.findIndex((row) => row.key === currentKey);
  const current = rows[at];

  const toggle = (key: string) => goSide(file, { toggled: toggled(side.toggled, key) });

  /** The row that was last clicked, unless threads have since been selected in another way. */
  const anchorRow = () => {
    const chosen = new Set(side.threads);
    const last = anchor.current;
    if (!last?.threads.some((thread) => chosen.has(thread))) return rowShowing(rows, chosen);
    return rows.find(({ key }) => key === last.key) ?? rowShowing(rows, new Set(last.threads));
  };

  const choose = (row: Row, event: Modifiers, gesture?: string) => {
    setCurrentKey(row.key);
    if (row.threads.length === 0) return;
    const from = (event.shiftKey && anchorRow()) || row;
    anchor.current = from;
    const run = threadsThrough(rows, from, row);
    const threads = !addsToSelection(event)
      ? run
      : event.shiftKey
        ? [...side.threads, ...run]
        : toggledThreads(side.threads, run);
    goSide(file, { threads: sortedThreads(threads) }, gesture);
  };

  /** Says whether it used the key. With Ctrl, the arrows move without selecting. */
  const onKey = (event: KeyboardEvent): boolean => {
    const moves: Record<string, number> = {
      ArrowDown: 1,
      ArrowUp: -1,
      End: Infinity,
      Home: -Infinity,
    };
    const move = moves[event.key];
    const next = move === undefined ? undefined : rows[clamp(at + move, 0, rows.length - 1)];
    if (next) {
      if (addsToSelection(event)) setCurrentKey(next.key);
      else choose(next, event, "tracks");
      show(next);
    } else if (addsToSelection(event) && event.key === "a") {
      goSide(file, { threads: [] });
    } else if (current && (event.key === " " || event.key === "Enter")) {
      choose(current, { ctrlKey: event.key === " ", metaKey: false, shiftKey: false });
    } else if (current && event.key === (current.open ? "ArrowLeft" : "ArrowRight")) {
      if (current.open !== null) toggle(current.key);
    } else {
      return false;
    }
    return true;
  };
  return { current, choose, toggle, onKey };
}
