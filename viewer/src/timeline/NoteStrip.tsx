// The named ranges, under the ruler. A click selects one, and a double click edits it.

import { useState } from "preact/hooks";
import type { FileIndex } from "../protocol";
import { lengthOf, type Range } from "../state/range";
import { useSession } from "../state/session";
import type { Note } from "../state/view";
import { printable } from "../text/names";
import { Icon } from "../ui/Icon";
import { pointOf, type Point } from "../ui/placement";
import { Tooltip } from "../ui/Tooltip";
import { NoteCard } from "./NoteCard";
import { placeNotes, sameRange, selectNote, setNote } from "./notes";

const LANE_HEIGHT = 22;

export function NoteStrip({
  file,
  range,
  width,
}: {
  file: FileIndex;
  range: Range;
  width: number;
}) {
  const session = useSession();
  const { notes, preview } = session.view.sides[file];
  const [hover, setHover] = useState<{ note: Note; at: Point } | null>(null);
  const placed = placeNotes(notes, range, width);
  const height = LANE_HEIGHT * placed.reduce((lanes, { lane }) => Math.max(lanes, lane + 1), 1);
  const edit = (note: Note) => session.openDialog({ file, note });
  const onMenu = (note: Note, event: MouseEvent) => {
    event.preventDefault();
    setHover(null);
    const items = [
      { label: "Select this range", run: () => selectNote(session, file, note) },
      { label: "Edit", run: () => edit(note) },
      { label: "Delete", run: () => setNote(session, file, note.range, null) },
    ];
    session.openMenu({ at: pointOf(event), title: note.name, groups: [items] });
  };
  return (
    <div class="note-strip" role="group" aria-label="Named ranges">
      <span class="note-strip-title">
        <Icon name="tag" />
        Named ranges
      </span>
      <div class="note-lanes" style={{ width, height }}>
        {placed.map(({ note, lane, bar, label }) => (
          <button
            key={note.range.join()}
            class="note"
            aria-pressed={preview !== null && sameRange(preview, note.range)}
            style={{
              top: lane * LANE_HEIGHT,
              left: label[0],
              width: lengthOf(label),
              "--bar-left": `${bar[0] - label[0]}px`,
              "--bar-width": `${Math.max(lengthOf(bar), 2)}px`,
            }}
            onPointerDown={(event) => event.stopPropagation()}
            onPointerMove={(event) => setHover({ note, at: pointOf(event) })}
            onPointerLeave={() => setHover(null)}
            onClick={() => selectNote(session, file, note)}
            onDblClick={() => edit(note)}
            onContextMenu={(event) => onMenu(note, event)}
          >
            <span class="clip">{printable(note.name)}</span>
          </button>
        ))}
      </div>
      {hover && notes.includes(hover.note) && (
        <Tooltip at={hover.at}>
          <NoteCard note={hover.note} />
        </Tooltip>
      )}
    </div>
  );
}
