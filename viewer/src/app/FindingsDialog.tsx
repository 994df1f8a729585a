// All the findings of `tokay explain` for the file that is shown, with their commands.

import { Findings } from "../sidebar/Findings";
import { useSession } from "../state/session";
import { baseName } from "../text/format";
import { printable } from "../text/names";
import { Dialog } from "../ui/Dialog";

export function FindingsDialog({ onClose }: { onClose: () => void }) {
  const { explained, profile } = useSession();
  const { findings, note } = explained ?? {};
  return (
    <Dialog title={`Findings in ${printable(baseName(profile.file))}`} onClose={onClose}>
      {findings && <Findings findings={findings} commands onFollow={onClose} />}
      {note && <p class="colophon">{printable(note)}</p>}
      <p class="colophon">The most important comes first. “tokay explain” prints the same list.</p>
    </Dialog>
  );
}
