// The lower part of the page: the tabs, the open one, the code under it, and the sidebar.

import { useCallback, useState } from "preact/hooks";
import { CallTree } from "../calls/CallTree";
import { FunctionList } from "../calls/FunctionList";
import type { Expansion } from "../calls/useTree";
import { FlameGraph } from "../charts/FlameGraph";
import { HeatMap } from "../charts/HeatMap";
import { StackChart } from "../charts/StackChart";
import { Listing } from "../listing/Listing";
import { MarkerChart } from "../markers/MarkerChart";
import { MarkerDurations } from "../markers/MarkerDurations";
import { MarkerTable } from "../markers/MarkerTable";
import type { Step } from "../protocol";
import { Sidebar } from "../sidebar/Sidebar";
import { treeKind } from "../state/query";
import { useSession } from "../state/session";
import { hasSidebar, isMarkerTab } from "../state/view";
import { Splitter } from "../ui/Splitter";
import { WaitsTab } from "../waits/WaitsTab";
import { TabBar } from "./TabBar";
import { Toolbar } from "./Toolbar";

const LISTING_SHARE = 0.3;

export function Panel() {
  const { view, description, narrow } = useSession();
  const { tab, listed } = view;
  // Held here, so that the trees stay open while another tab shows.
  const [trees, setTrees] = useState<Record<string, readonly Step[]>>({});
  const kind = treeKind(view, description);
  const steps = trees[kind] ?? [];
  const setSteps: Expansion["setSteps"] = useCallback(
    (change) => setTrees((old) => ({ ...old, [kind]: change(old[kind] ?? []) })),
    [kind],
  );
  const [listingHeight, setListingHeight] = useState(() => innerHeight * LISTING_SHARE);
  return (
    <div class="lower">
      <TabBar />
      <Toolbar />
      <div class="lower-body">
        <div id="panel" class="panel" role="tabpanel" aria-labelledby={`tab-${tab}`} tabIndex={-1}>
          {tab === "tree" && <CallTree expansion={{ steps, setSteps }} />}
          {tab === "flame" && <FlameGraph />}
          {tab === "stacks" && <StackChart />}
          {tab === "functions" && <FunctionList />}
          {tab === "markers" && <MarkerChart />}
          {tab === "table" && <MarkerTable />}
          {tab === "durations" && <MarkerDurations />}
          {tab === "heat" && <HeatMap />}
          {tab === "waits" && <WaitsTab />}
          {listed !== null && !isMarkerTab(tab) && (
            <>
              <Splitter
                label="Height of the code"
                pane="below"
                size={listingHeight}
                onResize={setListingHeight}
              />
              <Listing key={`${listed} ${view.listing}`} func={listed} height={listingHeight} />
            </>
          )}
        </div>
        {hasSidebar(view, narrow) && <Sidebar />}
      </div>
    </div>
  );
}
