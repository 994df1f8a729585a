// Every transform, by its key and from the menu, and the breadcrumbs that they leave.

import assert from "node:assert/strict";
import { eventually, saved, viewerTest } from "./viewer.mjs";

const STACKS = [
  [40, "main", "parse", "expr", "term", "expr", "expr", "memcpy", "copy"],
  [20, "main", "parse", "expr", "term", "expr", "term", "expr"],
  [12, "main", "parse", "expr"],
  [9, "main", "draw", "expr", "term"],
  [5, "main", "draw", "memcpy", "copy"],
];
const LIBRARIES = {
  memcpy: "/lib/libc.so.6",
  copy: "/lib/libc.so.6",
  expr: "/lib/libexpr.so",
  term: "/lib/libexpr.so",
};
const file = saved(
  "stacks.perf.txt",
  STACKS.flatMap(([count, ...stack]) => Array(count).fill(stack.reverse()))
    .map((stack, i) => {
      const frames = stack.map((name) => `\t1000 ${name} (${LIBRARIES[name] ?? "/bin/app"})\n`);
      return `app 7 ${(1 + i / 1000).toFixed(6)}: 1000000 cpu-clock:\n${frames.join("")}\n`;
    })
    .join(""),
);
const words = () => [file];

const TRANSFORMS = [
  ["f", "Focus on function", "--focus=expr"],
  ["a", "Focus on callers", "--focus-callers=expr"],
  ["S", "Focus on self time", "--focus-self=expr"],
  ["O", "Focus on own code", "--innermost=expr"],
  ["F", "Focus on subtree", "--focus-subtree=main;parse;expr"],
  ["g", "Focus on category", "--focus-category=Program"],
  ["m", "Merge function", "--merge=expr"],
  ["M", "Merge this node only", "--merge-node=main;parse;expr"],
  ["d", "Drop samples with function", "--drop=expr"],
  ["c", "Collapse function", "--collapse=expr"],
  ["C", "Collapse library", "--collapse-library=/lib/libexpr.so"],
  ["r", "Collapse recursion", "--collapse-recursion=expr"],
  ["R", "Collapse direct recursion", "--collapse-direct-recursion=expr"],
  ["o", "Collapse all cycles", "--collapse-cycles"],
  ["p", "Hide platform frames", "--hide-platform"],
  ["P", "Fold the runtime", "--fold-runtime"],
  ["l", "Hide inlined frames", "--no-inline"],
];

viewerTest("each transform has a key and an entry in the menu", { words }, async (viewer) => {
  await viewer.row("expr").click({ button: "right" });
  const entries = viewer.page.locator("[role=menuitem]");
  await entries.first().waitFor();
  const listed = await entries.evaluateAll((items) =>
    items.map((item) => [item.lastChild.textContent, item.firstChild.textContent]),
  );
  assert.deepEqual(
    listed.slice(0, TRANSFORMS.length),
    TRANSFORMS.map(([key, label]) => [key, label]),
  );
  await viewer.press("Escape");

  for (const [index, [key, , flag]] of TRANSFORMS.entries()) {
    const [option, value = ""] = flag.slice(2).split("=");
    const byMenu = index % 4 === 1;
    await viewer.row("expr").click({ button: byMenu ? "right" : "left" });
    await (byMenu ? entries.nth(index).click() : viewer.press(key));
    await viewer.has(option, value);
    await viewer.agreesWith(file, flag);
    await viewer.press("Backspace");
  }
});

viewerTest("inverting changes the meaning of neither focus", { words }, async (viewer) => {
  for (const [key, flag] of [
    ["f", "--focus=term"],
    ["a", "--focus-callers=term"],
    ["F", "--focus-inverted=term"],
  ]) {
    await viewer.show("invert=1");
    await viewer.row("term").click();
    await viewer.press(key);
    await viewer.agreesWith(file, flag, "--invert");
    await viewer.press("i");
    await viewer.agreesWith(file, flag);
  }
});

viewerTest(
  "a breadcrumb goes alone, or takes the view back to it",
  { words, view: "merge=term&focus=expr&collapse=memcpy" },
  async (viewer) => {
    await viewer.agreesWith(file, "--merge=term", "--focus=expr", "--collapse=memcpy");
    await viewer.button("Remove: Focus expr").click();
    await viewer.agreesWith(file, "--merge=term", "--collapse=memcpy");
    await viewer.button("Merge term").click();
    await viewer.agreesWith(file, "--merge=term");
    await viewer.button("All threads").click();
    await viewer.agreesWith(file);
  },
);

viewerTest(
  "a pasted link restores the selection, and * opens all below it",
  { words },
  async (viewer) => {
    await viewer.row("draw").click();
    await viewer.press("*", "ArrowDown", "ArrowDown");
    const link = await eventually(() => {
      assert.equal(viewer.state.get("node").split(".").length, 4);
      return viewer.page.url();
    });
    await viewer.page.goto("about:blank");
    await viewer.page.goto(link);
    await eventually(async () => {
      const selected = (await viewer.rows()).filter((row) => row.selected);
      assert.deepEqual(
        selected.map((row) => row.path),
        ["main;draw;expr;term"],
      );
    });
    const sidebar = viewer.page.getByRole("complementary");
    const whole = sidebar.locator("section", { hasText: "in the whole profile" });
    await eventually(async () =>
      assert.deepEqual(await whole.locator("td").allTextContents(), [
        "69.0 ms",
        "80.2%",
        "9.00 ms",
        "10.5%",
      ]),
    );
  },
);

viewerTest("the flame graph, either way up, and the butterfly", { words }, async (viewer) => {
  const { page } = viewer;
  await viewer.press("2");
  const box = await page.getByRole("application").boundingBox();
  const tooltip = page.getByRole("tooltip");
  await page.mouse.move(box.x + 30, box.y + box.height - 28);
  await tooltip.getByText("draw").waitFor();
  await page.getByLabel("Roots on top").check();
  await viewer.settled();
  await page.mouse.click(box.x + box.width / 2, box.y + 28);
  await tooltip.getByText("83.7%").first().waitFor();
  await viewer.press("Space");
  await page.mouse.move(box.x + 30, box.y + 28);
  await tooltip.getByText("parse").waitFor();
  await viewer.button("Zoom out").click();

  await page.getByRole("tab", { name: "Functions" }).click();
  await viewer.row("memcpy", "Functions").click();
  const wing = async (name) => (await viewer.rows(name)).map((row) => `${row.path} ${row.Total}`);
  await eventually(async () => {
    assert.deepEqual(await wing("Callers"), [
      "memcpy 45.0 ms",
      "memcpy;expr 40.0 ms",
      "memcpy;draw 5.00 ms",
    ]);
    assert.deepEqual(await wing("Callees"), ["memcpy 45.0 ms", "memcpy;copy 45.0 ms"]);
  });
});

viewerTest(
  "a transform's key acts on the row of Callers or Callees",
  { words, view: "" },
  async (viewer) => {
    for (const [wing, name] of [
      ["Callers", "draw"],
      ["Callees", "copy"],
    ]) {
      await viewer.show("tab=functions");
      await viewer.row("memcpy", "Functions").click();
      await viewer.row(name, wing).click();
      await viewer.press("m");
      await viewer.has("merge", name);
    }
  },
);

viewerTest(
  "the selection outlives a search, inverting and tabs",
  { words, view: "" },
  async (viewer) => {
    await viewer.search("Search stacks", "draw");
    await viewer.row("term").click();
    await viewer.search("Search stacks", "");
    await viewer.selects("main;draw;expr;term");

    await viewer.page.getByLabel("Invert").check();
    await viewer.selects("term");
    await viewer.page.getByLabel("Invert").uncheck();
    await viewer.selects("main;draw;expr;term");

    await viewer.tab("Functions").click();
    await viewer.selects("term", "Functions");
    await viewer.tab("Marker table").click();
    await viewer.tab("Call tree").click();
    await viewer.selects("main;draw;expr;term");

    await viewer.tab("Functions").click();
    await viewer.row("draw", "Functions").click();
    await viewer.tab("Call tree").click();
    await viewer.selects("main;draw");
  },
);

viewerTest("Back undoes one search at a time", { words }, async (viewer) => {
  const { page } = viewer;
  for (const text of ["parse", "draw"]) {
    await viewer.press("/");
    await page.keyboard.type(text);
    await viewer.press("Enter");
  }
  // This one replaces the last without leaving the field.
  await viewer.search("Search stacks", "copy");
  await viewer.search("Search stacks", "term");
  await viewer.has("search", "term");
  for (const text of ["copy", "draw", "parse", null]) {
    await page.evaluate(() => history.back());
    await viewer.has("search", text);
  }
});

viewerTest(
  "Functions has each function's time",
  { words, view: "tab=functions" },
  async (viewer) => {
    const { Self, Total } = (await viewer.rows("Functions")).find(({ name }) => name === "expr");
    assert.deepEqual([Self, Total], ["32.0 ms", "81.0 ms"]);
  },
);

viewerTest(
  "a flame graph's tooltip has its function's whole total",
  { words, view: "tab=flame&icicle=1&search=draw" },
  async (viewer) => {
    const { page } = viewer;
    const box = await page.getByRole("application").boundingBox();
    await page.mouse.move(box.x + 30, box.y + 47);
    const totals = page.getByRole("tooltip").getByRole("row", { name: /^Total/ });
    // The node, the function under the search, and the function in the whole profile.
    await eventually(async () =>
      assert.deepEqual(await totals.allTextContents(), [
        "Total9.00 ms64.3%",
        "Total9.00 ms64.3%",
        "Total81.0 ms94.2%",
      ]),
    );
  },
);

viewerTest(
  "hidden platform frames keep their time in the whole profile",
  { words, view: "hide-platform=&search=draw" },
  async (viewer) => {
    await viewer.row("draw").click();
    await viewer.press("*");
    await viewer.row("libc").click();
    const whole = viewer.page.locator("section", { hasText: "in the whole profile" });
    await viewer.reads(whole.getByRole("row").first(), "Total45.0 ms52.3%");
  },
);
