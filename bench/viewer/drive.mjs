// Uses the viewer in Chromium, and prints what it measured as JSON. Times are in seconds.
//
//   node drive.mjs PROFILE [ROUNDS SMALL]
//
// Without ROUNDS it only opens the profile. Each gesture is also made on SMALL, in turn.

import { launch, serve } from "../../tests/viewer/browser.mjs";

const [profile, rounds, small] = process.argv.slice(2);

const ROWS = '[role="treegrid"] .grid-row';
const SEARCHES = ["parse", "layout", "flush", "glyph", "gfx", "cache", "visit", "queue", "decode"];
const FRAMES = 60;

/** Runs in the page before its own script. */
function instrument() {
  const FRAME_MS = 1000 / 60;
  let pending = 0;
  let lastAnswer = 0;
  let treePainted = 0;
  let lastInput = 0;
  const { fetch } = window;
  window.fetch = async (...request) => {
    pending++;
    const response = await fetch(...request);
    const text = await response.text();
    pending--;
    lastAnswer = performance.now();
    if (request[0] === "api/tree") painted().then((time) => (treePainted = time));
    return { status: response.status, text: async () => text };
  };
  for (const type of ["keydown", "input", "pointermove"])
    addEventListener(type, (event) => (lastInput = event.timeStamp), true);

  const painted = () =>
    new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))));

  /** From the last input to the frame that shows the new tree, and the one that shows the rest. */
  window.settled = async () => {
    let shown = await painted();
    for (let seen = lastAnswer, quiet = 0; pending || quiet < 5; quiet++) {
      const answer = lastAnswer;
      const now = await painted();
      if (answer !== seen) [seen, shown, quiet] = [answer, now, 0];
    }
    return { tree: (treePainted - lastInput) / 1000, all: (shown - lastInput) / 1000 };
  };

  /** Calls `step` once a frame, and counts the frames that the browser then skips. */
  window.droppedFrames = async (count, step) => {
    let dropped = 0;
    let last = await new Promise(requestAnimationFrame);
    for (let frame = 0; frame < count; frame++) {
      step(frame);
      const now = await new Promise(requestAnimationFrame);
      dropped += Math.max(Math.round((now - last) / FRAME_MS) - 1, 0);
      last = now;
    }
    return dropped;
  };
}

const settled = (page) => page.evaluate(() => window.settled());

async function press(page, key) {
  await page.keyboard.press(key);
  return settled(page);
}

/** Each round has its own range, function and search, since the engine keeps recent answers. */
async function query(page, round) {
  const times = {};
  const lanes = await page.locator(".track canvas").first().boundingBox();
  const y = lanes.y + lanes.height / 2;
  await page.mouse.move(lanes.x + 8 + round, y);
  await page.mouse.down();
  await settled(page);
  await page.mouse.move(lanes.x + 0.95 * lanes.width, y);
  times.range = await settled(page);
  await page.mouse.up();
  await page.mouse.move(0, 0);

  times.invert = await press(page, "i");
  await press(page, "i");

  await page
    .locator(ROWS)
    .nth(1 + (round % 4))
    .click();
  await settled(page);
  times.focus = await press(page, "f");
  await press(page, "Backspace");

  await page.fill("#search", SEARCHES[round % SEARCHES.length]);
  times.search = await settled(page);
  await page.evaluate(() => (location.hash = "v=1"));
  await page.evaluate(() => document.activeElement.blur());
  await settled(page);
  return times;
}

async function scroll(page) {
  await page.locator(ROWS).first().click();
  await press(page, "*");
  return page.evaluate((count) => {
    const list = document.querySelector('[role="treegrid"]');
    return window.droppedFrames(count, (frame) => (list.scrollTop = 60 * frame));
  }, FRAMES);
}

/** Down through the tracks, with every pool open, so that each thread has a row. */
async function tracks(page) {
  const dropped = await page.evaluate((count) => {
    const list = document.querySelector(".track-list");
    const room = list.scrollHeight - list.clientHeight;
    // Each round goes on from the last, to tracks that have not been drawn yet.
    return window.droppedFrames(count, () => (list.scrollTop = (list.scrollTop + 40) % room));
  }, FRAMES);
  await settled(page);
  return dropped;
}

async function openPools(page) {
  const keys = Array.from({ length: 100 }, (_, pool) => `g${pool}`);
  await page.evaluate((keys) => (location.hash = `v=1&quiet=1&toggled=${keys}`), keys);
  await settled(page);
}

async function drag(page) {
  const lanes = await page.locator(".track canvas").first().boundingBox();
  await page.mouse.move(lanes.x + 10, lanes.y + lanes.height / 2);
  await page.mouse.down();
  const dropped = await page.evaluate(
    ({ count, x, y, width }) =>
      window.droppedFrames(count, (frame) => {
        const where = { clientX: x + 20 + ((width - 40) * frame) / count, clientY: y };
        const move = { ...where, pointerId: 1, buttons: 1, bubbles: true };
        document
          .querySelector(".track canvas")
          .dispatchEvent(new PointerEvent("pointermove", move));
      }),
    { count: FRAMES, ...lanes },
  );
  if (!page.url().includes("range=")) throw new Error("the drag chose no range");
  await page.mouse.up();
  await press(page, "u");
  return dropped;
}

const figures = {};
const note = (name, value) => (figures[name] ??= []).push(value);

// The browser is already running, as a user's is.
const browser = await launch();
const servers = [];

async function open(path) {
  const page = await browser.newPage({ viewport: { width: 1500, height: 950 } });
  await page.addInitScript(instrument);
  const started = performance.now();
  servers.push(await serve(path));
  await page.goto(servers.at(-1).url);
  await page.evaluate(async (rows) => {
    while (!document.querySelector(rows)) await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
  }, ROWS);
  const seconds = (performance.now() - started) / 1000;
  await settled(page);
  return { page, seconds };
}

async function use(page, smallPage) {
  const devtools = await page.context().newCDPSession(page);
  const noteHeap = async () =>
    note("heap", (await devtools.send("Runtime.getHeapUsage")).totalSize);
  const noteGesture = async (gesture, round) => {
    const turns = Object.entries({ [gesture.name]: page, [`${gesture.name} small`]: smallPage });
    for (const [name, each] of round % 2 ? turns.reverse() : turns) note(name, await gesture(each));
  };

  for (let round = 0; round < rounds; round++) {
    await query(smallPage, round);
    for (const [name, { tree, all }] of Object.entries(await query(page, round))) {
      if (tree <= 0) throw new Error(`${name} did not change the tree`);
      note(name, tree);
      note(`${name} all`, all);
    }
    await noteGesture(drag, round);
    await noteHeap();
  }
  for (let round = 0; round < rounds; round++) await noteGesture(scroll, round);
  for (const each of [page, smallPage]) await openPools(each);
  for (let round = 0; round < rounds; round++) await noteGesture(tracks, round);
  for (const tab of "2345678") {
    await press(page, tab);
    await noteHeap();
  }
}

try {
  const { page, seconds } = await open(profile);
  note("open", seconds);
  if (rounds) await use(page, (await open(small)).page);
  console.log(JSON.stringify(figures));
} finally {
  for (const server of servers) await server.stop();
  await browser.close();
}
