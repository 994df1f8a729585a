// Everything that decides what the page shows. It lives in the URL; see url.ts.

import type { FileIndex, FuncId, MarkerId, State, TransformOption, WaitPlace } from "../protocol";
import type { Range } from "./range";

export const TABS = [
  "tree",
  "flame",
  "stacks",
  "functions",
  "markers",
  "table",
  "durations",
  "heat",
  "waits",
] as const;
export const STATES = ["running", "ready", "blocked", "idle"] as const satisfies State[];
export const IMPLEMENTATIONS = ["all", "native", "managed"] as const;
export const GROUPINGS = [
  "",
  "thread",
  "pool",
  "process",
  "executable",
  "library",
  "package",
  "state",
  "wait",
] as const;
export const SHOWN = ["before", "difference", "after"] as const;
export const FUNCTION_SORTS = ["self", "total", "name"] as const;
export const MARKER_SORTS = ["start", "duration", "name"] as const;
export const LISTINGS = ["source", "assembly"] as const;

export type Tab = (typeof TABS)[number];
export type Transform = readonly [TransformOption, string];

/** A range that the user has named. */
export interface Note {
  range: Range;
  name: string;
  text: string;
}

/** What each file of a comparison has for itself. */
export interface Side {
  /** In rising order. None stands for all. */
  threads: readonly number[];
  /** Each lies inside the one before it. */
  zooms: readonly Range[];
  /** The range that was dragged out, but not yet zoomed into. */
  preview: Range | null;
  trackFilter: string;
  showQuiet: boolean;
  /** Keys of tracks: the pools that are open and the processes that are closed. */
  toggled: readonly string[];
  hidden: readonly string[];
  /** Keys of the tracks that stay at the top, in the order in which they were pinned. */
  pinned: readonly string[];
  notes: readonly Note[];
  /** The wait whose arrow is drawn. */
  wait: WaitPlace | null;
}

export interface ViewState {
  tab: Tab;
  sides: readonly [Side, Side];
  states: readonly State[];
  criticalPath: boolean;
  transforms: readonly Transform[];
  implementation: (typeof IMPLEMENTATIONS)[number];
  search: string;
  invert: boolean;
  value: string;
  by: (typeof GROUPINGS)[number];
  /** Of a comparison. */
  shown: (typeof SHOWN)[number];
  absolute: boolean;
  /** The flame graph hangs from the top. */
  icicle: boolean;
  /** Keys of nodes, or "": the selected one, and the one that the flame graph is zoomed to. */
  node: string;
  flameRoot: string;
  func: FuncId | null;
  functionSort: (typeof FUNCTION_SORTS)[number];
  marker: MarkerId | null;
  markerSearch: string;
  /** Only the markers of exactly this name; "" for all. */
  markerName: string;
  markerSort: (typeof MARKER_SORTS)[number];
  /** The name of the markers whose histogram is shown; "" for those with the largest total. */
  histogram: string;
  /** Values of "during": the slow tail that was selected in a histogram, and the other markers. */
  slow: string;
  fast: string;
  /** While the slow tail is among the transforms, the trees compare it with the fast markers. */
  againstFast: boolean;
  /** The time that a column of the heat map spans; null leaves it to the engine. */
  heatColumnMs: number | null;
  /** The selected row of the Waits tab; null for the first. */
  object: FuncId | null;
  /** The function whose code is open. */
  listed: FuncId | null;
  listing: (typeof LISTINGS)[number];
  /** Null leaves it to the width of the window. */
  sidebar: boolean | null;
  /** The charts over time have their own setting, since without a sidebar they line up with the tracks.
   * The Waits tab shares it, as it has details of its own. */
  chartSidebar: boolean;
}

export const DEFAULT_SIDE: Side = {
  threads: [],
  zooms: [],
  preview: null,
  trackFilter: "",
  showQuiet: false,
  toggled: [],
  hidden: [],
  pinned: [],
  notes: [],
  wait: null,
};

export const DEFAULT_VIEW: ViewState = {
  tab: "tree",
  sides: [DEFAULT_SIDE, DEFAULT_SIDE],
  states: ["running"],
  criticalPath: false,
  transforms: [],
  implementation: "all",
  search: "",
  invert: false,
  value: "",
  by: "",
  shown: "difference",
  absolute: false,
  icicle: false,
  node: "",
  flameRoot: "",
  func: null,
  functionSort: "self",
  marker: null,
  markerSearch: "",
  markerName: "",
  markerSort: "start",
  histogram: "",
  slow: "",
  fast: "",
  againstFast: false,
  heatColumnMs: null,
  object: null,
  listed: null,
  listing: "source",
  sidebar: null,
  chartSidebar: false,
};

/** The states that the critical path and the grouping by wait bring with them, if either is on. */
export function impliedStates(
  view: Pick<ViewState, "criticalPath" | "by">,
): readonly State[] | undefined {
  if (view.criticalPath) return STATES;
  return view.by === "wait" ? ["blocked", "idle"] : undefined;
}

export function withSide(view: ViewState, file: FileIndex, change: Partial<Side>): ViewState {
  const [first, second] = view.sides;
  const side = { ...view.sides[file], ...change };
  return { ...view, sides: file === 0 ? [side, second] : [first, side] };
}

/** Functions and markers are numbered for each file, so those that were chosen are let go. */
export function showing(view: ViewState, shown: ViewState["shown"]): Partial<ViewState> {
  if (shown === view.shown && !view.againstFast) return {};
  return { shown, againstFast: false, func: null, marker: null, listed: null };
}

export function isMarkerTab(tab: Tab): boolean {
  return tab === "markers" || tab === "table" || tab === "durations";
}

function sidebarField(tab: Tab): "sidebar" | "chartSidebar" {
  return tab === "stacks" || tab === "markers" || tab === "waits" ? "chartSidebar" : "sidebar";
}

/** In a narrow window the tables need the room for names, so the sidebar waits to be needed. */
export function hasSidebar(view: ViewState, narrow: boolean): boolean {
  return (
    view[sidebarField(view.tab)] ??
    (!narrow || view.tab === "heat" || (view.tab === "table" && view.marker !== null))
  );
}

export function togglingSidebar(view: ViewState, narrow: boolean): Partial<ViewState> {
  return { [sidebarField(view.tab)]: !hasSidebar(view, narrow) };
}

/** The other tabs have no inverted form, and leave the setting alone. */
export function canInvert(tab: Tab): boolean {
  return tab === "tree" || tab === "flame";
}

export function canCompare(tab: Tab): boolean {
  return canInvert(tab) || tab === "functions";
}

/** `items` without `item` if it has it, and with it otherwise. */
export function toggled<T>(items: readonly T[], item: T): T[] {
  return items.includes(item) ? items.filter((other) => other !== item) : [...items, item];
}
