// The selected function's name, and a link to its code.

import { FrameTitle } from "../charts/FrameTitle";
import type { FunctionDetail } from "../protocol";
import { openCode } from "../state/actions";
import { useSession } from "../state/session";
import { baseName } from "../text/format";
import { printable } from "../text/names";
import { Icon } from "../ui/Icon";

export function FunctionHead({ func }: { func: FunctionDetail }) {
  const session = useSession();
  const line = func.line > 0 ? `:${func.line}` : "";
  return (
    <section>
      <FrameTitle frame={func} />
      {func.file && (
        <button
          class="link source-link"
          title={printable(func.file + line)}
          onClick={() => openCode(session, func.func)}
        >
          <Icon name="code" />
          <span class="clip">{printable(baseName(func.file) + line)}</span>
        </button>
      )}
    </section>
  );
}
