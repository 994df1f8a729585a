// The tabs, and the search of the one that is open.

import { hasTab } from "../state/query";
import { useSession } from "../state/session";
import { hasSidebar, TABS, togglingSidebar, type Tab } from "../state/view";
import { focusPrimary } from "../ui/focus";
import { Icon } from "../ui/Icon";
import { IconButton } from "../ui/IconButton";
import { showTab } from "./shortcuts";

const TITLES: Record<Tab, string> = {
  tree: "Call tree",
  flame: "Flame graph",
  stacks: "Stack chart",
  functions: "Functions",
  markers: "Marker chart",
  table: "Marker table",
  durations: "Marker durations",
  heat: "Heat map",
  waits: "Waits",
};

export function TabBar() {
  const session = useSession();
  const { view, profile, narrow, amend } = session;
  const tabs = TABS.filter((tab) => hasTab(profile, tab));
  const onKeyDown = (event: KeyboardEvent) => {
    const at = tabs.indexOf(view.tab);
    const moves: Record<string, number> = {
      ArrowRight: at + 1,
      ArrowLeft: at - 1,
      Home: 0,
      End: -1,
    };
    const move = event.altKey ? undefined : moves[event.key];
    const tab = move === undefined ? undefined : tabs.at(move % tabs.length);
    if (!tab) return;
    showTab(session, tab);
    document.getElementById(`tab-${tab}`)?.focus();
  };
  return (
    <div class="tab-bar">
      <div role="tablist" aria-label="Views" onKeyDown={onKeyDown}>
        {tabs.map((tab) => (
          <button
            key={tab}
            id={`tab-${tab}`}
            role="tab"
            aria-selected={tab === view.tab}
            aria-controls="panel"
            tabIndex={tab === view.tab ? 0 : -1}
            title={`${TITLES[tab]} (${TABS.indexOf(tab) + 1})`}
            onClick={() => {
              showTab(session, tab);
              focusPrimary();
            }}
          >
            <Icon name={tab} />
            {TITLES[tab]}
          </button>
        ))}
      </div>
      <IconButton
        icon="sidebar"
        label="Sidebar"
        shortcut="b"
        pressed={hasSidebar(view, narrow)}
        onClick={() => amend(togglingSidebar(view, narrow))}
      />
    </div>
  );
}
