// The ranges that the timeline was zoomed into. A click goes back to one.

import type { FileIndex } from "../protocol";
import { profileOf } from "../state/query";
import { lengthOf, wholeRange } from "../state/range";
import { useSession } from "../state/session";
import { formatDuration } from "../text/format";
import { Icon } from "../ui/Icon";
import { rangeLabel } from "./notes";

export function ZoomCrumbs({ file }: { file: FileIndex }) {
  const { description, view, goSide } = useSession();
  const profile = profileOf(description, file);
  const { zooms, preview } = view.sides[file];
  if (profile.timeless) return null;
  const label =
    description.profiles.length === 1 ? "Ranges" : `Ranges ${file === 0 ? "before" : "after"}`;
  return (
    <nav class="zoom-crumbs" aria-label={label}>
      {[wholeRange(profile), ...zooms].map((range, depth) => (
        <span key={depth}>
          {depth > 0 && <Icon name="chevron" />}
          <button
            aria-current={depth === zooms.length && !preview}
            title={rangeLabel(range)}
            onClick={() => goSide(file, { zooms: zooms.slice(0, depth), preview: null })}
          >
            {depth === 0 && "Full range · "}
            {formatDuration(lengthOf(range))}
          </button>
        </span>
      ))}
      {preview && (
        <span class="previewed">
          <Icon name="chevron" />
          {formatDuration(lengthOf(preview))}
        </span>
      )}
    </nav>
  );
}
