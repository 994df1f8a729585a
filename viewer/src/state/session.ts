// What every component can reach: the engine, the view, and the ways to change it.

import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Engine } from "../connect";
import type { AnswerOf, Description, FileIndex, Profile, Scope, View } from "../protocol";
import type { MenuSpec } from "../ui/Menu";
import type { History } from "./useHistory";
import type { RememberedNode } from "./useNode";
import type { Note, Side } from "./view";

export type DialogSpec = "help" | "info" | "findings" | { file: FileIndex; note: Note };

export interface Session extends History {
  engine: Engine;
  description: Description;
  /** What the tabs show: a file, its profile, its query, and the tree, which may be a difference. */
  file: FileIndex;
  profile: Profile;
  scope: Scope;
  calls: View;
  /** The findings of the whole file that is shown; undefined until they arrive. */
  explained: AnswerOf<"explain"> | undefined;
  selected: RememberedNode;
  flameRoot: RememberedNode;
  /** The window has too little width for both long names and a sidebar. */
  narrow: boolean;
  /** `go`, for the fields of one file. */
  goSide: (file: FileIndex, change: Partial<Side>, gesture?: unknown) => void;
  openMenu: (menu: MenuSpec) => void;
  openDialog: (dialog: DialogSpec) => void;
  /** Shows a line of text for a moment. */
  say: (text: string) => void;
  /** Lets work run on, and tells the user if it fails. */
  attempt: (work: Promise<unknown>) => void;
}

export const SessionContext = createContext<Session | null>(null);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error("There is no session above this component.");
  return session;
}
