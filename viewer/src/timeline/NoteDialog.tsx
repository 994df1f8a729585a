// Names a range and writes its note, or changes or deletes them.

import { useState } from "preact/hooks";
import type { FileIndex } from "../protocol";
import { useSession } from "../state/session";
import type { Note } from "../state/view";
import { Dialog } from "../ui/Dialog";
import { rangeLabel, setNote } from "./notes";

interface Props {
  file: FileIndex;
  /** A new one has no name yet. */
  note: Note;
  onClose: () => void;
}

export function NoteDialog({ file, note, onClose }: Props) {
  const session = useSession();
  const [name, setName] = useState(note.name);
  const [text, setText] = useState(note.text);
  const { range } = note;
  const save = () =>
    setNote(session, file, range, { range, name: name.trim() || "Range", text: text.trim() });
  return (
    <Dialog title={`Name the range from ${rangeLabel(range)}`} onClose={onClose}>
      <form class="note-form" method="dialog" onSubmit={save}>
        <label>
          Name
          <input
            required
            maxLength={80}
            value={name}
            onInput={(event) => setName(event.currentTarget.value)}
          />
        </label>
        <label>
          Note
          <textarea
            rows={4}
            maxLength={1000}
            value={text}
            onInput={(event) => setText(event.currentTarget.value)}
          />
        </label>
        <div class="form-actions">
          <span class="faint">It is kept in the link to this view, and in a saved page.</span>
          {note.name !== "" && (
            <button
              type="button"
              class="button"
              onClick={() => {
                setNote(session, file, range, null);
                onClose();
              }}
            >
              Delete
            </button>
          )}
          <button class="button primary">Save</button>
        </div>
      </form>
    </Dialog>
  );
}
