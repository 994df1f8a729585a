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

/** The states that a query takes if it names none: running, unless the value has only waits. */
function usualStates({ values, default_value }: Profile, value: string): readonly State[] {
  const chosen = values.find(({ name }) => name === value) ?? values[default_value];
  return chosen?.states ?? DEFAULT_VIEW.states;
}

/** Another value brings its own states, unless the user has chosen some. */
export function withValue(view: ViewState, profile: Profile, value: string): Partial<ViewState> {
  const untouched = view.states.join() === usualStates(profile, view.value).join();
  return untouched ? { value, states: usualStates(profile, value) } : { value };
}

export function queryOf(view: ViewState, description: Description, file: FileIndex): Query {
  const { threads, zooms, preview } = view.sides[file];
  const range = preview ?? zooms.at(-1);
  const usual = view.states.join() === usualStates(profileOf(description, file), view.value).join();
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
  const value = options.get("value") ?? "";
  const states = options.get("state")?.split(",") ?? usualStates(description.profiles[0], value);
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
    value,
    by: GROUPINGS.find((name) => name === options.get("by")) ?? "",
  };
}

/** A profile without times has no charts over time, and no markers. */
export function hasTab(profile: Profile, tab: ViewState["tab"]): boolean {
  return !profile.timeless || canCompare(tab);
}

/** Drops what a link to another profile, or a mangled one, asks for in vain. */
export function fitted(view: ViewState, description: Description): ViewState {
  const side = (file: FileIndex): Side => {
    const { threads, timeless } = profileOf(description, file);
    const asked = view.sides[file];
    const fit = { ...asked, threads: asked.threads.filter((thread) => thread < threads.length) };
    return timeless ? { ...fit, zooms: [], preview: null } : fit;
  };
  const profile = profileOf(description, shownFile(view, description));
  return { ...view, tab: hasTab(profile, view.tab) ? view.tab : "tree", sides: [side(0), side(1)] };
}
