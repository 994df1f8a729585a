// The page as a test sees it, and the checks that every test of it gets.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import {
  BROWSER,
  BUILD,
  GALLERY,
  IN_FIREFOX,
  launch,
  require,
  ROOT,
  serve,
  tokay,
  TOKAY,
} from "./browser.mjs";

const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 90_000);

/** No row in sight of a tree's top is this deep. */
const DEPTH = 40;

const folder = mkdtempSync(join(tmpdir(), "tokay-test-"));
export const DASHBOARD = join(ROOT, "..", "shared", "corpus", "firefox-dashboard.gecko.json.gz");
export const NO_CORPUS = !existsSync(DASHBOARD) && "../shared is absent";
export const NO_WASM =
  !existsSync(join(BUILD, "viewer", "assets", "engine.wasm")) && "built without WebAssembly";

let browser;
/** One browser tab for each set of display options, with the server that it shows. */
const tabs = new Map();
after(async () => {
  await browser?.close();
  for (const { server } of tabs.values()) await server?.stop();
  rmSync(folder, { recursive: true });
});

/** A recording of examples/gallery with these arguments, which is made once. */
export function recordGallery(...words) {
  const path = join(folder, `gallery-${words.join("-")}.tokay`);
  if (!existsSync(path)) tokay("record", "-q", "-o", path, "--", GALLERY, ...words);
  return path;
}

/** Writes a file of the test's own, and gives its path. All test files share one folder. */
export function saved(name, text) {
  const path = join(folder, name);
  if (existsSync(path)) assert.ok(readFileSync(path).equals(Buffer.from(text)), `${name} is taken`);
  else writeFileSync(path, text);
  return path;
}

export const report = (...words) => JSON.parse(tokay(...words, "--json"));

/** Tries until the check passes, since the page catches up with a gesture in its own time. */
export async function eventually(check) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await setTimeout(50)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** A time as the page shows it: three digits, in the largest unit that it fills. */
export function shownTime(ms) {
  const units = { s: 1000, ms: 1, µs: 1e-3, ns: 1e-6 };
  const [unit, size] = Object.entries(units).find(([, size]) => ms >= size * 0.9995) ?? ["ms", 1];
  const digits = ms / size >= 99.95 ? 0 : ms / size >= 9.995 ? 1 : 2;
  return `${(ms / size).toFixed(digits)} ${unit}`;
}

/** A cost of a JSON report as the page shows it: a time, unless the profile has no interval. */
export function shown(cost, { interval_ms }) {
  if (cost === 0) return "–";
  return interval_ms ? shownTime(cost * interval_ms) : cost.toLocaleString("en-US");
}

class Viewer {
  constructor(page, url) {
    Object.assign(this, { page, url });
  }

  get state() {
    return new URLSearchParams(new URL(this.page.url()).hash.slice(1));
  }

  /** Waits until the URL has this value for the field; null for none. */
  has(field, value) {
    return eventually(() => assert.equal(this.state.get(field), value));
  }

  /** Waits until no request has been out for a few frames. */
  settled() {
    return this.page.evaluate(async () => {
      for (let quiet = 0; quiet < 3; await new Promise(requestAnimationFrame))
        quiet = document.querySelector("[data-busy], .notice-loading") ? 0 : quiet + 1;
    });
  }

  async show(fragment) {
    await this.page.evaluate((hash) => (location.hash = hash), `v=1&${fragment}`);
    await this.settled();
  }

  async press(...keys) {
    for (const key of keys) {
      await this.page.keyboard.press(key);
      await this.settled();
    }
  }

  button(name) {
    return this.page.getByRole("button", { name, exact: true });
  }

  tab(name) {
    return this.page.getByRole("tab", { name, exact: true });
  }

  async search(label, text) {
    await this.page.getByRole("searchbox", { name: label }).fill(text);
    await this.settled();
  }

  /** Playwright's two clicks do not make Firefox send a double click. */
  async doubleClick(locator) {
    await locator.dblclick();
    if (IN_FIREFOX) await locator.dispatchEvent("dblclick");
  }

  /** Clicks a button that saves a file, and gives its bytes. Playwright sees none of Firefox's. */
  async download(button, name) {
    const event = IN_FIREFOX ? null : this.page.waitForEvent("download");
    await button.click();
    const path = event ? await (await event).path() : join(folder, name);
    await eventually(() => assert.ok(statSync(path).size > 0));
    const bytes = readFileSync(path);
    rmSync(path);
    return bytes;
  }

  async choose(item) {
    await this.page.getByRole("menuitem", { name: item }).click();
    await this.settled();
  }

  /** Waits until the timeline has rows with just these names. */
  listsTracks(...names) {
    return eventually(async () =>
      assert.deepEqual(await this.page.locator(".track-name").allTextContents(), names),
    );
  }

  /** Waits until a tree has this path selected, or a list this name. */
  selects(path, grid = "Call tree") {
    return eventually(async () => {
      const selected = (await this.rows(grid)).filter((row) => row.selected);
      assert.deepEqual(
        selected.map((row) => (grid === "Call tree" ? row.path : row.name)),
        [path],
      );
    });
  }

  /** Waits until an element can be seen where it is: not scrolled away, cut off or covered. */
  sees(locator) {
    const isOnTop = (element) => {
      const { left, top, width, height } = element.getBoundingClientRect();
      const seen = (x) => element.contains(document.elementFromPoint(x, top + height / 2));
      return width > 0 && seen(left + 2) && seen(left + width - 2);
    };
    return eventually(async () =>
      assert.ok(await locator.evaluate(isOnTop), `${locator} is hidden`),
    );
  }

  /** Waits until an element's text is this, or matches it. */
  reads(locator, text) {
    const check = text instanceof RegExp ? assert.match : assert.equal;
    return eventually(async () => check(await locator.textContent(), text));
  }

  track(name) {
    const own = this.page.getByTitle(name, { exact: true });
    return this.page.locator(".track:not(.track-process)").filter({ has: own }).first();
  }

  /** The point of a track's graph at these fractions of its width and height. */
  async pointIn(name, x, y = 0.6) {
    await this.track(name).evaluate((track) => track.scrollIntoView({ block: "nearest" }));
    const box = await this.track(name).locator("canvas").boundingBox();
    return [box.x + x * box.width, box.y + y * box.height];
  }

  async drag(name, from, to) {
    const { mouse } = this.page;
    await mouse.move(...(await this.pointIn(name, from)));
    await mouse.down();
    await mouse.move(...(await this.pointIn(name, to)), { steps: 3 });
    await mouse.up();
    await mouse.move(0, 0);
    await this.settled();
  }

  row(name, grid = "Call tree") {
    const own = this.page.getByText(name, { exact: true });
    return this.page.locator(`[aria-label="${grid}"] .grid-row`).filter({ has: own }).first();
  }

  /** The rows that have elements, each as its cells' texts by column, and its path in a tree. */
  rows(grid = "Call tree") {
    const read = (label) => {
      const element = document.querySelector(`.grid[aria-label="${label}"]`);
      const titles = [...element.querySelectorAll("[role=columnheader]")].map((e) => e.textContent);
      const path = [];
      return [...element.querySelectorAll(".grid-row")].map((row) => {
        const name = row.querySelector(".name")?.textContent;
        path.splice(row.ariaLevel - 1, Infinity, name);
        const cells = [...row.children].map((cell, i) => [titles[i], cell.textContent]);
        return {
          ...Object.fromEntries(cells),
          name,
          path: path.join(";"),
          selected: row.ariaSelected === "true",
        };
      });
    };
    return eventually(() => this.page.evaluate(read, grid));
  }

  /** Checks that the tree is what `tokay tree` prints for these words, and gives that. */
  async agreesWith(...words) {
    const tree = report("tree", ...words, `--depth=${DEPTH}`);
    assert.ok(tree.total > 0, `${words.join(" ")} leaves no samples`);
    const path = [];
    const expected = new Set(
      tree.nodes.map(({ depth, name, total, self }) => {
        path.splice(depth, Infinity, name.replace("\n", "␊"));
        return `${path.join(";")} ${shown(total, tree)} ${shown(self, tree)}`;
      }),
    );
    const roots = tree.nodes.filter(({ depth }) => depth === 0).length;
    const scrollTo = (top) =>
      this.page.evaluate((top) => {
        const grid = document.querySelector("[role=treegrid]");
        const scrolled = grid.scrollTop;
        grid.scrollTop = top;
        const total = document.querySelector(".totals strong").textContent;
        return { scrolled, total, roots: grid.querySelector(".grid-row").ariaSetSize };
      }, top);
    await this.settled();
    let scrolled = 0;
    await eventually(async () => {
      const seen = await scrollTo(0);
      scrolled ||= seen.scrolled;
      assert.equal(seen.total.replace(/ samples?$/, ""), shown(tree.total, tree));
      assert.equal(seen.roots, String(roots));
      const rows = (await this.rows()).map((row) => `${row.path} ${row.Total} ${row.Self}`);
      assert.deepEqual(
        rows.filter((row) => !expected.has(row)),
        [],
      );
    });
    if (scrolled) await scrollTo(scrolled);
    return tree;
  }

  /** Runs what "Copy as command" gives, in the folder of `file`, and gives its JSON. */
  async copiedReport(file) {
    await this.button("Copy as command").click();
    await this.settled();
    const toast = await this.page.locator(".toast", { hasText: "tokay " }).textContent();
    const line = `${toast.replace(/^(Copied )?tokay/, '"$0"')} --depth=${DEPTH} --json`;
    const options = { cwd: dirname(file), encoding: "utf8", maxBuffer: Infinity };
    return JSON.parse(execFileSync("sh", ["-c", line, TOKAY], options));
  }

  /** How many pixels of the canvas in an element have one of the theme's colours. */
  pixels(locator, color) {
    return locator.locator("canvas").evaluate((canvas, name) => {
      const copy = new OffscreenCanvas(canvas.width + 1, canvas.height).getContext("2d");
      copy.fillStyle = getComputedStyle(canvas).getPropertyValue(`--${name}`);
      copy.fillRect(0, 0, 1, 1);
      copy.drawImage(canvas, 1, 0);
      const all = new Uint32Array(
        copy.getImageData(0, 0, canvas.width + 1, canvas.height).data.buffer,
      );
      return all.filter((pixel) => pixel === all[0]).length - 1;
    }, color);
  }

  async paints(locator, color, wanted = true) {
    await eventually(async () =>
      assert.equal((await this.pixels(locator, color)) > 0, wanted, color),
    );
  }

  async isAccessible() {
    await this.settled();
    if (!(await this.page.evaluate(() => "axe" in window)))
      await this.page.evaluate(readFileSync(require.resolve("axe-core/axe.min.js"), "utf8"));
    const { violations } = await this.page.evaluate(() =>
      window.axe.run({ resultTypes: ["violations"], preload: false }),
    );
    const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
    assert.deepEqual(
      serious.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
      [],
    );
  }
}

async function exported(words) {
  const path = join(mkdtempSync(join(folder, "export-")), "page.html");
  tokay("export", ...words, "--to=html", "-o", path);
  return { url: pathToFileURL(path).href, stop() {} };
}

/**
 * Collects a page's errors, and its requests for anything but `addresses`. What the page before it
 * does until the tab has gone to the first of those is left out.
 */
function watch(page, addresses, complaints) {
  const faults = [];
  let arrived = page.url().startsWith(addresses[0]);
  const listeners = {
    framenavigated(frame) {
      if (!arrived) faults.length = 0;
      arrived ||= frame.url().startsWith(addresses[0]);
    },
    pageerror: (error) => faults.push(error.stack),
    console(message) {
      if (["error", "warning"].includes(message.type()) && !complaints?.test(message.text()))
        faults.push(message.text());
    },
    request(request) {
      if (![...addresses, "data:", "blob:", "about:"].some((own) => request.url().startsWith(own)))
        faults.push(`a request for ${request.url()}`);
    },
  };
  for (const [event, listener] of Object.entries(listeners)) page.on(event, listener);
  return function stop() {
    for (const [event, listener] of Object.entries(listeners)) page.off(event, listener);
    return faults;
  };
}

/** A new tab costs a renderer process, and Playwright's scripts have to be compiled again in it. */
async function tabFor(display) {
  browser ??= await launch(folder);
  const key = JSON.stringify(display);
  if (!tabs.has(key)) {
    const page = await browser.newPage({ reducedMotion: "reduce", ...display });
    page.setDefaultTimeout(PATIENCE_MS);
    tabs.set(key, { page });
  }
  return tabs.get(key);
}

async function replaceServer(tab, words, offline) {
  await tab.server?.stop();
  tab.server = await (offline ? exported(words) : serve(...words));
}

/** Undoes what a test can leave in a page, outside its URL. */
async function tidy(page) {
  await page.mouse.move(0, 0);
  await page.evaluate(() => {
    document.activeElement.blur();
    for (const list of document.querySelectorAll(".track-list, .grid")) list.scrollTop = 0;
  });
}

/**
 * A test of the page for `words()`, served, or with `offline` exported. It fails on any console
 * error that `complaints` does not match, and on any request that leaves the page's own address;
 * with `opensFiles`, it may also open the test's own files. A `long` one is left out of CI, and runs
 * in `./dev long viewer`.
 *
 * Loading the page takes more CPU time than most tests do. So a test that gives the `view` to start
 * from, as a URL's fragment, takes over the page of the test before it, if that one did so too and
 * has the same options.
 */
export function viewerTest(name, options, body) {
  const { words, view, long, opensFiles, complaints, skip: unfit, ...rest } = options;
  const { viewport = { width: 1280, height: 720 }, offline = false, ...display } = rest;
  if (long && !process.env.TOKAY_LONG) return;
  const skip = unfit || (!BROWSER && "there is no browser") || (offline && NO_WASM);
  if (skip) console.log(`SKIPPED ${name}: ${skip}`);
  test(name, { skip }, async () => {
    const given = await words();
    const key = view === undefined || opensFiles ? null : JSON.stringify([given, viewport]);
    const tab = await tabFor({ offline, ...display });
    const { page } = tab;
    const takesOver = key !== null && key === tab.left;
    tab.left = null;
    if (!takesOver) {
      await replaceServer(tab, given, offline);
      await page.setViewportSize(viewport);
    }
    const { url } = tab.server;
    const viewer = new Viewer(page, url);
    const addresses = opensFiles ? [url, pathToFileURL(folder).href] : [url];
    const stopWatching = watch(page, addresses, complaints);
    let faults;
    try {
      if (takesOver) await viewer.show(view);
      else await page.goto(view ? `${url}#v=1&${view}` : url).then(() => viewer.settled());
      await body(viewer, tab.server);
      await tidy(page);
    } finally {
      faults = stopWatching();
    }
    assert.deepEqual(faults, []);
    tab.left = key;
  });
}
