// Details of whatever the open tab has selected.

import { useState } from "preact/hooks";
import { useSession, type Session } from "../state/session";
import { isMarkerTab } from "../state/view";
import { Splitter } from "../ui/Splitter";
import { FunctionDetails } from "./FunctionDetails";
import { MarkerDetails } from "./MarkerDetails";
import { NodeDetails } from "./NodeDetails";
import { Overview } from "./Overview";

const FIRST_WIDTH = 272;

function contentOf({ view, selected }: Session) {
  if (view.tab === "durations" || view.tab === "heat" || view.tab === "waits") return <Overview />;
  if (isMarkerTab(view.tab)) {
    if (view.marker !== null) return <MarkerDetails marker={view.marker} />;
    return <p class="hint">Select a marker to see its fields, its stack and its flows.</p>;
  }
  if (view.tab === "functions" && view.func !== null) return <FunctionDetails func={view.func} />;
  if (view.tab !== "functions" && selected.detail) return <NodeDetails node={selected.detail} />;
  return <Overview />;
}

export function Sidebar() {
  const session = useSession();
  const [width, setWidth] = useState(FIRST_WIDTH);
  return (
    <>
      <Splitter label="Width of the sidebar" pane="right" size={width} onResize={setWidth} />
      <aside class="sidebar" aria-label="Details" tabIndex={0} style={{ width }}>
        <h2 class="unseen">Details</h2>
        {contentOf(session)}
      </aside>
    </>
  );
}
