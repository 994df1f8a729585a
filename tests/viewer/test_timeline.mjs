// The timeline and the tabs over time, on a recording that has some of everything.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { BUILD } from "./browser.mjs";
import { eventually, recordGallery, report, saved, viewerTest } from "./viewer.mjs";

const file = saved("random.tokay", "");
const maker = join(BUILD, "tests", "bin", "server_make_recording");
const raw = JSON.parse(execFileSync(maker, [file, "1", "app.c", "host", "user"]));
const { duration_ms } = report("info", file);
const words = () => [file];

viewerTest(
  "pools, quiet threads, filters and merging",
  { words, viewport: { width: 1280, height: 1300 } },
  async (viewer) => {
    const { page } = viewer;
    const lists = (...names) => viewer.listsTracks("app", ...names);
    await lists("main", "worker", "io", "Memory", "Read");
    for (const color of ["running", "ready", "blocked", "idle", "jank", "purple"])
      await viewer.paints(viewer.track("main"), color);

    await viewer.track("worker").locator(".twisty").click();
    await viewer.button("Show 1 quiet thread").click();
    await lists("main", "worker", "worker#1", "worker#2", "io", "asleep", "Memory", "Read");

    await viewer.track("worker#2").getByText("worker#2").click();
    await viewer
      .track("io")
      .getByText("io")
      .click({ modifiers: ["Control"] });
    await viewer.agreesWith(file, "--threads=index:2,index:3");
    await viewer.button("Select all").click();
    await viewer.button("Blocked").click();
    await viewer.agreesWith(file, "--state=running,blocked");

    await page.getByRole("searchbox", { name: "Filter tracks" }).fill("#1, mem");
    await lists("worker", "worker#1", "Memory");
    await page.mouse.move(...(await viewer.pointIn("Memory", 0.3)));
    await page
      .getByRole("tooltip")
      .getByText(/^[\d.,]+ (Ki)?B$/)
      .waitFor();
  },
);

viewerTest("zooms are breadcrumbs", { words }, async (viewer) => {
  const zooms = [];
  for (let depth = 1; depth <= 2; depth++) {
    await viewer.drag("main", 0.1, 0.6);
    await viewer.page.getByRole("button", { name: /^Zoom into/ }).click();
    await viewer.has("range", null);
    zooms.push(viewer.state.get("zoom").split(",").at(-1));
  }
  assert.deepEqual(
    zooms[1].split(":").map((end) => (end / duration_ms).toFixed(2)),
    ["0.15", "0.40"],
  );
  await viewer.agreesWith(file, `--range=${zooms[1]}`);
  const crumbs = viewer.page.getByRole("navigation", { name: "Ranges" }).getByRole("button");
  await crumbs.nth(1).click();
  await viewer.agreesWith(file, `--range=${zooms[0]}`);
  await crumbs.first().click();
  await viewer.agreesWith(file);
});

viewerTest("a moment's stack shows on hover, and a click selects it", { words }, async (viewer) => {
  const { page } = viewer;
  const wait = raw.threads[0].samples.find(
    (s) => s.state === "blocked" && s.duration > 25 && s.inside_out.length,
  );
  const point = await viewer.pointIn("main", (wait.start + wait.duration / 2) / duration_ms);
  await page.mouse.move(...point);
  await page
    .getByRole("tooltip")
    .getByText(/^Blocked for/)
    .waitFor();
  const printed = wait.inside_out.map((name) => name.replace("\n", "␊"));
  assert.equal(await page.getByRole("tooltip").locator(".name").first().textContent(), printed[0]);

  await page.mouse.click(...point);
  await viewer.has("state", "running,blocked");
  await viewer.has("threads", "0");
  await eventually(async () => {
    const row = page.locator('.grid-row[aria-selected="true"]');
    assert.deepEqual(
      [await row.getAttribute("aria-level"), await row.locator(".name").textContent()],
      [String(printed.length), printed[0]],
    );
  });
});

viewerTest("matches and the selected node light up in every track", { words }, async (viewer) => {
  const other = viewer.track("io");
  await viewer.show("threads=0");
  await viewer.paints(other, "match-tint", false);
  await viewer.page.getByRole("searchbox", { name: "Search stacks" }).fill("lex");
  await viewer.paints(other, "match-tint");
  await viewer.paints(other, "selection", false);
  await viewer.row("lex").click();
  await viewer.paints(other, "selection");
  await viewer.search("Search stacks", "");
  await viewer.paints(other, "selected-tint");
});

viewerTest("markers: the table, the chart and flows", { words }, async (viewer) => {
  const { page } = viewer;
  await viewer.press("6");
  await page.getByRole("searchbox", { name: "Search markers" }).fill("name:request");
  await viewer.button("Duration").click();
  const requests = report("markers", file).markers.filter(({ name }) => name === "request");
  const length = (marker) => (marker.end_ms ?? marker.start_ms) - marker.start_ms;
  const [longest] = requests.sort((a, b) => length(b) - length(a));
  await page.getByText(`${requests.length} markers`).waitFor();
  await eventually(async () => {
    const [{ Duration, Details }] = await viewer.rows("Markers");
    assert.deepEqual(
      [parseFloat(Duration), Details],
      [Number(length(longest).toFixed(1)), longest.text],
    );
  });
  await viewer.row("request", "Markers").click();
  await page.getByRole("complementary").getByText("size").waitFor();
  assert.ok((await page.locator(".flow li").count()) > 1);
  await viewer.isAccessible();

  await viewer.press("5");
  const chart = page.locator(".chart");
  await viewer.paints(chart, "selection");
  const withArrows = await viewer.pixels(chart, "text");
  await viewer.press("Escape");
  await viewer.paints(chart, "selection", false);
  assert.ok((await viewer.pixels(chart, "text")) < withArrows);

  await viewer.show("tab=table&marker-search=name:Jank&marker-sort=duration");
  await viewer.row("Jank", "Markers").click({ button: "right" });
  await page.getByRole("menuitem", { name: "Keep samples during markers of this name" }).click();
  await viewer.has("during", "Jank");
  await viewer.agreesWith(file, "--during=Jank");
});

viewerTest(
  "the stack chart lies under the tracks, and zooms with the wheel",
  { words, view: "tab=stacks&threads=0&state=blocked" },
  async (viewer) => {
    const { page } = viewer;
    const wait = raw.threads[0].samples.find(
      (s) => s.state === "blocked" && s.duration > 25 && s.inside_out.length,
    );
    const [x] = await viewer.pointIn("main", (wait.start + wait.duration / 2) / duration_ms);
    const { y } = await page.getByRole("application").boundingBox();
    await page.mouse.move(x, y + 28);
    await page
      .getByRole("tooltip")
      .getByText(`${wait.duration.toFixed(1)} ms`)
      .waitFor();

    await page.keyboard.down("Control");
    await page.mouse.wheel(0, -400);
    await page.keyboard.up("Control");
    await eventually(() => {
      const [from, to] = viewer.state.get("range").split(":").map(Number);
      assert.ok(from < wait.start && wait.start < to && to - from < duration_ms / 3);
    });
  },
);

const recording = () => [recordGallery("30")];
viewerTest(
  "a real recording has waits, jank, markers and counters",
  { words: recording },
  async (viewer) => {
    const { page } = viewer;
    await viewer.paints(viewer.track("gallery"), "jank");
    await viewer.paints(viewer.track("Loader"), "idle");
    await viewer.paints(viewer.track("Loader"), "blocked");
    await viewer.track("Photo cache").waitFor({ state: "attached" });

    await viewer.show("tab=table&marker-search=Load photo");
    await viewer.doubleClick(viewer.row("Load photo", "Markers"));
    await eventually(() => assert.ok(viewer.state.has("range")));
    await page.getByRole("tab", { name: "Call tree" }).click();
    await viewer.button("Blocked").click({ modifiers: ["Shift"] });
    await page.getByRole("searchbox", { name: "Search stacks" }).fill("read_from_disk");
    await viewer.row("read_from_disk").click();
    await page
      .getByRole("complementary")
      .getByRole("row", { name: /^Blocked/ })
      .waitFor();
  },
);

viewerTest(
  "a selected node does not hide the search on the tracks",
  { words, view: "" },
  async (viewer) => {
    await viewer.row("main").click();
    await viewer.paints(viewer.track("main"), "selected-tint");
    await viewer.search("Search stacks", "lex");
    await viewer.paints(viewer.track("main"), "match-tint");
    await viewer.paints(viewer.track("main"), "selection");
    await viewer.paints(viewer.track("main"), "selected-tint", false);
  },
);

viewerTest(
  "a click where a thread is idle selects only the thread",
  { words, view: "" },
  async (viewer) => {
    const { page } = viewer;
    const idle = raw.threads[0].samples.find((s) => s.state === "idle" && s.duration > 25);
    const point = await viewer.pointIn("main", (idle.start + idle.duration / 2) / duration_ms);
    await page.mouse.move(...point);
    await viewer.reads(page.getByRole("tooltip"), /^Idle for/);
    await page.mouse.click(...point);
    await viewer.has("threads", "0");
    await viewer.agreesWith(file, "--threads=index:0");
    assert.equal(viewer.state.get("state"), null);
  },
);

viewerTest("a click that slips is still a click", { words, view: "" }, async (viewer) => {
  const { mouse } = viewer.page;
  const slip = async ([x, y], right, down) => {
    await mouse.move(x, y);
    await mouse.down();
    await mouse.move(x + right, y + down);
    await mouse.up();
  };
  for (const [right, down] of [
    [6, 0],
    [0, 6],
    [1, 20],
  ]) {
    await viewer.show("");
    await slip(await viewer.pointIn("io", 0.3), right, down);
    await viewer.has("threads", "3");
    assert.equal(viewer.state.get("range"), null);
  }
  await viewer.show("tab=flame&icicle=1");
  const { x, y } = await viewer.page.getByRole("application").boundingBox();
  await slip([x + 100, y + 6], 6, 0);
  await viewer.paints(viewer.page.locator(".chart"), "selection");
});

viewerTest(
  "following a flow widens the search and moves the range",
  { words, view: "" },
  async (viewer) => {
    const { page } = viewer;
    const requests = report("markers", file).markers.filter(({ name }) => name === "request");
    await viewer.show("tab=table&threads=0&marker-search=name:request");
    await viewer.row("request", "Markers").click();
    const steps = page.locator(".flow li");
    await steps.nth(2).waitFor();
    const [{ Start }] = await viewer.rows("Markers");
    const start = parseFloat(Start);
    assert.ok(requests.some(({ start_ms }) => Math.abs(start_ms - start) < 0.1));
    const marker = await eventually(() => viewer.state.get("marker").trim());

    await viewer.show(`tab=table&threads=0&marker=${marker}&marker-search=Paint&range=0:0.5`);
    const target = steps.last().getByRole("button");
    const [time] = (await target.locator(".faint").textContent()).split(" ·");
    await target.click();
    await viewer.has("marker-search", null);
    await eventually(async () =>
      assert.equal((await viewer.rows("Markers")).find((row) => row.selected)?.Start, time),
    );
    await viewer.sees(page.locator('.grid-row[aria-selected="true"] .name'));
  },
);

viewerTest("a group's row selects threads or states", { words, view: "" }, async (viewer) => {
  const { page } = viewer;
  const group = (name) => page.locator('.grid-row[aria-level="1"]', { hasText: name });
  await viewer.show("by=thread&collapse=main");
  await group("io").click();
  await viewer.press("m");
  await viewer.reads(page.locator(".toast"), /this row is a group/);
  await viewer.press("Enter", "f");
  await viewer.has("threads", "3");
  await viewer.agreesWith(file, "--by=thread", "--collapse=main", "--threads=index:3");

  await viewer.show("by=state&collapse=main&state=running,blocked");
  await group("blocked").click({ button: "right" });
  await page.getByRole("menu").waitFor();
  assert.equal(await page.getByRole("menuitem", { name: "Merge function" }).count(), 0);
  await viewer.choose("Leave this state out");
  await viewer.agreesWith(file, "--by=state", "--collapse=main");
});

viewerTest(
  "a warning that starts with a path leaves it as it is",
  { words, view: "" },
  async (viewer) => {
    await viewer.doubleClick(viewer.row("main"));
    const warning = viewer.page.locator(".listing .warning");
    await viewer.reads(warning, /app\.c/);
    assert.doesNotMatch(await warning.textContent(), /App\.c/);
  },
);
