// A function in a row: its category's colour, its name, and whether it was inlined.

import type { Frame } from "../protocol";
import { useSession } from "../state/session";
import { matchesAny, printable, searchTerms } from "../text/names";
import { Swatch } from "../ui/Swatch";
import { categoryColor } from "../ui/theme";

/** A name longer than this may be cut short, so it is also given as a hint. */
const SURELY_FITS = 40;

export function FrameName({ frame }: { frame: Frame }) {
  const { profile, view } = useSession();
  const name = printable(frame.name);
  const matches = matchesAny(searchTerms(view.search), frame.name, frame.library);
  return (
    <>
      <Swatch
        color={categoryColor(profile.categories, frame.category)}
        title={profile.categories[frame.category]?.name}
      />
      <span
        class={matches ? "name clip match" : "name clip"}
        title={name.length > SURELY_FITS ? name : undefined}
      >
        {name}
      </span>
      {frame.inlined && (
        <span class="badge" title="The compiler inlined this call">
          inlined
        </span>
      )}
    </>
  );
}
