// Choosing, finding and pinning tracks, naming ranges, and the timelines of a comparison.

import assert from "node:assert/strict";
import { jobName, shopProfile } from "./shop.mjs";
import { eventually, report, saved, viewerTest } from "./viewer.mjs";

const file = saved("shop.json", shopProfile());
const crowd = saved("crowd.json", shopProfile({ jobs: 60 }));
const longName = saved(`shop-${"with-a-long-name-".repeat(5)}.json`, shopProfile());
const tall = { words: () => [file], viewport: { width: 1280, height: 1400 } };
const label = (viewer, name) => viewer.track(name).locator(".track-name");

viewerTest(
  "Shift-click takes the tracks between, around a pool",
  { ...tall, view: "" },
  async (viewer) => {
    const shiftClick = (name) => label(viewer, name).click({ modifiers: ["Shift"] });
    const togglePool = () => viewer.track("worker").locator(".twisty").click();
    await label(viewer, "main").click();
    await shiftClick("logger");
    await viewer.has("threads", "0-4");

    await togglePool();
    await shiftClick("worker#2");
    await viewer.has("threads", "0-2");

    // The run starts at a thread whose row is then closed.
    await label(viewer, "worker#3").click();
    await togglePool();
    await shiftClick("logger");
    await viewer.has("threads", "1-4");

    // It starts at a track that was selected by a click on its graph.
    await viewer.page.mouse.click(...(await viewer.pointIn("job-ab", 0.34)));
    await viewer.has("threads", "6");
    await shiftClick("logger");
    await viewer.has("threads", "4-6");
  },
);

viewerTest(
  "the filter of tracks finds what --threads does",
  { ...tall, view: "hidden=t4&toggled=p1" },
  async (viewer) => {
    await viewer.listsTracks("shop", "main", "worker", "jobs");
    for (const [filter, ...names] of [
      ["logger", "shop", "logger"],
      ["job-ab", "jobs", "job-ab"],
      ["worker#2", "shop", "worker", "worker#2"],
      ["pid:200", "jobs", "job-aa", "job-ab"],
      ["*g?r, tid:100", "shop", "main", "logger"],
      ["pid:100,!worker", "shop", "main", "logger"],
      ["pid:"],
    ]) {
      await viewer.search("Filter tracks", filter);
      await viewer.listsTracks(...names);
    }
  },
);

viewerTest("a track's time is that of the range", { ...tall, view: "" }, async (viewer) => {
  const figure = (name) => viewer.track(name).locator(".track-figure");
  await viewer.reads(figure("main"), "380 ms");
  await viewer.show("zoom=0:150");
  await viewer.reads(figure("main"), "10.0 ms");
  await viewer.reads(figure("worker"), "450 ms");
  await viewer.show("zoom=0:150&range=0:60");
  await viewer.reads(figure("worker"), "180 ms");
});

viewerTest(
  "a selected track comes into sight on reload",
  { words: () => [crowd], view: "" },
  async (viewer) => {
    const { index } = report("threads", crowd).threads.find(({ name }) => name === jobName(50));
    await viewer.show(`threads=${index}`);
    await viewer.page.reload();
    await viewer.sees(label(viewer, jobName(50)));
  },
);

viewerTest("a pinned track stays in sight", { words: () => [crowd], view: "" }, async (viewer) => {
  const { page } = viewer;
  await label(viewer, "logger").click({ button: "right" });
  await viewer.choose("Pin to the top");
  await viewer.has("pinned", "t4");
  await page.reload();
  await viewer.settled();
  await page.locator(".track-list").evaluate((list) => (list.scrollTop = list.scrollHeight));
  await viewer.sees(label(viewer, jobName(59)));
  await viewer.sees(label(viewer, "logger"));
  await page.mouse.move(...(await viewer.pointIn("logger", 0.05)));
  await viewer.reads(page.getByRole("tooltip"), /^Running.*logger.*work/);

  await viewer.search("Filter tracks", jobName(3));
  await viewer.listsTracks("logger", "jobs", jobName(3));
  await viewer.track("logger").getByTitle("Unpin").click();
  await viewer.listsTracks("jobs", jobName(3));
});

viewerTest(
  "a named range keeps its note in the link",
  { words: () => [file], view: "" },
  async (viewer) => {
    const { page } = viewer;
    const [name, note] = ["Start-up: <b>slow</b>", "Workers, 100% busy"];
    await viewer.show("range=0:300");
    await viewer.press("n");
    await page.keyboard.type(name);
    await page.getByRole("textbox", { name: "Note" }).fill(note);
    await viewer.button("Save").click();
    await eventually(() => assert.ok(viewer.state.has("notes")));
    await viewer.press("u");
    await viewer.has("range", null);

    await page.reload();
    await page.getByRole("complementary").getByText(note).waitFor();
    await viewer.button(name).click();
    await viewer.agreesWith(file, "--range=0:300");
    await viewer.doubleClick(viewer.button(name));
    await viewer.button("Delete").click();
    await viewer.has("notes", null);
  },
);

const both = { words: () => [file, crowd] };

viewerTest(
  "the range keys act on both sides of a comparison",
  { ...both, view: "" },
  async (viewer) => {
    const sides = (field) => [viewer.state.get(field), viewer.state.get(`${field}2`)];
    const are = (field, ...values) => eventually(() => assert.deepEqual(sides(field), values));
    await viewer.show("range=1000:2000&range2=0:1000");
    await viewer.press("]", "+");
    await are("range", "1500:2000", "500:1000");
    await viewer.press("z");
    await are("zoom", "1500:2000", "500:1000");
    await viewer.press("u");
    await are("zoom", null, null);

    await viewer.show("range=1000:2000");
    await viewer.press("z");
    await are("zoom", "1000:2000", null);
  },
);

viewerTest(
  "a comparison's heading and command have both sides",
  { ...both, view: "threads=0&range=0:1500&threads2=4" },
  async (viewer) => {
    const { page } = viewer;
    await viewer.reads(
      page.locator(".crumb-root"),
      /^Before: main, 0 ms to 1.50 s → After: logger$/,
    );
    await viewer.reads(page.locator(".totals strong"), "190 ms → 300 ms");
    const diff = await viewer.copiedReport(file);
    assert.deepEqual([diff.before.total, diff.after.total], [190, 300]);
  },
);

viewerTest(
  "a narrow window shows every tab, and the names",
  { words: () => [longName], viewport: { width: 800, height: 700 } },
  async (viewer) => {
    const { page } = viewer;
    const whole = async (name) => {
      await viewer.sees(name);
      assert.ok(await name.evaluate((element) => element.scrollWidth <= element.clientWidth));
    };
    for (const tab of await page.getByRole("tab").all()) await viewer.sees(tab);
    await whole(page.getByRole("navigation", { name: "Ranges" }));
    for (const sidebar of [0, 1]) {
      await viewer.show(`threads=0&sidebar=${sidebar}`);
      await whole(viewer.row("compact").locator(".name"));
      await viewer.tab("Functions").click();
      await viewer.row("compact", "Functions").click();
      await whole(viewer.row("compact", "Functions").locator(".name"));
      await whole(viewer.row("serve", "Callers").locator(".name"));
      await viewer.tab("Marker table").click();
      await whole(viewer.row("Request body", "Markers").locator(".name"));
    }
  },
);
