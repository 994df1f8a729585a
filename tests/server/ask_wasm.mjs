// Runs an exported page's engine without a browser: node ask_wasm.mjs LOADER PAGE, where LOADER is
// wasm.ts as a module. Requests come as JSON on standard input, and their answers go out likewise.

import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [loader, path] = process.argv.slice(2);
const page = readFileSync(path, "utf8");
globalThis.document = {
  getElementById: (id) => ({
    textContent: page.split(`id="${id}">`)[1].split("<")[0],
    remove() {},
  }),
};
const send = await (await import(pathToFileURL(loader))).embeddedTransport();

const answers = [];
for (const [endpoint, form] of JSON.parse(readFileSync(0, "utf8"))) {
  const { status, json } = await send(endpoint, form);
  answers.push([status, JSON.parse(json)]);
}
console.log(JSON.stringify(answers));
