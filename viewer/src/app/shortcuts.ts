// The keys that work anywhere on the page, but in a text field.

import { onTransformKey } from "../calls/transformKeys";
import { ROOT } from "../protocol";
import { copyCommand, revealHeaviest, selectedTarget } from "../state/actions";
import { hasTab } from "../state/query";
import {
  changeSides,
  filesForKeys,
  panPreview,
  scalePreview,
  zoomIn,
  zoomOut,
} from "../state/rangeActions";
import type { Session } from "../state/session";
import { canInvert, isMarkerTab, TABS, togglingSidebar, type Tab } from "../state/view";
import { nameRange } from "../timeline/notes";
import { focusField, focusPrimary, isPlainKey } from "../ui/focus";

export interface Shortcut {
  keys: readonly string[];
  label: string;
  run: (session: Session, key: string) => void;
}

/** The selection comes along: as its function into the list, and back as a node that is in sight. */
export function showTab({ view, go, selected, profile }: Session, tab: Tab): void {
  if (!hasTab(profile, tab) || tab === view.tab) return;
  const func = selected.detail?.function.func;
  go(tab === "functions" && func !== undefined ? { tab, func } : { tab });
  if (view.tab === "functions" && view.func !== null && view.func !== func)
    selected.revealFunction(view.func);
  else selected.revealAgain();
}

/** Undoes one thing, the most passing first. */
function dismiss(session: Session): void {
  const { view, go, amend, selected, flameRoot } = session;
  const files = filesForKeys(session);
  if (view.listed !== null) {
    go({ listed: null });
    focusPrimary();
  } else if (view.tab === "flame" && flameRoot.id !== null) flameRoot.set(null);
  else if (files.some((file) => view.sides[file].wait))
    changeSides(session, files, () => ({ wait: null }));
  else if (files.some((file) => view.sides[file].preview))
    changeSides(session, files, () => ({ preview: null }));
  else if (isMarkerTab(view.tab)) amend({ marker: null });
  else if (view.tab === "functions") amend({ func: null });
  else selected.set(null);
}

export const VIEW_SHORTCUTS: readonly Shortcut[] = [
  {
    keys: TABS.map((_, index) => String(index + 1)),
    label: "Open a tab",
    run(session, key) {
      showTab(session, TABS[Number(key) - 1] ?? "tree");
      focusPrimary();
    },
  },
  { keys: ["/"], label: "Search", run: () => focusField("search") },
  {
    keys: ["i"],
    label: "Invert",
    run: ({ view, go }) => canInvert(view.tab) && go({ invert: !view.invert }),
  },
  {
    keys: ["h"],
    label: "Follow the heaviest path",
    run: (s) =>
      canInvert(s.view.tab) &&
      s.attempt(revealHeaviest(s, s.selected.detail ? (s.selected.id ?? ROOT) : ROOT)),
  },
  {
    keys: ["Backspace"],
    label: "Remove the last transform",
    run: ({ view, go }) => go({ transforms: view.transforms.slice(0, -1) }),
  },
  {
    keys: ["y"],
    label: "Copy as command",
    run: (session) => session.attempt(copyCommand(session)),
  },
  {
    keys: ["b"],
    label: "Show or hide the sidebar",
    run: ({ amend, narrow }) => amend((view) => togglingSidebar(view, narrow)),
  },
  { keys: ["Escape"], label: "Close the code, or deselect", run: dismiss },
  { keys: ["e"], label: "List the findings", run: ({ openDialog }) => openDialog("findings") },
  { keys: ["?"], label: "This help", run: ({ openDialog }) => openDialog("help") },
];

export const TIME_SHORTCUTS: readonly Shortcut[] = [
  {
    keys: ["+", "-"],
    label: "Narrow or widen the range",
    run: (session, key) => scalePreview(session, filesForKeys(session), key === "+" ? 0.5 : 2),
  },
  {
    keys: ["[", "]"],
    label: "Move the range",
    run: (session, key) => panPreview(session, filesForKeys(session), key === "[" ? -0.25 : 0.25),
  },
  {
    keys: ["z"],
    label: "Zoom into the range",
    run: zoomIn,
  },
  { keys: ["u"], label: "Zoom out one step", run: zoomOut },
  {
    keys: ["n"],
    label: "Name the range, and add a note",
    run: (session) => nameRange(session, filesForKeys(session).at(-1) ?? 0),
  },
  {
    keys: ["t"],
    label: "Filter tracks",
    run: (session) => focusField(`track-filter-${filesForKeys(session)[0]}`),
  },
];

export function onShortcut(session: Session, event: KeyboardEvent): void {
  if (!isPlainKey(event)) return;
  const key = event.key === "=" ? "+" : event.key;
  const shortcut = [...VIEW_SHORTCUTS, ...TIME_SHORTCUTS].find(({ keys }) => keys.includes(key));
  if (shortcut) {
    shortcut.run(session, key);
    event.preventDefault();
  } else if (!isMarkerTab(session.view.tab) && session.view.tab !== "waits") {
    onTransformKey(session, event, selectedTarget(session));
  }
}
