// The whole page for an open profile. It holds the session that all its parts share.

import { useCallback, useEffect, useState } from "preact/hooks";
import { messageOf } from "../hooks/latest";
import { useAnswer } from "../hooks/useAnswer";
import { useListener } from "../hooks/useListener";
import { useMedia } from "../hooks/useMedia";
import { callsOf, profileOf, scopeOf, shownFile } from "../state/query";
import { SessionContext, type DialogSpec, type Session } from "../state/session";
import { fromFragment } from "../state/url";
import { useHistory } from "../state/useHistory";
import { useNode } from "../state/useNode";
import { isMarkerTab, withSide } from "../state/view";
import { NoteDialog } from "../timeline/NoteDialog";
import { Timelines } from "../timeline/Timelines";
import { Menu, type MenuSpec } from "../ui/Menu";
import { Toast } from "../ui/Toast";
import { AppBar } from "./AppBar";
import { FindingsDialog } from "./FindingsDialog";
import { HelpDialog } from "./HelpDialog";
import { InfoDialog } from "./InfoDialog";
import { LiveButton } from "./LiveButton";
import { Panel } from "./Panel";
import { onShortcut } from "./shortcuts";
import { useLive, type Opened } from "./useLive";

interface Props {
  opened: Opened;
  dark: boolean;
  onToggleTheme: () => void;
}

const NEWER_LINK = "This link is from a newer tokay, so some of its view may be missing.";

export function Workspace({ opened, dark, onToggleTheme }: Props) {
  const [message, setMessage] = useState(() =>
    fromFragment(location.hash)?.newer ? { text: NEWER_LINK } : null,
  );
  const [menu, setMenu] = useState<MenuSpec | null>(null);
  const [dialog, setDialog] = useState<DialogSpec | null>(null);
  const say = useCallback((text: string) => setMessage({ text }), []);
  const [stopped, setStopped] = useState(false);
  const isHeld = (): boolean => paused !== null || menu !== null || dialog !== null;
  const { engine, description } = useLive(opened, isHeld, say);
  const history = useHistory(description);
  const { view, go, amend } = history;
  // Markers are numbered anew each time that a live profile is read.
  const readingMarker = isMarkerTab(view.tab) && view.marker !== null;
  const paused = stopped ? "You paused the page" : readingMarker ? "A marker is selected" : null;
  const togglePaused = () => {
    if (paused) amend({ marker: null });
    setStopped(!paused);
  };
  const file = shownFile(view, description);
  const explained = useAnswer(engine, "explain", { file, query: [] });

  const session: Session = {
    ...history,
    engine,
    description,
    file,
    profile: profileOf(description, file),
    scope: scopeOf(view, description),
    calls: callsOf(view, description),
    explained: explained.request?.file === file ? explained.answer : undefined,
    selected: useNode(engine, description, history, "node"),
    flameRoot: useNode(engine, description, history, "flameRoot"),
    narrow: useMedia("(max-width: 1000px)"),
    goSide: (side, change, gesture) => go((now) => withSide(now, side, change), gesture),
    openMenu: setMenu,
    openDialog: setDialog,
    say,
    attempt: (work) => void work.catch((error: unknown) => say(messageOf(error))),
  };
  useListener("popstate", () => setDialog(null));
  useListener("keydown", (event) => onShortcut(session, event));
  useEffect(() => {
    document.title = `${description.profiles.map((profile) => profile.file).join(" → ")} – tokay`;
  }, [description]);

  return (
    <SessionContext.Provider value={session}>
      <AppBar dark={dark} onToggleTheme={onToggleTheme}>
        {description.live && <LiveButton paused={paused} onToggle={togglePaused} />}
      </AppBar>
      <main class="workspace">
        <Timelines />
        <Panel />
        {menu && <Menu menu={menu} onClose={() => setMenu(null)} />}
        {dialog === "help" && <HelpDialog onClose={() => setDialog(null)} />}
        {dialog === "info" && <InfoDialog onClose={() => setDialog(null)} />}
        {dialog === "findings" && <FindingsDialog onClose={() => setDialog(null)} />}
        {dialog && typeof dialog === "object" && (
          <NoteDialog {...dialog} onClose={() => setDialog(null)} />
        )}
        <Toast message={message} />
      </main>
    </SessionContext.Provider>
  );
}
