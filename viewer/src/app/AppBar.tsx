// The top of the page: which profile this is, how sound it is, and the zooms.

import type { ComponentChildren } from "preact";
import { copy } from "../state/actions";
import { useSession } from "../state/session";
import { toFragment } from "../state/url";
import { baseName, plural } from "../text/format";
import { printable } from "../text/names";
import { ZoomCrumbs } from "../timeline/ZoomCrumbs";
import { Icon } from "../ui/Icon";
import { IconButton } from "../ui/IconButton";
import { Logo } from "./Logo";
import { flawsOf } from "./quality";
import { savePage } from "./savePage";

interface Props {
  dark: boolean;
  onToggleTheme: () => void;
  /** Stands after the profile's name. */
  children: ComponentChildren;
}

export function AppBar({ dark, onToggleTheme, children }: Props) {
  const session = useSession();
  const { description, openDialog, attempt } = session;
  const findings = session.explained?.findings;
  const { profiles } = description;
  const flaws = profiles
    .flatMap((profile) => flawsOf(profile, description.live))
    .filter((flaw) => flaw.brief !== "");
  const serious = flaws.some((flaw) => flaw.serious);
  return (
    <header class="app-bar">
      <Logo />
      <h1 class="clip">{printable(profiles.map(({ file }) => baseName(file)).join(" → "))}</h1>
      {children}
      {profiles.length === 1 && <ZoomCrumbs file={0} />}
      <span class="app-command clip" title={printable(profiles[0].command)}>
        {profiles.length === 1 && printable(profiles[0].command)}
      </span>
      {findings && (
        <button
          class="flaws brief"
          title="What stands out (e)"
          onClick={() => openDialog("findings")}
        >
          <Icon name="bulb" />
          <span class="clip">
            {findings.length > 0 ? plural(findings.length, "finding") : "No findings"}
          </span>
        </button>
      )}
      {flaws.length > 0 && (
        <button
          class={serious ? "flaws serious" : "flaws"}
          title="What was lost, cut or left unnamed"
          onClick={() => openDialog("info")}
        >
          <Icon name={serious ? "warning" : "info"} />
          <span class="clip">{flaws.map((flaw) => flaw.brief).join(" · ")}</span>
        </button>
      )}
      <IconButton icon="info" label="About this profile" onClick={() => openDialog("info")} />
      <IconButton
        icon="link"
        label="Copy a link to this view"
        onClick={() =>
          attempt(
            copy(
              session,
              new URL(toFragment(session.view), location.href).href,
              "a link to this view",
            ),
          )
        }
      />
      <IconButton
        icon="download"
        label="Save as a page, with this view and its notes"
        onClick={() => attempt(savePage(session))}
      />
      <IconButton
        icon={dark ? "sun" : "moon"}
        label={dark ? "Light theme" : "Dark theme"}
        onClick={onToggleTheme}
      />
      <IconButton icon="help" label="Help" shortcut="?" onClick={() => openDialog("help")} />
    </header>
  );
}
