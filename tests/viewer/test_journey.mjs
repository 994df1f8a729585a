// A user's way through a profile, served and exported, with the command line's numbers at each step.

import assert from "node:assert/strict";
import {
  DASHBOARD,
  eventually,
  NO_CORPUS,
  recordGallery,
  report,
  shown,
  viewerTest,
} from "./viewer.mjs";

const recording = recordGallery("30");

/** The names of a profile's first pool, and of a function that it spends time in. */
const SUBJECTS = [
  { title: "a recording", file: recording, pool: "Raster", func: "fill_gradient" },
  {
    title: "Firefox's profile",
    file: DASHBOARD,
    pool: "DOM Worker",
    func: "promise callback",
    skip: NO_CORPUS,
  },
];

function threadsOf(file, pool) {
  const members = report("threads", file).threads.filter((thread) => thread.pool === pool);
  const own = members.filter(({ pid }) => pid === members[0].pid);
  return `--threads=${own.map(({ index }) => `index:${index}`)}`;
}

async function journey(viewer, { file, pool, func }) {
  const { page } = viewer;
  await viewer.agreesWith(file);

  await viewer.track(pool).locator(".track-name").click();
  const query = [file, threadsOf(file, pool)];
  await viewer.agreesWith(...query);

  await viewer.drag(pool, 0.1, 0.8);
  const { duration_ms } = report("info", file);
  const range = await eventually(() => {
    const ends = viewer.state.get("range").split(":");
    assert.deepEqual(
      ends.map((end) => (end / duration_ms).toFixed(2)),
      ["0.10", "0.80"],
    );
    return ends.join(":");
  });
  query.push(`--range=${range}`);
  await viewer.agreesWith(...query);

  await page.getByRole("searchbox", { name: "Search stacks" }).fill(func.toUpperCase());
  query.push(`--search=${func}`);
  await viewer.row(func).locator(".match").click();
  await viewer.agreesWith(...query);

  await viewer.row(func).click({ button: "right" });
  await page.getByRole("menuitem", { name: "Focus on function" }).click();
  await viewer.agreesWith(...query, `--focus=${func}`);
  await viewer.button("Callers").click();
  query.push(`--focus-callers=${func}`);
  await viewer.agreesWith(...query);

  await page.getByLabel("Invert").check();
  const inverted = await viewer.agreesWith(...query, "--invert");
  assert.equal(inverted.nodes[0].name, func);
  assert.deepEqual((await viewer.copiedReport(file)).nodes, inverted.nodes);

  await viewer.has("invert", "1");
  await page.reload();
  await viewer.agreesWith(...query, "--invert");
  await page.goBack();
  await viewer.agreesWith(...query);
  await page.goBack();
  await viewer.agreesWith(...query.slice(0, -1), `--focus=${func}`);
}

for (const subject of SUBJECTS) {
  for (const offline of [false, true]) {
    // CI takes each profile once, and each way of opening it once.
    const long = offline !== (subject.file === DASHBOARD);
    const options = { words: () => [subject.file], offline, long, skip: subject.skip };
    viewerTest(`${subject.title}, ${offline ? "exported" : "served"}`, options, (viewer) =>
      journey(viewer, subject),
    );
  }
}

// A wider blur costs several times as much.
const slower = recordGallery("30", "4");

viewerTest("a comparison", { words: () => [recording, slower] }, async (viewer) => {
  const { page } = viewer;
  assert.equal(await page.getByRole("tree", { name: "Tracks" }).count(), 2);
  await viewer.row("box_blur").getByLabel("significant").waitFor();
  await viewer.isAccessible();

  await viewer.press("2");
  const chart = await page.getByRole("application").boundingBox();
  await viewer.press("h");
  await page.getByRole("status").getByText("box_blur").waitFor({ state: "attached" });
  assert.ok(chart.height > 200);

  await page.getByRole("tab", { name: "Functions" }).click();
  await viewer.button("Absolute").click();
  const { functions } = report("diff", recording, slower, "--absolute");
  assert.equal(functions.find(({ name }) => name === "box_blur").significant, true);
  const interval = report("tree", slower);
  const expected = functions.map((f) =>
    [f.name, shown(f.before, interval), shown(f.after, interval), f.significant].join(),
  );
  await eventually(async () => {
    const rows = await viewer.rows("Functions");
    assert.equal(rows[0].name, "box_blur");
    for (const row of rows)
      assert.ok(
        expected.includes(
          [row.name, row.Before, row.After, /[▲▼]/.test(row["Self change"])].join(),
        ),
        row.name,
      );
  });

  await page.getByRole("tab", { name: "Call tree" }).click();
  await viewer.button("Before").click();
  await viewer.agreesWith(recording);
  await viewer.button("After").click();
  await viewer.agreesWith(slower);
});
