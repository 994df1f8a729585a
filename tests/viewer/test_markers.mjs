// Finding and counting markers, their histograms, and the heat map.

import assert from "node:assert/strict";
import { jobName, shopProfile } from "./shop.mjs";
import { eventually, saved, viewerTest } from "./viewer.mjs";

const file = saved("crowd.json", shopProfile({ jobs: 60 }));
const words = () => [file];
const counts = (viewer, text) => viewer.reads(viewer.page.locator(".totals strong"), text);

viewerTest("a marker's row names its thread and process", { words, view: "" }, async (viewer) => {
  await viewer.show(`tab=table&marker-search=${jobName(7)}`);
  const [{ Thread, Process }] = await viewer.rows("Markers");
  assert.deepEqual([Thread, Process], [`${jobName(7)}tid 207`, "jobspid 200"]);
});

viewerTest(
  "only markers of this name leaves out longer names",
  { words, view: "tab=table&marker-search=Request" },
  async (viewer) => {
    await counts(viewer, "200 markers");
    await viewer.row("Request", "Markers").click({ button: "right" });
    await viewer.choose("Show only markers of this name");
    await counts(viewer, "100 markers");
    await viewer.button("Show markers of every name").click();
    await counts(viewer, "260 markers");
  },
);

viewerTest(
  "the count of markers follows the range and During",
  { words, view: "" },
  async (viewer) => {
    for (const tab of ["table", "markers", "durations"]) {
      await viewer.show(`tab=${tab}&range=0:295`);
      await counts(viewer, "20 markers");
      await viewer.show(`tab=${tab}&during=Request>10ms&marker-name=Request body`);
      await counts(viewer, "10 markers");
    }
  },
);

viewerTest(
  "the chart opens on the marker that was selected",
  { words, view: "tab=table&marker-sort=name" },
  async (viewer) => {
    await viewer.search("Search markers", jobName(55));
    await viewer.row(jobName(55), "Markers").click();
    await viewer.search("Search markers", "");
    await viewer.tab("Marker chart").click();
    await viewer.paints(viewer.page.locator(".chart"), "selection");
  },
);

for (const offline of [false, true]) {
  const where = offline ? ", exported" : "";

  viewerTest(
    `a histogram's slow tail filters the tree${where}`,
    { words, offline, long: offline, view: "tab=durations&threads=0" },
    async (viewer) => {
      const { page } = viewer;
      const [{ Count, Total, Median, p99 }] = await viewer.rows("Marker names");
      assert.deepEqual([Count, Total, Median, p99], ["100", "380 ms", "2.00 ms", "20.0 ms"]);

      await page
        .getByRole("button", { name: /^10 of 100 took over/ })
        .last()
        .click();
      const tail = await eventually(() => viewer.state.get("during").trim());
      await viewer.reads(page.getByRole("complementary").getByRole("listitem"), "compact100%");
      await viewer.button("Call tree of the slow ones").click();
      const tree = await viewer.agreesWith(file, "--threads=index:0", `--during=${tail}`);
      assert.equal(tree.total, 200);
    },
  );

  viewerTest(
    `a drag in the heat map selects a range${where}`,
    { words, offline, long: offline, view: "tab=heat&threads=0&heat-column=1000" },
    async (viewer) => {
      const { page } = viewer;
      const map = page.getByRole("application");
      const box = await map.boundingBox();
      const plot = { x: box.x + 64, y: box.y + 22, width: box.width - 78, height: box.height - 30 };
      const at = (ms) => [
        plot.x + ((Math.floor(ms / 1000) + 0.5) / 3) * plot.width,
        plot.y + ((ms % 1000) / 1000) * plot.height,
      ];
      // A slow request fills the 20 ms from 1,470 ms, and a cell is 20 or 40 ms.
      await page.mouse.move(...at(1485));
      await viewer.reads(page.getByRole("tooltip"), /^1[02]\.0 ms1\.48 s to 1\.5[02] s$/);

      await page.mouse.move(...at(610));
      await page.mouse.down();
      await page.mouse.move(...at(2190), { steps: 2 });
      await page.mouse.up();
      await viewer.has("range", "600:2200");
      await viewer.press("1");
      await viewer.agreesWith(file, "--threads=index:0", "--range=600:2200");
    },
  );
}

viewerTest(
  "one click compares slow markers with fast",
  { words, view: "tab=durations" },
  async (viewer) => {
    await viewer.row("Request", "Marker names").click();
    await viewer.reads(viewer.page.locator(".histogram header strong"), "Request");
    await viewer.button("Compare slow with fast").click();
    await counts(viewer, "180 ms → 200 ms");
    await eventually(async () => {
      const rows = (await viewer.rows()).map(({ name, Fast, Slow }) => `${name} ${Fast} ${Slow}`);
      assert.deepEqual(rows.slice(2).sort(), ["compact – 100%", "parse 100% –"]);
    });
    const diff = await viewer.copiedReport(file);
    assert.deepEqual([diff.before.total, diff.after.total], [180, 200]);
  },
);
