// The search of the open tab: through stacks, or through markers.

import { useSession } from "../state/session";
import { isMarkerTab } from "../state/view";
import { focusPrimary } from "../ui/focus";
import { SearchBox } from "../ui/SearchBox";

const SEARCHES = {
  search: {
    label: "Search stacks",
    hint: "Keeps the samples with a function, file or library that has this text. With commas between, all parts must match.",
  },
  markerSearch: {
    label: "Search markers",
    hint: "text, key:text or -key:text, with commas between. Keys are name, cat, thread and the markers’ fields.",
  },
};

export function TabSearch() {
  const { view, go } = useSession();
  const field = isMarkerTab(view.tab) ? "markerSearch" : "search";
  return (
    <SearchBox
      key={field}
      id="search"
      icon="search"
      {...SEARCHES[field]}
      shortcut="/"
      value={view[field]}
      onChange={(text, gesture) => go({ [field]: text }, gesture)}
      onLeave={focusPrimary}
    />
  );
}
