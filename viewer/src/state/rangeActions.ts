// Narrowing, moving and zooming the range of one timeline, or of both in a comparison.

import type { FileIndex } from "../protocol";
import { comparesFiles, profileOf } from "./query";
import { moved, scaled, zoomedIn, zoomedRange, type Range } from "./range";
import type { Session } from "./session";
import { withSide, type Side } from "./view";

/** The files whose samples the tabs show: both, in the difference of two files. */
export function filesShown({ calls, file }: Session): FileIndex[] {
  return comparesFiles(calls) ? [0, 1] : [file];
}

/**
 * The timelines that a range key acts on: those of the files shown, and the one that has the focus.
 * If only some of them have a range selected, it is those.
 */
export function filesForKeys(session: Session): FileIndex[] {
  const focused = document.activeElement?.closest<HTMLElement>("[data-file]")?.dataset["file"];
  const files = ([0, 1] as const).filter(
    (file) => filesShown(session).includes(file) || String(file) === focused,
  );
  const selecting = files.filter((file) => session.view.sides[file].preview);
  return selecting.length > 0 ? selecting : files;
}

/** `change` is also given the range that the file's timeline spans. */
export function changeSides(
  { description, go }: Session,
  files: readonly FileIndex[],
  change: (side: Side, bounds: Range) => Partial<Side>,
  gesture?: unknown,
): void {
  go(
    (view) =>
      files.reduce((changed, file) => {
        const [side, profile] = [view.sides[file], profileOf(description, file)];
        if (profile.timeless) return changed;
        return withSide(changed, file, change(side, zoomedRange(side, profile)));
      }, view),
    gesture,
  );
}

/** Widens or narrows the selected range about the point at `fraction` of it. */
export function scalePreview(session: Session, files: FileIndex[], factor: number, fraction = 0.5) {
  const change = (side: Side, bounds: Range) => ({
    preview: scaled(side.preview ?? bounds, factor, fraction, bounds),
  });
  changeSides(session, files, change, "preview");
}

/** Moves the selected range by a part of its length. */
export function panPreview(session: Session, files: FileIndex[], part: number): void {
  const change = ({ preview }: Side, bounds: Range) => ({
    preview: preview && moved(preview, part * (preview[1] - preview[0]), bounds),
  });
  changeSides(session, files, change, "preview");
}

export function zoomIn(session: Session): void {
  changeSides(session, filesForKeys(session), zoomedIn);
}

export function zoomOut(session: Session): void {
  changeSides(session, filesForKeys(session), ({ preview, zooms }) =>
    preview ? { preview: null } : { zooms: zooms.slice(0, -1) },
  );
}
