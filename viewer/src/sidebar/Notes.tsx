// The named ranges of the file that is shown, with their notes. A click selects one.

import { useSession } from "../state/session";
import { NoteCard } from "../timeline/NoteCard";
import { selectNote } from "../timeline/notes";

export function Notes() {
  const session = useSession();
  const { view, file } = session;
  const { notes } = view.sides[file];
  if (notes.length === 0) return null;
  return (
    <section>
      <h3>Named ranges</h3>
      <ul class="links">
        {notes.map((note) => (
          <li key={note.range.join()}>
            <button onClick={() => selectNote(session, file, note)}>
              <NoteCard note={note} />
            </button>
          </li>
        ))}
      </ul>
    </section>
  );
}
