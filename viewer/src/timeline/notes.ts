// Named ranges: making one, going to one, and laying their labels out.

import type { FileIndex } from "../protocol";
import { clamp, fractionOf, lengthOf, previewing, type Range } from "../state/range";
import type { Session } from "../state/session";
import type { Note } from "../state/view";
import { formatTime } from "../text/format";

export function sameRange(a: Range, b: Range): boolean {
  return a[0] === b[0] && a[1] === b[1];
}

export function rangeLabel(range: Range): string {
  return range.map((time) => formatTime(time, lengthOf(range) / 20)).join(" to ");
}

/** Opens the dialog that names the selected range, or else the one that is zoomed into. */
export function nameRange({ view, openDialog, say }: Session, file: FileIndex): void {
  const { preview, zooms, notes } = view.sides[file];
  const range = preview ?? zooms.at(-1);
  if (!range) return say("Drag across the tracks to select a range first.");
  const note = notes.find((other) => sameRange(other.range, range));
  openDialog({ file, note: note ?? { range, name: "", text: "" } });
}

/** Replaces the note of a range, or with null removes it. */
export function setNote(session: Session, file: FileIndex, range: Range, note: Note | null): void {
  const others = session.view.sides[file].notes.filter((other) => !sameRange(other.range, range));
  const notes = [...others, ...(note ? [note] : [])].sort((a, b) => a.range[0] - b.range[0]);
  session.goSide(file, { notes });
}

export function selectNote({ view, goSide }: Session, file: FileIndex, { range }: Note): void {
  goSide(file, previewing(view.sides[file], range));
}

export interface PlacedNote {
  note: Note;
  lane: number;
  /** In pixels: the range itself, and the label, which may be wider. */
  bar: Range;
  label: Range;
}

const CHARACTER_WIDTH = 7;
const LABEL_PADDING = 14;
const WIDEST_LABEL = 220;

/** Each of the notes in sight takes the first lane in which it overlaps no other. */
export function placeNotes(notes: readonly Note[], range: Range, width: number): PlacedNote[] {
  const ends: number[] = [];
  const xOf = (time: number) => Math.round(clamp(fractionOf(range, time), 0, 1) * width);
  return notes
    .filter((note) => note.range[1] > range[0] && note.range[0] < range[1])
    .map((note) => {
      const bar = [xOf(note.range[0]), xOf(note.range[1])] as const;
      const needed = Math.min(note.name.length * CHARACTER_WIDTH + LABEL_PADDING, WIDEST_LABEL);
      const left = clamp(bar[0], 0, width - needed);
      const label = [left, Math.max(bar[1], left + needed)] as const;
      const free = ends.findIndex((end) => end <= left);
      const lane = free < 0 ? ends.length : free;
      ends[lane] = label[1];
      return { note, lane, bar, label };
    });
}
