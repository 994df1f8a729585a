// The keys that work anywhere on the page, but in a text field.

import { ROOT } from "../protocol";
import {
  copyCommand,
  panPreview,
  revealHeaviest,
  scalePreview,
  transformByKey,
} from "../state/actions";
import { hasTab } from "../state/query";
import { zoomedIn } from "../state/range";
import type { Session } from "../state/session";
import { TRANSFORM_KINDS } from "../state/transforms";
import { canInvert, isMarkerTab, TABS, togglingSidebar, type Tab } from "../state/view";
import { focusField, focusPrimary } from "../ui/focus";

export interface Shortcut {
  keys: readonly string[];
  label: string;
  run: (session: Session, key: string) => void;
}

export function showTab({ go, selected, profile }: Session, tab: Tab): void {
  if (!hasTab(profile, tab)) return;
  // The selection comes along: into sight in a tree, and as its function in the list.
  const func = tab === "functions" ? selected.detail?.function.func : undefined;
  go(func === undefined ? { tab } : { tab, func });
  selected.revealAgain();
}

function zoomOut({ view, file, goSide }: Session): void {
  const { zooms, preview } = view.sides[file];
  goSide(file, preview ? { preview: null } : { zooms: zooms.slice(0, -1) });
}

/** Undoes one thing, the most passing first. */
function dismiss({ view, file, go, goSide, amend, selected, flameRoot }: Session): void {
  if (view.listed !== null) {
    go({ listed: null });
    focusPrimary();
  } else if (view.tab === "flame" && flameRoot.id !== null) flameRoot.set(null);
  else if (view.sides[file].preview) goSide(file, { preview: null });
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
    run: ({ amend }) => amend(togglingSidebar),
  },
  { keys: ["Escape"], label: "Close the code, or deselect", run: dismiss },
  { keys: ["?"], label: "This help", run: ({ openDialog }) => openDialog("help") },
];

export const TIME_SHORTCUTS: readonly Shortcut[] = [
  {
    keys: ["+", "-"],
    label: "Narrow or widen the range",
    run: (session, key) => scalePreview(session, key === "+" ? 0.5 : 2),
  },
  {
    keys: ["[", "]"],
    label: "Move the range",
    run: (session, key) => panPreview(session, key === "[" ? -0.25 : 0.25),
  },
  {
    keys: ["z"],
    label: "Zoom into the range",
    run: ({ view, file, goSide }) => goSide(file, zoomedIn(view.sides[file])),
  },
  { keys: ["u"], label: "Zoom out one step", run: zoomOut },
  { keys: ["t"], label: "Filter tracks", run: ({ file }) => focusField(`track-filter-${file}`) },
];

function isTyping({ target }: KeyboardEvent): boolean {
  return (
    target instanceof HTMLSelectElement ||
    (target instanceof HTMLInputElement && target.type !== "checkbox")
  );
}

export function onShortcut(session: Session, event: KeyboardEvent): void {
  const modified =
    (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (event.defaultPrevented || modified || isTyping(event)) return;
  const key = event.key === "=" ? "+" : event.key;
  const shortcut = [...VIEW_SHORTCUTS, ...TIME_SHORTCUTS].find(({ keys }) => keys.includes(key));
  if (shortcut) {
    shortcut.run(session, key);
  } else if (TRANSFORM_KINDS.some((kind) => kind.key === key) && !isMarkerTab(session.view.tab)) {
    session.attempt(transformByKey(session, key));
  } else {
    return;
  }
  event.preventDefault();
}
