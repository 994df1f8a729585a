// The page's figures on real recordings, beside the command line's.

import assert from "node:assert/strict";
import { tokay } from "./browser.mjs";
import { eventually, recordGallery, report, saved, shownTime, viewerTest } from "./viewer.mjs";

const gallery = recordGallery("30");
const words = () => [gallery];

viewerTest("what is left out follows the query", { words, view: "" }, async (viewer) => {
  for (const [option, value] of [
    ["focus", "read_from_disk"],
    ["search", "photo_loader"],
  ]) {
    const { left_out } = report("tree", gallery, `--${option}=${value}`);
    const parts = Object.entries(left_out).filter(([, ms]) => ms > 0);
    await viewer.show(`${option}=${value}`);
    await viewer.reads(
      viewer.page.locator(".totals .left-out"),
      ` · not shown: ${parts.map(([state, ms]) => `${shownTime(ms)} ${state}`).join(", ")}`,
    );
  }
});

viewerTest(
  "a function has one category, in the list and the tree",
  { words, view: "" },
  async (viewer) => {
    const category = (grid) =>
      viewer.row("box_blur", grid).locator(".swatch").getAttribute("title");
    await viewer.show("search=draw_shadow,box_blur");
    await viewer.press("h");
    const inTree = await category("Call tree");
    await viewer.show("tab=functions");
    assert.equal(await category("Functions"), inTree);
    await viewer.row("box_blur", "Functions").click();
    await viewer.reads(
      viewer.page.locator(".sidebar .frame-title > span"),
      new RegExp(`^${inTree}`),
    );
    await viewer.press("g");
    await viewer.has("focus-category", inTree);
  },
);

viewerTest(
  "About and the heading have the count that info prints",
  { words, view: "" },
  async (viewer) => {
    const { page } = viewer;
    const count = report("tree", gallery).samples.toLocaleString("en-US");
    assert.match(tokay("info", gallery), new RegExp(`Samples.*\\b${count}\\b`, "i"));
    await viewer.reads(page.locator(".totals"), new RegExp(`^[\\d.]+ m?s \\(${count} samples\\)`));
    await viewer.button("About this profile").click();
    await viewer.reads(page.locator("dt:text-is('Samples') + dd"), new RegExp(`^${count}\\b`));
    const [, threads] = /Threads +(.*)/.exec(tokay("info", gallery));
    await viewer.reads(page.locator("dt:text-is('Threads') + dd"), threads);
    await viewer.press("Escape");
  },
);

const script = saved("script.tokay", "");
const SPIN = "i=0; while [ $i -lt 150000 ]; do i=$((i+1)); done";
// A recorder that was held up says so, and has part of the sleep under (unsampled).
for (let tries = 0; tries < 3; tries++) {
  tokay("record", "-q", "-o", script, "--", "sh", "-c", `sleep 1.2 & ${SPIN}; wait; : lighthouse`);
  if (!report("info", script).warnings.some((warning) => warning.includes("held up"))) break;
}
const tall = { words: () => [script], viewport: { width: 1280, height: 1200 } };

viewerTest(
  "a wait's tooltip has the whole wait, at any zoom",
  { ...tall, view: "" },
  async (viewer) => {
    for (const zoom of ["", "&zoom=500:700"]) {
      await viewer.show(`quiet=1${zoom}`);
      await viewer.page.mouse.move(0, 0);
      await viewer.page.mouse.move(...(await viewer.pointIn("sleep", 0.4)));
      await viewer.reads(viewer.page.getByRole("tooltip"), /^(Blocked|Idle) for 1\.[1-3]\d? s/);
    }
  },
);

viewerTest(
  "a single thread uses at most one CPU",
  { ...tall, view: "zoom=0:200" },
  async (viewer) => {
    await eventually(async () => {
      const peak = await viewer.track("CPU time").locator(".track-figure").textContent();
      assert.ok(parseFloat(peak) > 0 && parseFloat(peak) <= 100, peak);
    });
  },
);

viewerTest("the filter of tracks finds a command", { ...tall, view: "" }, async (viewer) => {
  await viewer.search("Filter tracks", "sleep 1.2");
  await viewer.track("sleep").waitFor();
  await viewer.search("Filter tracks", "lighthouse");
  await viewer.track("sleep").waitFor({ state: "detached" });
  await viewer.track("sh").waitFor();
});

viewerTest("inlined frames are marked, and can be hidden", { words, view: "" }, async (viewer) => {
  const { name } = report("tree", gallery).nodes.find((n) => n.inlined);
  await viewer.show(`focus-callers=${name}&invert=1`);
  await viewer.row(name).getByText("inlined").waitFor();
  await viewer.show("focus=raster_worker");
  await viewer.page.getByRole("checkbox", { name: "Hide inlined" }).check();
  await viewer.agreesWith(gallery, "--focus=raster_worker", "--no-inline");
  assert.equal(await viewer.page.locator(".grid-row .badge").count(), 0);
  for (const by of ["executable", "library", "package"]) {
    await viewer.page.getByLabel("Group by").selectOption(by);
    await viewer.agreesWith(gallery, "--focus=raster_worker", "--no-inline", `--by=${by}`);
  }
});

function recordScripts() {
  const scripts = ["one", "two", "three"].map((name, i) => saved(`${name}.sh`, `exit ${i}\n`));
  const recording = saved("scripts.tokay", "");
  tokay("record", "-q", "-o", recording, "--", "sh", "-c", `sh ${scripts.join("; sh ")}; :`);
  return [recording];
}

viewerTest(
  "a process's track is named for its script",
  { ...tall, words: recordScripts },
  async (viewer) => {
    await viewer.show("quiet=1");
    for (const name of ["sh one.sh", "sh three.sh"])
      await viewer.reads(viewer.track(name).locator(".track-detail"), /^pid \d+/);
  },
);

viewerTest("each finding of explain is a link to its view", { words, view: "" }, async (viewer) => {
  const { page } = viewer;
  const { findings } = report("explain", gallery);
  // On a machine that is busy enough, the wait for a CPU outweighs the hot code.
  assert.ok(findings.some(({ kind }) => kind === "hot_code" || kind === "ready"));
  await page.getByRole("complementary").getByText(findings[0].text).waitFor();
  for (const { text, query, report: kind } of findings) {
    await viewer.button(`${findings.length} finding${findings.length > 1 ? "s" : ""}`).click();
    await page.getByRole("dialog").getByText(text).click();
    const options = [...new URLSearchParams(query)].map(([name, value]) => `--${name}=${value}`);
    await viewer.agreesWith(gallery, ...options, ...(kind === "threads" ? ["--by=thread"] : []));
  }
});
