// The whole page for an open profile. It holds the session that all its parts share.

import { useCallback, useEffect, useState } from "preact/hooks";
import type { Engine } from "../connect";
import { messageOf } from "../hooks/latest";
import { useListener } from "../hooks/useListener";
import type { Description } from "../protocol";
import { callsOf, profileOf, scopeOf, shownFile } from "../state/query";
import { SessionContext, type Session } from "../state/session";
import { fromFragment } from "../state/url";
import { useHistory } from "../state/useHistory";
import { useNode } from "../state/useNode";
import { withSide } from "../state/view";
import { Timelines } from "../timeline/Timelines";
import { Menu, type MenuSpec } from "../ui/Menu";
import { Toast } from "../ui/Toast";
import { AppBar } from "./AppBar";
import { HelpDialog } from "./HelpDialog";
import { InfoDialog } from "./InfoDialog";
import { Panel } from "./Panel";
import { onShortcut } from "./shortcuts";

interface Props {
  engine: Engine;
  description: Description;
  dark: boolean;
  onToggleTheme: () => void;
}

const NEWER_LINK = "This link is from a newer tokay, so some of its view may be missing.";

export function Workspace({ engine, description, dark, onToggleTheme }: Props) {
  const [message, setMessage] = useState(() =>
    fromFragment(location.hash)?.newer ? { text: NEWER_LINK } : null,
  );
  const [menu, setMenu] = useState<MenuSpec | null>(null);
  const [dialog, setDialog] = useState<"help" | "info" | null>(null);
  const say = useCallback((text: string) => setMessage({ text }), []);
  const history = useHistory(description);
  const { view, go } = history;
  const file = shownFile(view, description);

  const session: Session = {
    ...history,
    engine,
    description,
    file,
    profile: profileOf(description, file),
    scope: scopeOf(view, description),
    calls: callsOf(view, description),
    selected: useNode(engine, description, history, "node"),
    flameRoot: useNode(engine, description, history, "flameRoot"),
    goSide: (side, change, gesture) => go((now) => withSide(now, side, change), gesture),
    openMenu: setMenu,
    openDialog: setDialog,
    say,
    attempt: (work) => void work.catch((error: unknown) => say(messageOf(error))),
  };
  useListener("keydown", (event) => onShortcut(session, event));
  useEffect(() => {
    document.title = `${description.profiles.map((profile) => profile.file).join(" → ")} – tokay`;
  }, [description]);

  return (
    <SessionContext.Provider value={session}>
      <AppBar dark={dark} onToggleTheme={onToggleTheme} />
      <main class="workspace">
        <Timelines />
        <Panel />
        {menu && <Menu menu={menu} onClose={() => setMenu(null)} />}
        {dialog === "help" && <HelpDialog onClose={() => setDialog(null)} />}
        {dialog === "info" && <InfoDialog onClose={() => setDialog(null)} />}
        <Toast message={message} />
      </main>
    </SessionContext.Provider>
  );
}
