// The flame graph tab.

import { useCallback, useMemo, useState } from "preact/hooks";
import { CallsPane } from "../calls/CallsPane";
import { openFunctionMenu } from "../calls/functionMenu";
import { useAnswer } from "../hooks/useAnswer";
import type { Flame, FlameBox, Frame } from "../protocol";
import { openCode } from "../state/actions";
import { useSession } from "../state/session";
import { formatPercent } from "../text/format";
import { searchTerms, withoutPackage } from "../text/names";
import type { Pen } from "../ui/pen";
import { FIRST_PAGE } from "../ui/scrolling";
import { BoxChart, type Scene } from "./BoxChart";
import type { Box } from "./boxes";
import { FlameTooltip } from "./FlameTooltip";
import { changeFill, frameFill, paintBoxes, type Look } from "./paintBoxes";

type Item = Omit<FlameBox, "frame"> & { frame: Frame };

function boxesOf(flame: Flame | undefined, width: number): Box<Item>[] {
  return (flame?.boxes ?? []).flatMap((box) => {
    const frame = flame?.frames[box.frame];
    return frame
      ? [
          {
            row: box.depth,
            left: box.start * width,
            right: box.end * width,
            item: { ...box, frame },
          },
        ]
      : [];
  });
}

function arrowOf(change: Item["change"]): string {
  if (!change?.significant) return "";
  return change.total > 0 ? "▲ " : "▼ ";
}

export function FlameGraph() {
  const session = useSession();
  const { engine, calls, view, profile, selected, flameRoot, attempt } = session;
  const [page, setPage] = useState(FIRST_PAGE);
  const [width, setWidth] = useState(0);
  const root = flameRoot.detail ? (flameRoot.id ?? undefined) : undefined;
  const { answer: flame, error } = useAnswer(
    engine,
    "flame",
    width > 0 ? { ...calls, ...page, width, node: root } : null,
  );
  const boxes = useMemo(() => boxesOf(flame, width), [flame, width]);

  const { search, absolute } = view;
  const total = flame?.percent_base ?? 0;
  const paint = useCallback(
    (pen: Pen, scene: Scene<Item>) => {
      const terms = searchTerms(search);
      const lookOf = ({ frame, change, node, total: own }: Item): Look => ({
        fill: change
          ? changeFill(pen.palette, change, absolute ? own : (100 * own) / total)
          : frameFill(pen.palette, profile.categories, frame, terms),
        label: arrowOf(change) + frame.name,
        brief: arrowOf(change) + withoutPackage(frame.name),
        selected: node === selected.id,
      });
      paintBoxes(pen, boxes, scene, lookOf);
    },
    [boxes, search, absolute, total, profile, selected.id],
  );
  const zoom = ({ node }: Item) => flameRoot.set(node === root ? null : node);

  return (
    <CallsPane totals={flame} error={error} empty={flame?.row_count === 0}>
      <BoxChart
        key={view.icicle}
        label="Flame graph"
        rowCount={flame?.row_count ?? 0}
        upward={!view.icicle}
        boxes={boxes}
        paint={paint}
        onPage={setPage}
        onWidth={setWidth}
        isSelected={(item) => item.node === selected.id}
        showRow={selected.fresh ? selected.detail?.depth : undefined}
        describe={(item) => `${item.frame.name}, ${formatPercent(item.total, total)}`}
        tooltip={(item, at) =>
          flame && <FlameTooltip at={at} frame={item.frame} cost={item} totals={flame} />
        }
        onSelect={(item) => selected.set(item?.node ?? null)}
        onOpen={(item) => openCode(session, item.frame.func)}
        onZoom={zoom}
        onMenu={(item, at) => {
          const label = item.node === root ? "Zoom out" : "Zoom to this node";
          attempt(
            openFunctionMenu(session, { node: item.node }, at, [
              { label, key: "Space", run: () => zoom(item) },
            ]),
          );
        }}
      />
      {root !== undefined && (
        <button class="button chart-button" onClick={() => flameRoot.set(null)}>
          Zoom out
        </button>
      )}
    </CallsPane>
  );
}
