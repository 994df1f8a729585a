// A named range and its note, for a tooltip or the sidebar.

import type { Note } from "../state/view";
import { printable, printableLines } from "../text/names";
import { rangeLabel } from "./notes";

export function NoteCard({ note }: { note: Note }) {
  return (
    <span class="note-card">
      <strong>{printable(note.name)}</strong>
      <span class="faint">{rangeLabel(note.range)}</span>
      {note.text && <span class="lines">{printableLines(note.text)}</span>}
    </span>
  );
}
