// The page's pure functions, without a browser.

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { BUILD, ROOT } from "./browser.mjs";

const esbuild = createRequire(join(BUILD, "viewer", "/"))("esbuild");

function load(...names) {
  const contents = names.map((name) => `export * from "./${name}";`).join("");
  const stdin = { contents, resolveDir: join(ROOT, "viewer", "src") };
  const [{ text }] = esbuild.buildSync({
    stdin,
    bundle: true,
    format: "esm",
    write: false,
  }).outputFiles;
  return import(`data:text/javascript,${encodeURIComponent(text)}`);
}

const page = await load(
  ...["state/url", "state/view", "state/range", "state/threads", "text/format", "text/names"],
  ...[
    "ui/scrolling",
    "ui/placement",
    "charts/boxes",
    "calls/indent",
    "timeline/ticks",
    "timeline/bands",
    "timeline/rows",
    "timeline/notes",
    "state/live",
    "charts/heatCells",
    "markers/buckets",
  ],
);

test("a link of version 1 keeps its meaning", () => {
  const link =
    "#v=1&threads=0-2,7&zoom=10:500&range=20.5:40&threads2=1&focus=a%26b&merge=c&focus=d&tab=flame&state=running,blocked&invert=1";
  const { view, newer } = page.fromFragment(link);
  assert.deepEqual(view, {
    ...page.DEFAULT_VIEW,
    sides: [
      { ...page.DEFAULT_SIDE, threads: [0, 1, 2, 7], zooms: [[10, 500]], preview: [20.5, 40] },
      { ...page.DEFAULT_SIDE, threads: [1] },
    ],
    transforms: [
      ["focus", "a&b"],
      ["merge", "c"],
      ["focus", "d"],
    ],
    tab: "flame",
    states: ["running", "blocked"],
    invert: true,
  });
  assert.deepEqual([page.toFragment(view), newer], [link, false]);
  assert.equal(page.fromFragment("#v=2").newer, true);
});

test("numbers never claim all or nothing by rounding", () => {
  const percents = [0, 1, 5000, 99_999, 100_000].map((part) => page.formatPercent(part, 100_000));
  assert.deepEqual(percents, ["0%", "<0.1%", "5.0%", "99.9%", "100%"]);
  assert.deepEqual(
    [0.3, 0.99, 1234.5].map((n) => page.formatAmountWithUnit(n, "samples")),
    ["<1 sample", "1 sample", "1,235 samples"],
  );
  assert.deepEqual([0.0004, 999.9, 90_000].map(page.formatDuration), [
    "400 ns",
    "1.00 s",
    "1.50 min",
  ]);
});

test("a name cannot hide or reorder text, and is cut between characters", () => {
  assert.equal(page.printable("a\nb\u202ec"), "a␊b\ufffdc");
  assert.equal(
    page.fitText("a😀bcd", 3, () => 1),
    "a😀…",
  );
});

test("a narrow box drops a name's package", () => {
  for (const [name, brief = name] of [
    ["java.util.HashMap.get", "HashMap.get"],
    ["com.shop.Cart$$Lambda.<init>", "Cart$$Lambda.<init>"],
    ["mozilla::dom::Node::~Node(std::string)", "Node::~Node(std::string)"],
    ["Compile::Optimize()"],
    ["libcurl.so.4.8.0+0x4be50"],
  ])
    assert.equal(page.withoutPackage(name), brief);
});

test("a range is zoomed about a point, and stays in bounds", () => {
  assert.deepEqual(page.scaled([100, 200], 0.5, 0, [0, 1000]), [100, 150]);
  assert.deepEqual(page.scaled([900, 1000], 2, 0, [0, 1000]), [800, 1000]);
  assert.equal(page.scaled([0, 600], 2, 0.5, [0, 1000]), null);
  assert.deepEqual(page.ticksOf([130, 1000], 500).times, [200, 400, 600, 800]);
});

test("threads go by name only where that takes no others", () => {
  const threads = [["io"], ["audio"], ["main"], ["disk", "main"]].map(
    ([name, ...earlier_names]) => ({ name, earlier_names, process: 0, pool: null }),
  );
  const profile = { threads, pools: [], processes: [{ pid: 5 }] };
  const filters = [[0], [1], [2], [0, 1, 2, 3]].map((chosen) => page.threadFilter(profile, chosen));
  assert.deepEqual(filters, ["index:0", "audio", "index:2", "pid:5"]);
});

test("the last of ten million rows can be scrolled to", () => {
  const extent = { rowCount: 1e7, rowHeight: 20, height: 400 };
  const offset = page.offsetAt(extent, page.spacerHeight(extent) - extent.height);
  assert.deepEqual(page.rowsInSight(extent, offset), { first: 1e7 - 20, count: 20 });
});

test("a name starts in sight at any depth", () => {
  const depths = [3, 50_000, 100_000];
  const indent = page.indentFor(depths, 240);
  assert.deepEqual(
    depths.map((depth) => page.indentOf(indent, depth)),
    [0, 120, 240],
  );
});

test("a thin box can be hit, and the arrows find a box's parent", () => {
  const boxes = [
    [0, 0, 50],
    [0, 50, 100],
    [1, 60, 60.5],
  ].map(([row, left, right]) => ({ row, left, right }));
  assert.equal(page.boxAt(boxes, 1, 62), boxes[2]);
  assert.equal(page.boxAt(boxes, 1, 70), undefined);
  assert.equal(page.boxBeside(boxes, boxes[2], "previous row"), boxes[1]);
});

test("a column shows its leading state, and is idle only if little else happens", () => {
  const [running, ready, blocked, idle] = [
    [200, 1, 40, 0],
    [55, 0, 0, 0],
    [0, 254, 0, 0],
    [0, 0, 215, 0],
  ];
  assert.deepEqual([...page.leadingStates([running, ready, blocked, idle])], [1, 3, 1, 0]);
});

test("among many processes, one of a single thread is one row", () => {
  const threads = [0, 1, 1, 2, 3].map((process, i) => ({
    name: `t${i}`,
    earlier_names: [],
    process,
    pool: null,
    quiet: i === 4,
    state_ms: { running: 1 },
  }));
  const processes = ["sh", "ld", "cc", "rm"].map((name) => ({
    name,
    pid: 1,
    exit: name === "cc" ? "2" : "0",
    command: `${name} -x`,
  }));
  const { rows, quiet } = page.layOut(
    { threads, processes, pools: [], counters: [] },
    page.DEFAULT_SIDE,
    null,
  );
  assert.deepEqual(
    rows.map((row) => `${row.level} ${row.command ?? row.name}`),
    ["1 sh -x", "1 ld -x", "2 t1", "2 t2", "1 cc -x"],
  );
  assert.deepEqual(
    rows.flatMap((row) => row.failure ?? []),
    ["exit 2"],
  );
  assert.equal(quiet, 1);
});

test("a tooltip stays in the window", () => {
  const at = page.place(
    { x: 950, y: 10 },
    { width: 200, height: 100 },
    { width: 1000, height: 500 },
    10,
  );
  assert.deepEqual(at, { x: 740, y: 20 });
});

test("a note keeps every character through a link", () => {
  const notes = [{ range: [1.5, 20], name: "a:b, 100%", text: "%3A &=+#\n“x”" }];
  const view = page.withSide(page.DEFAULT_VIEW, 1, { notes, pinned: ["t3", "g0"] });
  assert.deepEqual(page.fromFragment(page.toFragment(view)).view, view);
});

test("labels of named ranges never overlap, and stay inside the timeline", () => {
  const notes = [0, 10, 500, 990, 2000].map((at) => ({ range: [at, at + 10], name: "a spike" }));
  assert.deepEqual(
    page.placeNotes(notes, [0, 1000], 1000).map(({ lane, label }) => [lane, ...label]),
    [
      [0, 0, 63],
      [1, 10, 73],
      [0, 500, 563],
      [0, 937, 1000],
    ],
  );
});

test("a heat map's cells run down each column, and a range maps back to them", () => {
  const map = { start_ms: 1000, column_ms: 10, columns: 4, rows: 50 };
  const cell = page.cellAt(map, { x: 0, y: 0, width: 400, height: 100 }, { x: 250, y: 7 });
  assert.equal(cell, 103);
  assert.deepEqual(page.cellsRange(map, cell, 3), [1000.6, 1020.8]);
  assert.deepEqual(page.cellsOf(map, [1000.6, 1020.8]), [3, 103]);
});

test("a percentile lies on the histogram's logarithmic scale", () => {
  const buckets = [0, 1].map((i) => ({ from_ms: 100 ** i, to_ms: 100 ** (i + 1) }));
  assert.deepEqual(
    [10, 100, 1000].map((ms) => page.placeOf(buckets, ms)),
    [0.25, 0.5, 0.75],
  );
});

test("a view stays on its threads and moments when a flight recorder drops a part", () => {
  const described = (start_unix_ms, ...tids) => {
    const threads = tids.map((tid) => ({ tid, process: 0 }));
    return {
      profiles: [{ start_unix_ms, threads, processes: [{ pid: 1 }], pools: [], counters: [] }],
    };
  };
  const note = (...range) => ({ range, name: "n", text: "" });
  const view = page.withSide(page.DEFAULT_VIEW, 0, {
    threads: [0, 2],
    pinned: ["t1"],
    zooms: [[500, 3000]],
    notes: [note(0, 900), note(1500, 1600)],
  });
  const { sides } = page.remappedView(view, described(5000, 7, 8, 9), described(6000, 8, 9, 10));
  assert.deepEqual(sides[0], {
    ...page.DEFAULT_SIDE,
    threads: [1],
    pinned: ["t0"],
    zooms: [[0, 2000]],
    notes: [note(500, 600)],
  });
});
