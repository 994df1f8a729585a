// The settings of the open tab.

import { comparesFiles, hasTail, withUsualStates, withValue } from "../state/query";
import { useSession } from "../state/session";
import { crumbOf, TRANSFORM_KINDS, withTransform } from "../state/transforms";
import {
  canCompare,
  canInvert,
  GROUPINGS,
  IMPLEMENTATIONS,
  isMarkerTab,
  showing,
  SHOWN,
} from "../state/view";
import { Checkbox } from "../ui/Checkbox";
import { Segmented } from "../ui/Segmented";
import { Select } from "../ui/Select";
import { StateChoice } from "./StateChoice";
import { TabSearch } from "./TabSearch";

const SWITCHES = ["hide-platform", "no-inline"];

export function Toolbar() {
  const { view, description, profile, file, calls, go } = useSession();
  const { tab, transforms } = view;
  const comparing = description.profiles.length === 2;
  const values = profile.values.map(({ name }) => name);
  const shown = comparing && (
    <Segmented
      label="Profile"
      choices={SHOWN.filter((choice) => choice !== "difference" || canCompare(tab))}
      value={comparesFiles(calls) ? "difference" : file === 0 ? "before" : "after"}
      onChange={(choice) => go(showing(view, choice))}
    />
  );
  const criticalPath = (profile.has_waits || view.criticalPath) && (
    <Checkbox
      label="Critical path"
      hint="Replace each wait of the selected threads by what its waker did meanwhile"
      checked={view.criticalPath}
      onChange={(on) => go(withUsualStates(view, profile, { criticalPath: on }))}
    />
  );
  if (isMarkerTab(tab)) return shown && <div class="toolbar">{shown}</div>;
  if (tab === "waits") {
    return (
      <div class="toolbar">
        {shown}
        {criticalPath}
        <TabSearch />
      </div>
    );
  }
  return (
    <div class="toolbar">
      {shown}
      {hasTail(view) && canCompare(tab) && (
        <Segmented
          label="Markers"
          choices={["slow", "against"]}
          names={{ against: "Slow against fast" }}
          value={view.againstFast ? "against" : "slow"}
          onChange={(choice) => go({ againstFast: choice === "against", func: null })}
        />
      )}
      {calls.before && (
        <Segmented
          label="Compare by"
          choices={["shares", "absolute"]}
          value={view.absolute ? "absolute" : "shares"}
          onChange={(choice) => go({ absolute: choice === "absolute" })}
        />
      )}
      <StateChoice />
      {criticalPath}
      {(profile.has_managed || view.implementation !== "all") && (
        <Segmented
          label="Frames"
          choices={IMPLEMENTATIONS}
          names={{ all: "All frames" }}
          value={view.implementation}
          onChange={(implementation) => go({ implementation })}
        />
      )}
      {canInvert(tab) && (
        <Checkbox
          label="Invert"
          hint="Self time at the roots (i)"
          checked={view.invert}
          onChange={(invert) => go({ invert })}
        />
      )}
      {tab !== "heat" &&
        TRANSFORM_KINDS.filter(({ option }) => SWITCHES.includes(option)).map(
          ({ option, key, hint }) => (
            <Checkbox
              key={option}
              label={crumbOf([option, ""]).verb}
              hint={`${hint} (${key})`}
              checked={transforms.some(([applied]) => applied === option)}
              onChange={() => go({ transforms: withTransform(transforms, [option, ""]) })}
            />
          ),
        )}
      {tab === "flame" && (
        <Checkbox
          label="Roots on top"
          hint="Hang the graph from the top"
          checked={view.icicle}
          onChange={(icicle) => go({ icicle })}
        />
      )}
      {tab !== "heat" && (
        <Select
          label="Group by"
          choices={GROUPINGS.filter((by) => by !== "wait" || profile.has_waits || view.by === by)}
          value={view.by}
          onChange={(by) => go(withUsualStates(view, profile, { by }))}
        />
      )}
      {values.length > 1 && (
        <Select
          label="Value"
          choices={values}
          value={view.value || (values[profile.default_value] ?? "")}
          onChange={(value) => go(withValue(view, profile, value))}
        />
      )}
      <TabSearch />
    </div>
  );
}
