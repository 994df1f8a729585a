// Between the page's view and the engine's query.

import type {
  Description,
  FileIndex,
  MarkerScope,
  Profile,
  Query,
  Scope,
  State,
  View,
} from "../protocol";
import { parseRange, rangeText, wholeRange } from "./range";
import { threadFilter } from "./threads";
import { isTransform } from "./transforms";
import {
  canCompare,
  canInvert,
  DEFAULT_SIDE,
  DEFAULT_VIEW,
  GROUPINGS,
  IMPLEMENTATIONS,
  impliedStates,
  STATES,
  type Side,
  type Transform,
  type ViewState,
} from "./view";

export function profileOf({ profiles }: Description, file: FileIndex): Profile {
  return profiles[file] ?? profiles[0];
}

/** The file that the tabs show; of a difference, the later one. */
export function shownFile(view: ViewState, { profiles }: Description): FileIndex {
  return profiles.length === 2 && view.shown !== "before" ? 1 : 0;
}

export function isInverted(view: ViewState): boolean {
  return view.invert && canInvert(view.tab);
}

/** The settings on which a query's states depend, if it names none. */
type Counting = Pick<ViewState, "value" | "criticalPath" | "by">;

/** The states that such a query takes: running, unless these settings are about waits. */
function usualStates({ values, default_value }: Profile, view: Counting): readonly State[] {
  const chosen = values.find(({ name }) => name === view.value) ?? values[default_value];
  return impliedStates(view) ?? chosen?.states ?? DEFAULT_VIEW.states;
}

/** A change of those settings brings its own states, unless the user has chosen some. */
export function withUsualStates(
  view: ViewState,
  profile: Profile,
  change: Partial<Counting>,
): Partial<ViewState> {
  const untouched = view.states.join() === usualStates(profile, view).join();
  return untouched ? { ...change, states: usualStates(profile, { ...view, ...change }) } : change;
}

export function withValue(view: ViewState, profile: Profile, value: string): Partial<ViewState> {
  return withUsualStates(view, profile, { value });
}

export function queryOf(view: ViewState, description: Description, file: FileIndex): Query {
  const { threads, zooms, preview } = view.sides[file];
  const range = preview ?? zooms.at(-1);
  const usual = view.states.join() === usualStates(profileOf(description, file), view).join();
  const states = view.states.length === STATES.length ? "all" : view.states.join(",");
  const given = (...options: Query): Query => options.filter(([, value]) => value !== "");
  return [
    ...given(
      ["threads", threads.length > 0 ? threadFilter(profileOf(description, file), threads) : ""],
      ["state", usual ? "" : states],
      ["range", range ? rangeText(range) : ""],
      ["value", view.value],
      ["by", view.by],
    ),
    ...(view.criticalPath ? ([["critical-path", ""]] as const) : []),
    ...view.transforms,
    ...given(
      ["implementation", view.implementation === "all" ? "" : view.implementation],
      ["search", view.search.trim()],
    ),
    ...(isInverted(view) ? ([["invert", ""]] as const) : []),
  ];
}

export function scopeOf(view: ViewState, description: Description): Scope {
  const file = shownFile(view, description);
  return { file, query: queryOf(view, description, file) };
}

/** The Waits tab counts blocked and idle time, whichever states the other tabs show. */
export function waitsScope(view: ViewState, description: Description): Scope {
  const { file, query } = scopeOf(view, description);
  return { file, query: without(query, "state", "by", "value") };
}

/** Whether the samples are limited to the slow markers that were selected in a histogram. */
export function hasTail({ transforms, slow }: ViewState): boolean {
  return transforms.some(([option, value]) => option === "during" && value === slow);
}

/** The view with `during` in place of the slow markers; with null, with neither. */
export function replacingTail(view: ViewState, during: string | null): ViewState {
  const transforms = view.transforms.flatMap((transform): Transform[] => {
    if (transform[0] !== "during" || transform[1] !== view.slow) return [transform];
    return during === null ? [] : [["during", during]];
  });
  return { ...view, transforms };
}

/** The tree that the tabs show: one file's, or the difference of two files or of slow and fast. */
export function callsOf(view: ViewState, description: Description): View {
  const scope = scopeOf(view, description);
  const { file = 0 } = scope;
  const { absolute } = view;
  if (!canCompare(view.tab)) return scope;
  if (view.againstFast && hasTail(view)) {
    const before = queryOf(replacingTail(view, view.fast), description, file);
    return { ...scope, before, before_file: file, absolute };
  }
  if (file === 0 || view.shown !== "difference") return scope;
  return { ...scope, before: queryOf(view, description, 0), absolute };
}

/** Whether the tree is the difference of two files. */
export function comparesFiles({ before, before_file }: View): boolean {
  return before !== undefined && before_file === undefined;
}

/** What the two sides of a difference are called. */
export function sideNames(calls: View): readonly [string, string] {
  return comparesFiles(calls) ? ["Before", "After"] : ["Fast", "Slow"];
}

/** Names the trees among which a function's id keeps its meaning. */
export function functionNumbering(view: ViewState, description: Description): string {
  const { file, before, before_file = 0 } = callsOf(view, description);
  return before ? `${before_file} against ${file}` : String(file);
}

/** Names the trees among which a node's id keeps its meaning. */
export function treeKind(view: ViewState, description: Description): string {
  return `${functionNumbering(view, description)} ${isInverted(view) ? "inverted" : "plain"}`;
}

export function markerFilter(view: ViewState): Pick<MarkerScope, "search" | "name"> {
  return { search: view.markerSearch, name: view.markerName || undefined };
}

export function without(query: Query, ...options: Query[number][0][]): Query {
  return query.filter(([option]) => !options.includes(option));
}

/** The view that the options of `tokay view` ask for. */
export function firstView(description: Description): ViewState {
  const { query } = description;
  const options = new Map(query);
  const counting = {
    value: options.get("value") ?? "",
    criticalPath: options.has("critical-path"),
    by: GROUPINGS.find((name) => name === options.get("by")) ?? "",
  };
  const states = options.get("state")?.split(",") ?? usualStates(description.profiles[0], counting);
  const side = (file: FileIndex): Side => {
    const profile = description.profiles[file];
    const range = options.get("range");
    const zoom = profile && range && parseRange(range, wholeRange(profile));
    return { ...DEFAULT_SIDE, threads: description.threads[file] ?? [], zooms: zoom ? [zoom] : [] };
  };
  return {
    ...DEFAULT_VIEW,
    sides: [side(0), side(1)],
    states: STATES.filter((state) => states.some((name) => name === state || name === "all")),
    transforms: query.filter((pair): pair is Transform => isTransform(pair[0])),
    implementation: IMPLEMENTATIONS.find((name) => name === options.get("implementation")) ?? "all",
    search: options.get("search") ?? "",
    invert: options.has("invert"),
    ...counting,
  };
}

/** A profile without times has no charts over time, and no markers. */
export function hasTab(profile: Profile, tab: ViewState["tab"]): boolean {
  if (tab === "waits") return profile.has_waits;
  return !profile.timeless || canCompare(tab);
}

/** Drops what a link to another profile, or a mangled one, asks for in vain. */
export function fitted(view: ViewState, description: Description): ViewState {
  const side = (file: FileIndex): Side => {
    const { threads, timeless } = profileOf(description, file);
    const asked = view.sides[file];
    const wait = asked.wait && asked.wait.thread < threads.length ? asked.wait : null;
    const fit = {
      ...asked,
      wait,
      threads: asked.threads.filter((thread) => thread < threads.length),
    };
    return timeless ? { ...fit, zooms: [], preview: null } : fit;
  };
  const profile = profileOf(description, shownFile(view, description));
  return { ...view, tab: hasTab(profile, view.tab) ? view.tab : "tree", sides: [side(0), side(1)] };
}
