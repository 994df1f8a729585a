// Saving a page with its view, and following a recording that is still being made.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { pathToFileURL } from "node:url";
import { constants, gzipSync } from "node:zlib";
import { TOKAY, tokay } from "./browser.mjs";
import { shopProfile } from "./shop.mjs";
import { eventually, NO_WASM, report, saved, shownTime, viewerTest } from "./viewer.mjs";

const file = saved("shop.json", shopProfile());

viewerTest(
  "a saved page has the pins and the notes, and saves them again",
  { words: () => [file], skip: NO_WASM, opensFiles: true },
  async (viewer) => {
    const { page } = viewer;
    const saveAndOpen = async (name) => {
      const button = page.getByRole("button", { name: /^Save as a page/ });
      const path = saved(name, await viewer.download(button, "shop.json.html"));
      await page.goto(pathToFileURL(path).href);
      await viewer.settled();
    };
    await viewer.show('threads=0&pinned=t4&notes=0:300:Start-up:"></script><b>busy');
    await saveAndOpen("first.html");
    await viewer.listsTracks("logger", "shop", "main", "worker", "jobs", "job-aa", "job-ab");
    await page.getByRole("complementary").getByText('"></script><b>busy').waitFor();

    await viewer.drag("main", 0.5, 0.7);
    await viewer.button("Name this range").click();
    await page.keyboard.type("Later");
    await viewer.press("Enter");
    await viewer.row("compact").click();
    await eventually(() => assert.ok(viewer.state.has("node")));
    await saveAndOpen("second.html");
    await viewer.selects("main;serve;compact");
    await viewer.button("Later").waitFor();
    await viewer.button("Start-up").click();
    await viewer.agreesWith(file, "--threads=index:0", "--range=0:300");
  },
);

viewerTest(
  "a page that unpacks to too much is refused",
  { words: () => [file], long: true, offline: true, opensFiles: true },
  async (viewer) => {
    const zeros = gzipSync(Buffer.alloc(300 << 20), { strategy: constants.Z_RLE }).toString(
      "base64",
    );
    const html = tokay("export", file, "--to=html", "-o", "-");
    const path = saved("bomb.html", html.replace(/(id="tokay-recording">)[^<]*/, `$1${zeros}`));
    await viewer.page.goto(pathToFileURL(path).href);
    await viewer.reads(viewer.page.getByRole("alert"), /unpacks to more than the limit/);
  },
);

/** Works a little for each line that it reads, and ends with its input. */
const WORKER = "while read line; do i=0; while [ $i -lt 40000 ]; do i=$((i+1)); done; done";
const growing = saved("growing.tokay", "");
let recorder;

async function startRecording() {
  recorder = spawn(TOKAY, ["record", "-q", "-o", growing, "--", "sh", "-c", WORKER], {
    stdio: ["pipe", "ignore", "inherit"],
  });
  recorder.stdin.write("\n");
  await eventually(() => assert.ok(report("tree", growing).total > 0));
  return [growing];
}

viewerTest("a live page follows the recording", { words: startRecording }, async (viewer) => {
  const { page } = viewer;
  const ended = once(recorder, "exit");
  const length = page.getByRole("button", { name: /^Full range/ });
  try {
    await viewer.track("sh").locator(".track-name").click();
    await page.locator(".grid-row").first().click();
    const [{ path }] = await viewer.rows();
    const before = await length.textContent();
    recorder.stdin.write("\n");
    await eventually(async () => assert.notEqual(await length.textContent(), before));
    await viewer.selects(path);

    await viewer.button("Live").click();
    await viewer.settled();
    const held = await length.textContent();
    recorder.stdin.end("\n");
    await ended;
    assert.equal(await length.textContent(), held);
    await viewer.button("Paused").click();
  } finally {
    recorder.stdin.end();
    await ended;
  }
  await viewer.reads(page.locator(".toast"), "The recording has ended.");
  await viewer.reads(length, `Full range · ${shownTime(report("info", growing).duration_ms)}`);
  await viewer.agreesWith(growing, `--threads=index:${viewer.state.get("threads")}`);
  assert.equal(await page.locator(".live").count(), 0);
});
