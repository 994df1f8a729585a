// Both themes, the keyboard, odd names, and what the page says when it has nothing to show.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { IN_FIREFOX } from "./browser.mjs";
import { eventually, recordGallery, saved, viewerTest } from "./viewer.mjs";

const recording = recordGallery("30");
const words = () => [recording];

for (const colorScheme of ["light", "dark"]) {
  viewerTest(
    `no serious axe-core finding in the ${colorScheme} theme`,
    { words, colorScheme },
    async (viewer) => {
      const { page } = viewer;
      // Playwright cannot set Firefox's colour scheme.
      if (IN_FIREFOX && colorScheme === "dark") await viewer.button("Dark theme").click();
      assert.equal(await page.locator("html").getAttribute("data-theme"), colorScheme);
      await viewer.show("focus=rasterize_tile&range=100:900&search=blur");
      await viewer.press("h", "Enter", ".");
      await viewer.isAccessible();
      await viewer.press("Escape", "Escape");
      // The other tabs, and the help, are shared out between the themes.
      for (const key of colorScheme === "light" ? "347" : "58?") {
        await viewer.press(key);
        await viewer.isAccessible();
      }
      assert.equal(await page.getByRole("dialog").count(), colorScheme === "light" ? 0 : 1);
    },
  );
}

viewerTest(
  "by keyboard alone, and sharp at twice the resolution",
  { words, deviceScaleFactor: 2 },
  async (viewer) => {
    const { page } = viewer;
    await viewer.press("t");
    await page.keyboard.type("rast");
    await viewer.press("Enter", "End", "+", "z");
    const zoom = await eventually(() => `--range=${viewer.state.get("zoom").trim()}`);
    await viewer.agreesWith(recording, "--threads=Raster", zoom);

    await viewer.press("u", "/");
    await page.keyboard.type("box_blur");
    await viewer.press("Enter", "h", "ArrowLeft", ".", "ArrowDown", "Enter");
    await viewer.agreesWith(
      recording,
      "--threads=Raster",
      "--search=box_blur",
      "--focus=draw_shadow",
    );

    const [pixels, width] = await viewer
      .track("Raster")
      .locator("canvas")
      .evaluate((canvas) => [canvas.width, canvas.clientWidth]);
    assert.equal(pixels, 2 * width);
    assert.deepEqual(
      await page.locator("html").evaluate((root) => [root.scrollWidth, root.scrollHeight]),
      [1280, 720],
    );
  },
);

viewerTest("source and assembly have the cost of each line", { words }, async (viewer) => {
  await viewer.show("focus=box_blur");
  await viewer.doubleClick(viewer.row("box_blur"));
  const hottest = async (kind) =>
    (await viewer.rows(`Cost by line of ${kind}`)).find((row) => row.selected);
  await eventually(async () => assert.match((await hottest("source")).Code, /radius|sum/));
  await viewer.button("Assembly").click();
  await eventually(async () => {
    const row = await hottest("assembly");
    assert.match(`${row.Address} ${row.Code} ${row.Total}`, /^0x\w+ [a-z]+.* [\d.]+ [mµ]?s$/);
  });
});

const NAMES = ["<script>alert(1)</script>", '<img src="x" onerror="alert(1)">', "&amp; </title>"];
const odd = saved(
  "<b>.folded",
  NAMES.map((name, i) => `main;${name.replace(";", "")} ${3 - i}\n`).join(""),
);
for (const offline of [false, true]) {
  viewerTest(
    `names stay text${offline ? ", exported" : ""}`,
    { words: () => [odd], offline },
    async (viewer) => {
      await viewer.row(NAMES[0]).click();
      await viewer.press("f");
      await viewer.agreesWith(odd, `--focus=${NAMES[0]}`);
      await viewer.page.getByRole("complementary").getByText(NAMES[0]).waitFor();
      await viewer.press("Backspace");
      await viewer.agreesWith(odd);
      assert.equal(await viewer.page.locator("#app :is(script, img, b)").count(), 0);
    },
  );
}

viewerTest(
  "empty and error states offer a way on",
  { words, complaints: /Failed to load resource/ },
  async (viewer, server) => {
    const { page } = viewer;
    await viewer.show("search=no such thing");
    await page.getByText(/^Nothing is left: .*no such thing/).waitFor();
    await viewer.button("Clear the search").click();
    await viewer.agreesWith(recording);

    await viewer.show("focus=box_blurr");
    await page.getByRole("alert").getByText("box_blur").waitFor();
    await viewer.button("Remove the last transform").click();
    await viewer.agreesWith(recording);

    await viewer.show("tab=nonsense&threads=999&range=x&node=zz&function=99999&marker=99999999");
    await viewer.agreesWith(recording);

    await server.stop();
    await page.getByLabel("Invert").check();
    await page.getByRole("alert").getByText("Run `tokay view` again").waitFor();
  },
);

const cut = () => [saved("cut.tokay", readFileSync(recording).subarray(0, -20))];
viewerTest("a recording that was cut short says so", { words: cut }, async (viewer) => {
  await viewer.page.getByRole("button", { name: /Incomplete/ }).click();
  await viewer.page.getByRole("dialog").getByText("ends early or is damaged").waitFor();
});
