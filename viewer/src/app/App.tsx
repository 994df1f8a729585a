// Reaches the engine, and shows the workspace once it has described the profile.

import { useErrorBoundary, useLayoutEffect, useState } from "preact/hooks";
import { connect } from "../connect";
import { messageOf } from "../hooks/latest";
import { Notice } from "../ui/Notice";
import { PaletteContext, useTheme } from "../ui/theme";
import { showingWork, tabFirst } from "./traffic";
import type { Opened } from "./useLive";
import { Workspace } from "./Workspace";

async function open(): Promise<Opened> {
  const engine = showingWork(tabFirst(await connect()));
  return { engine, description: await engine.ask("describe", {}) };
}

function startAgain(): void {
  location.hash = "";
  location.reload();
}

export function App() {
  const { palette, toggle } = useTheme();
  const [opened, setOpened] = useState<Opened>();
  const [failure, setFailure] = useState<string>();
  useErrorBoundary((error: unknown) => {
    console.error(error);
    setFailure(messageOf(error));
  });
  useLayoutEffect(() => {
    open().then(setOpened, (error: unknown) => setFailure(messageOf(error)));
  }, []);

  if (opened && failure === undefined) {
    return (
      <PaletteContext.Provider value={palette}>
        <Workspace opened={opened} dark={palette.dark} onToggleTheme={toggle} />
      </PaletteContext.Provider>
    );
  }
  return (
    <main class="pane">
      {failure === undefined ? (
        <Notice kind="loading" title="Opening the profile…" />
      ) : (
        <Notice
          kind="error"
          title="The profile cannot be shown"
          remedies={[{ label: "Start again", run: startAgain }]}
        >
          {failure}
        </Notice>
      )}
    </main>
  );
}
