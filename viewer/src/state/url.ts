// The view as the URL's fragment, and back. Links last for ever: a change of meaning needs a new
// VERSION, and code here that still reads the old ones.

import type { WaitPlace } from "../protocol";
import { parseRange, rangeText, type Range } from "./range";
import { isTransform } from "./transforms";
import {
  DEFAULT_SIDE,
  DEFAULT_VIEW,
  FUNCTION_SORTS,
  GROUPINGS,
  IMPLEMENTATIONS,
  impliedStates,
  LISTINGS,
  MARKER_SORTS,
  SHOWN,
  STATES,
  TABS,
  type Note,
  type Side,
  type Transform,
  type ViewState,
} from "./view";

export const VERSION = 1;
const MOST_THREADS = 1_000_000;

/** `read` gives undefined for a text that makes no sense, which leaves the default. */
interface Codec<T> {
  write(value: T): string;
  read(text: string): T | undefined;
}
type Fields<T> = { [K in keyof T]: readonly [name: string, codec: Codec<T[K]>] };

const text: Codec<string> = { write: (value) => value, read: (value) => value };
const flag: Codec<boolean> = { write: (on) => (on ? "1" : "0"), read: (value) => value !== "0" };
const optionalFlag: Codec<boolean | null> = {
  ...flag,
  write: (on) => (on === null ? "" : flag.write(on)),
};
const id: Codec<number | null> = {
  write: String,
  read: (value) => (/^\d{1,15}$/.test(value) ? Number(value) : undefined),
};
const range: Codec<Range> = { write: rangeText, read: (value) => parseRange(value) ?? undefined };
const optionalRange: Codec<Range | null> = { ...range, write: (r) => (r ? rangeText(r) : "") };

function oneOf<T extends string>(choices: readonly T[]): Codec<T> {
  return { write: String, read: (value) => choices.find((choice) => choice === value) };
}

function listOf<T>(item: Codec<T>): Codec<readonly T[]> {
  return {
    write: (items) => items.map((value) => item.write(value)).join(","),
    read(value) {
      const items = value.split(",").flatMap((part) => {
        const read = item.read(part);
        return read === undefined ? [] : [read];
      });
      return items.length > 0 ? items : undefined;
    },
  };
}

/** "0-3,7", since a pool may have a thousand threads. */
const indexes: Codec<readonly number[]> = {
  write(numbers) {
    const runs: [number, number][] = [];
    for (const number of numbers) {
      const run = runs.at(-1);
      if (run?.[1] === number - 1) run[1] = number;
      else runs.push([number, number]);
    }
    return runs.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(",");
  },
  read(value) {
    const numbers = new Set<number>();
    for (const [, first, last] of value.matchAll(/(\d+)(?:-(\d+))?/g)) {
      const end = Math.min(Number(last ?? first), MOST_THREADS);
      for (let number = Number(first); number <= end; number++) numbers.add(number);
    }
    return [...numbers].sort((a, b) => a - b);
  },
};

/** Each is "START:END:NAME:TEXT". The name and the text escape %, : and , as a URL does. */
const note: Codec<Note> = {
  write: ({ range, name, text }) =>
    [rangeText(range), ...[name, text].map((it) => it.replace(/[%:,]/g, encodeURIComponent))].join(
      ":",
    ),
  read(value) {
    const range = parseRange(value);
    const [name = "", text = ""] = value
      .split(":")
      .slice(2)
      .map((part) => part.replace(/%(25|3A|2C)/g, decodeURIComponent));
    return range ? { range, name, text } : undefined;
  },
};

/** "THREAD:TIME" */
const waitPlace: Codec<WaitPlace | null> = {
  write: (place) => (place ? `${place.thread}:${place.time_ms}` : ""),
  read(value) {
    const [, thread, time] = /^(\d{1,9}):(-?\d{1,12}(?:\.\d+)?)$/.exec(value) ?? [];
    return time === undefined ? undefined : { thread: Number(thread), time_ms: Number(time) };
  },
};

const SIDE_FIELDS: Fields<Side> = {
  threads: ["threads", indexes],
  zooms: ["zoom", listOf(range)],
  preview: ["range", optionalRange],
  trackFilter: ["tracks", text],
  showQuiet: ["quiet", flag],
  toggled: ["toggled", listOf(text)],
  hidden: ["hidden", listOf(text)],
  pinned: ["pinned", listOf(text)],
  notes: ["notes", listOf(note)],
  wait: ["wait", waitPlace],
};

type Shared = Omit<ViewState, "sides" | "transforms">;
const VIEW_FIELDS: Fields<Shared> = {
  tab: ["tab", oneOf(TABS)],
  states: ["state", listOf(oneOf(STATES))],
  criticalPath: ["critical-path", flag],
  implementation: ["implementation", oneOf(IMPLEMENTATIONS)],
  search: ["search", text],
  invert: ["invert", flag],
  value: ["value", text],
  by: ["by", oneOf(GROUPINGS)],
  shown: ["show", oneOf(SHOWN)],
  absolute: ["absolute", flag],
  icicle: ["icicle", flag],
  node: ["node", text],
  flameRoot: ["flame-root", text],
  func: ["function", id],
  functionSort: ["function-sort", oneOf(FUNCTION_SORTS)],
  marker: ["marker", id],
  markerSearch: ["marker-search", text],
  markerName: ["marker-name", text],
  markerSort: ["marker-sort", oneOf(MARKER_SORTS)],
  histogram: ["histogram", text],
  slow: ["slow", text],
  fast: ["fast", text],
  againstFast: ["against-fast", flag],
  heatColumnMs: ["heat-column", id],
  object: ["object", id],
  listed: ["code", id],
  listing: ["code-as", oneOf(LISTINGS)],
  sidebar: ["sidebar", optionalFlag],
  chartSidebar: ["chart-sidebar", flag],
};

/** After the names of the second file's fields. */
const SECOND = "2";

function writeFields<T>(fields: Fields<T>, value: T, usual: T, suffix = ""): string[][] {
  return (Object.keys(fields) as (keyof T)[]).flatMap((key) => {
    const [name, codec] = fields[key];
    const written = codec.write(value[key]);
    return written === codec.write(usual[key]) ? [] : [[name + suffix, written]];
  });
}

function readFields<T>(fields: Fields<T>, form: URLSearchParams, usual: T, suffix = ""): T {
  const value = { ...usual };
  for (const key of Object.keys(fields) as (keyof T)[]) {
    const [name, codec] = fields[key];
    const written = form.get(name + suffix);
    if (written !== null) value[key] = codec.read(written) ?? usual[key];
  }
  return value;
}

/** What the fields are when the fragment leaves them out. */
function usualFor(view: Shared): Shared {
  return { ...DEFAULT_VIEW, states: impliedStates(view) ?? DEFAULT_VIEW.states };
}

export function toFragment(view: ViewState): string {
  const form = new URLSearchParams([
    ["v", String(VERSION)],
    ...writeFields(SIDE_FIELDS, view.sides[0], DEFAULT_SIDE),
    ...writeFields(SIDE_FIELDS, view.sides[1], DEFAULT_SIDE, SECOND),
    ...view.transforms.map((transform) => [...transform]),
    ...writeFields<Shared>(VIEW_FIELDS, view, usualFor(view)),
  ]);
  return `#${form.toString().replace(/%2C|%3A/g, decodeURIComponent)}`;
}

/** Null if the fragment holds no view. `newer` warns that some of it may have been missed. */
export function fromFragment(fragment: string): { view: ViewState; newer: boolean } | null {
  const form = new URLSearchParams(fragment.replace(/^#/, ""));
  if (!form.has("v")) return null;
  const view: ViewState = {
    ...readFields(VIEW_FIELDS, form, usualFor(readFields<Shared>(VIEW_FIELDS, form, DEFAULT_VIEW))),
    sides: [
      readFields(SIDE_FIELDS, form, DEFAULT_SIDE),
      readFields(SIDE_FIELDS, form, DEFAULT_SIDE, SECOND),
    ],
    transforms: [...form].flatMap(([name, value]): Transform[] =>
      isTransform(name) ? [[name, value]] : [],
    ),
  };
  return { view, newer: Number(form.get("v")) > VERSION };
}
