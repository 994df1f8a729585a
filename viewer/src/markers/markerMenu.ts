// What can be done with a marker.

import type { MarkerId } from "../protocol";
import { copy } from "../state/actions";
import type { Session } from "../state/session";
import type { Transform } from "../state/view";
import { formatDuration } from "../text/format";
import type { MenuItem } from "../ui/Menu";
import type { Point } from "../ui/placement";
import { goToMarker } from "./markerActions";

export async function selectMarkerTime(session: Session, marker: MarkerId): Promise<void> {
  const { engine, file } = session;
  await goToMarker(session, file, await engine.ask("marker", { file, marker }));
}

export async function openMarkerMenu(session: Session, id: MarkerId, at: Point): Promise<void> {
  const { engine, file, view, go, openMenu, attempt } = session;
  const marker = await engine.ask("marker", { file, marker: id });
  const { name, text } = marker;
  // To "during", "Jank" means the janks, and not a program's own markers of that name.
  const test = name === "Jank" && !marker.jank ? "name:Jank" : name;
  const length = (marker.end_ms ?? marker.start_ms) - marker.start_ms;
  const keep = (label: string, added: Transform): MenuItem => ({
    label,
    run: () => go({ transforms: [...view.transforms, added], tab: "tree" }),
  });
  // Rounded down, so that the marker itself is among the slow ones.
  const slow = Number((length * 0.99).toPrecision(3));
  const lasting: MenuItem[][] = [
    [{ label: "Select its time", key: "↵", run: () => attempt(goToMarker(session, file, marker)) }],
    [
      keep("Keep samples during markers of this name", ["during", test]),
      keep(`Keep samples during those over ${formatDuration(slow)}`, [
        "during",
        `${test}>${slow}ms`,
      ]),
      keep("Keep samples outside markers of this name", ["outside", test]),
      { label: "Show their durations", run: () => go({ tab: "durations", histogram: name }) },
    ],
  ];
  const always = [
    {
      label: "Show only markers of this name",
      run: () => go({ markerName: name, markerSearch: "" }),
    },
    {
      label: "Copy description",
      run: () => attempt(copy(session, text ? `${name}: ${text}` : name, "the description")),
    },
  ];
  openMenu({ at, title: name, groups: length > 0 ? [...lasting, always] : [always] });
}
