// The Waits tab, arrows and the critical path, on the recording of tests/support/write_waits.c.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { BUILD } from "./browser.mjs";
import { eventually, saved, viewerTest } from "./viewer.mjs";

const file = saved("waits.tokay", execFileSync(join(BUILD, "tests", "bin", "write_waits")));
const words = () => [file];
const tall = { viewport: { width: 1280, height: 1000 } };

/** The names of the tracks at these heights of the overlay. */
function tracksAt(page, heights) {
  return page.locator(".waits-overlay").evaluate((overlay, ys) => {
    const { top } = overlay.getBoundingClientRect();
    const trackAt = (y) => document.elementFromPoint(100, top + y).closest(".track");
    return ys.map((y) => trackAt(y).querySelector(".track-name").textContent);
  }, heights);
}

/** Waits until the arrow goes from one track to another. */
function pointsAt({ page }, ...names) {
  return eventually(async () => {
    const d = await page.locator(".wait-arrow path").getAttribute("d");
    const [, from, to] = /^M[\d.]+ ([\d.]+)V([\d.]+)/.exec(d);
    assert.deepEqual(await tracksAt(page, [Number(from), Number(to)]), names);
  });
}

viewerTest("a wait leads down its chain, arrow by arrow", { words, ...tall }, async (viewer) => {
  const { page } = viewer;
  const point = await viewer.pointIn("app", 0.5);
  await page.mouse.move(...point);
  await viewer.reads(page.getByRole("tooltip"), /mutex db::cache\+0x28Ended byrefresh in holder/);
  await page.mouse.click(...point);
  await pointsAt(viewer, "app", "holder");

  await viewer.button("Ended by refresh in holder (tid 101)").click();
  await viewer.agreesWith(file, "--threads=holder", "--range=100:800", "--state=all");
  await pointsAt(viewer, "holder", "gzip");
  await viewer.button("Ended by deflate in gzip (tid 106)").click();
  await viewer.agreesWith(file, "--threads=gzip", "--range=200:600", "--state=all");
  await viewer.has("wait", null);
  await page.goBack();
  await pointsAt(viewer, "holder", "gzip");
});

viewerTest(
  "an exported page has the Waits tab and the critical path",
  { words, offline: true, ...tall },
  async (viewer) => {
    const { page } = viewer;
    await viewer.tab("Waits").click();
    const objects = () => viewer.rows("Waits").then((rows) => rows.map((row) => row.name));
    await eventually(async () => assert.ok((await objects()).includes("<b>checking</b>")));
    const [first] = await viewer.rows("Waits");
    assert.deepEqual(
      [first.name, first.Total, first.Waits, first["Mostly ended by"]],
      ["db::cache+0x28", "700 ms", "1", "refresh in holder (tid 101)"],
    );
    await viewer.reads(page.locator(".deadlock"), /left waits on savings, right waits on <b>/);
    await viewer.row("pipe:[7] with gzip (pid 106)", "Waits").click();
    await viewer.reads(page.locator(".wait-object"), /Ended bydeflate in gzip.*400 mswrite/);
    await viewer.button("Show the longest wait").click();
    await pointsAt(viewer, "holder", "gzip");
    await viewer.isAccessible();
    await viewer.button("Call tree of the waiters").click();
    await viewer.agreesWith(file, "--by=wait");
    await viewer.selects("pipe:[7] with gzip (pid 106)");

    await viewer.show("critical-path=1");
    await viewer.agreesWith(file, "--critical-path");
    const d = await page.locator(".path-runs").getAttribute("d");
    const { width } = await page.locator(".waits-overlay").boundingBox();
    const runs = [...d.matchAll(/M([\d.]+) ([\d.]+)H([\d.]+)/g)].map((run) => run.map(Number));
    const names = await tracksAt(
      page,
      runs.map((run) => run[2]),
    );
    const tenths = (x) => Math.round((10 * x) / width);
    assert.deepEqual(
      runs.map(([, from, , to], i) => `${tenths(from)}-${tenths(to)} ${names[i]}`).sort(),
      ["0-1 app", "1-2 holder", "2-6 gzip", "6-8 holder", "8-10 app"],
    );
    await page.getByRole("checkbox", { name: "Critical path" }).uncheck();
    await viewer.agreesWith(file);
  },
);
