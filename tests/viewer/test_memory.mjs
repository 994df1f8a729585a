// The heap track, and the values of memory.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { BUILD } from "./browser.mjs";
import { eventually, saved, viewerTest } from "./viewer.mjs";

// tests/memory/example.c says what it holds.
const words = () => [saved("memory.tokay", execFileSync(join(BUILD, "tests/bin/memory_example")))];
const total = (viewer) => viewer.page.locator(".totals strong");
const selfCosts = async (viewer) =>
  Object.fromEntries(
    (await viewer.rows()).filter((row) => row.Self !== "–").map((row) => [row.name, row.Self]),
  );

viewerTest("the heap track picks the tree", { words, view: "" }, async (viewer) => {
  await viewer.listsTracks("shop", "main", "worker", "Heap", "Resident memory");
  await viewer.reads(viewer.track("Heap").locator(".track-figure"), "240 MiB");

  await viewer.drag("Heap", 0.505, 0.705);
  await viewer.has("value", "live");
  await viewer.reads(total(viewer), "20 MiB");
  await eventually(async () => assert.deepEqual(await selfCosts(viewer), { remember: "20 MiB" }));

  await viewer.page.getByLabel("Value").selectOption("churn");
  await viewer.reads(viewer.page.locator(".totals"), /KiB ±11%/);
  await viewer.drag("Heap", 0.1, 0.95);
  await viewer.has("value", "churn");
  await viewer.reads(total(viewer), "97.7 KiB");

  await viewer.page.mouse.click(...(await viewer.pointIn("Heap", 0.35)));
  await viewer.has("value", "peak");
  await viewer.reads(total(viewer), "240 MiB");
});

viewerTest(
  "every tab answers with a value of memory",
  { words, view: "value=live" },
  async (viewer) => {
    await viewer.search("Search", "remember");
    for (const tab of await viewer.page.getByRole("tab").all()) {
      await tab.click();
      await viewer.settled();
      assert.equal(await viewer.page.getByRole("alert").count(), 0);
    }
  },
);
