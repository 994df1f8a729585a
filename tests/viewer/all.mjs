// Runs every test_NAME.mjs in one process, so that they share a browser and their recordings. Each
// can also be run alone: node tests/viewer/test_NAME.mjs

import { readdirSync } from "node:fs";

const names = readdirSync(new URL(".", import.meta.url)).sort();
for (const name of names) if (/^test_.*\.mjs$/.test(name)) await import(`./${name}`);
