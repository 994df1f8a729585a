// Runs every test_NAME.mjs that drives the page in one process, so that they share a browser and
// their recordings. Each can also be run alone: node tests/viewer/test_NAME.mjs

import { readdirSync, readFileSync } from "node:fs";

const imports = readdirSync(new URL(".", import.meta.url))
  .filter((name) => /^test_.*\.mjs$/.test(name))
  .sort()
  .map((name) => new URL(name, import.meta.url))
  .filter((file) => readFileSync(file, "utf8").includes("viewerTest("))
  .map((file) => `import ${JSON.stringify(file)};`);
// As one module, since Node ends the run whenever the tests that it knows so far are done.
await import(`data:text/javascript,${encodeURIComponent(imports.join(""))}`);
