// A Gecko profile of an imaginary server, whose every figure is known.
//
// The main thread of "shop" (pid 100) serves a Request every 30 ms for 3 s. Nine in ten spend 2 ms in
// parse; the tenth spends 20 ms in compact. Three workers and a logger each run for the first 300 ms.
// "jobs" (pid 200) has `jobs` threads with unlike names, each with one marker of its own name.

const FUNCTIONS = ["main", "serve", "parse", "compact", "work"];
const STACKS = [
  [null, 0],
  [0, 1],
  [1, 2],
  [1, 3],
  [0, 4],
];
const [PARSE, COMPACT, WORK] = [2, 3, 4];

const table = (columns, data) => ({
  schema: Object.fromEntries(columns.map((column, index) => [column, index])),
  data,
});

/** `runs` are [stack, start, length], and `markers` are [name, start, length]. */
function thread(processName, pid, name, tid, runs, markers = []) {
  const stringTable = [...FUNCTIONS, ...new Set(markers.map(([name]) => name))];
  return {
    name,
    processName,
    processType: "default",
    pid,
    tid,
    registerTime: 0,
    unregisterTime: null,
    stringTable,
    frameTable: table(
      ["location"],
      FUNCTIONS.map((_, index) => [index]),
    ),
    stackTable: table(["prefix", "frame"], STACKS),
    samples: table(
      ["stack", "time"],
      runs.flatMap(([stack, start, length]) =>
        Array.from({ length }, (_, ms) => [stack, start + ms]),
      ),
    ),
    markers: table(
      ["name", "startTime", "endTime", "phase", "category", "data"],
      markers.map(([name, at, length]) => [stringTable.indexOf(name), at, at + length, 1, 0, null]),
    ),
  };
}

function processOf(threads, processes = []) {
  const categories = [{ name: "Other", color: "blue", subcategories: ["Other"] }];
  const meta = { version: 28, interval: 1, startTime: 1e12, categories, markerSchema: [] };
  return { meta, libs: [], threads, processes };
}

/** "job-aa", "job-ab" and so on. Names that differ only in a number would make a pool. */
export function jobName(index) {
  return `job-${String.fromCharCode(97 + Math.floor(index / 26), 97 + (index % 26))}`;
}

export function shopProfile({ jobs = 2 } = {}) {
  const requests = Array.from({ length: 100 }, (_, i) =>
    i % 10 === 9 ? [COMPACT, 30 * i, 20] : [PARSE, 30 * i, 2],
  );
  const markers = requests.flatMap(([, start, length]) => [
    ["Request", start, length],
    ["Request body", start, 1],
  ]);
  const others = ["worker#1", "worker#2", "worker#3", "logger"];
  const shop = [
    thread("shop", 100, "main", 100, requests, markers),
    ...others.map((name, i) => thread("shop", 100, name, 101 + i, [[WORK, 0, 300]])),
  ];
  const job = (_, i) =>
    thread("jobs", 200, jobName(i), 200 + i, [[WORK, 1000, 50]], [[jobName(i), 1000, 50]]);
  return JSON.stringify(processOf(shop, [processOf(Array.from({ length: jobs }, job))]));
}
