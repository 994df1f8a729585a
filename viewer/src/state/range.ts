// Stretches of time, in milliseconds, and how zooming and panning move them.

import type { Profile } from "../protocol";
import type { Side } from "./view";

export type Range = readonly [start: number, end: number];

const SHORTEST_MS = 0.001;

export function clamp(value: number, low: number, high: number): number {
  return Math.max(low, Math.min(value, high));
}

export function lengthOf([start, end]: Range): number {
  return end - start;
}

/** Where `time` lies in the range, from 0 to 1. */
export function fractionOf(range: Range, time: number): number {
  return (time - range[0]) / lengthOf(range);
}

export function timeAt(range: Range, fraction: number): number {
  return range[0] + fraction * lengthOf(range);
}

/** Ends in order, and with no more digits than a screen can tell apart, for short commands. */
export function between(a: number, b: number): Range {
  const start = Math.min(a, b);
  const end = Math.max(a, b, start + SHORTEST_MS);
  const digits = clamp(3 - Math.floor(Math.log10(end - start)), 0, 6);
  return [Number(start.toFixed(digits)), Number(end.toFixed(digits))];
}

/** Keeps the length, unless `bounds` is shorter. */
export function moved(range: Range, by: number, bounds: Range): Range {
  const length = Math.min(lengthOf(range), lengthOf(bounds));
  const start = clamp(range[0] + by, bounds[0], bounds[1] - length);
  return between(start, start + length);
}

/** Scales about the point at `fraction`. Null once it covers `bounds`. */
export function scaled(
  range: Range,
  factor: number,
  fraction: number,
  bounds: Range,
): Range | null {
  const length = Math.max(lengthOf(range) * factor, SHORTEST_MS);
  if (length >= lengthOf(bounds)) return null;
  const start = timeAt(range, fraction) - fraction * length;
  return moved([start, start + length], 0, bounds);
}

export function wholeRange(profile: Profile): Range {
  return [0, Math.max(profile.duration_ms, SHORTEST_MS)];
}

/** What the timeline spans. */
export function zoomedRange(side: Side, profile: Profile): Range {
  return side.zooms.at(-1) ?? wholeRange(profile);
}

export function zoomedIn(side: Side): Partial<Side> {
  return side.preview ? { zooms: [...side.zooms, side.preview], preview: null } : {};
}

/** Previews a range, leaving the zooms that do not hold it. */
export function previewing(side: Side, preview: Range): Partial<Side> {
  return {
    preview,
    zooms: side.zooms.filter(([from, to]) => from <= preview[0] && preview[1] <= to),
  };
}

/** Times are whole nanoseconds, so nothing is lost, and there is never an exponent. */
export function rangeText(range: Range): string {
  return range.map((time) => time.toFixed(6).replace(/\.?0+$/, "")).join(":");
}

/** Reads "START:END". A missing side is that of `open`, where there is one. */
export function parseRange(text: string, open: Range = [NaN, NaN]): Range | null {
  const [from, to] = text.split(":");
  const range = [from ? Number(from) : open[0], to ? Number(to) : open[1]] as const;
  return range.every(Number.isFinite) && range[0] < range[1] ? range : null;
}
