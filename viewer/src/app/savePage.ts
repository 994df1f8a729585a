// Downloads one HTML file with the viewer, the profile and the present view, notes and pins included.

import type { Session } from "../state/session";
import { toFragment } from "../state/url";
import { DEFAULT_SIDE, DEFAULT_VIEW, type ViewState } from "../state/view";
import { baseName } from "../text/format";

/** The browser reads the download from its address after the click has returned. */
const KEEP_ADDRESS_MS = 60_000;

/** Of a comparison, it saves the file that the tabs show. */
export async function savePage({ engine, description, view, file, profile, say }: Session) {
  const alone: ViewState = {
    ...view,
    sides: [view.sides[file], DEFAULT_SIDE],
    shown: DEFAULT_VIEW.shown,
    ...(description.profiles.length === 2 && { node: "", flameRoot: "", func: null }),
  };
  const page = await engine.exportPage(file, toFragment(alone));
  const href = URL.createObjectURL(new Blob([page], { type: "text/html" }));
  const download = `${baseName(profile.file).replace(/\.tokay$/, "")}.html`;
  Object.assign(document.createElement("a"), { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_ADDRESS_MS);
  say(`Saved ${download}, with this view and the whole profile.`);
}
