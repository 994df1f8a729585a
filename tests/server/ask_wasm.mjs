// Runs an exported page's engine without a browser: node ask_wasm.mjs LOADER PAGE, where LOADER is
// wasm.ts as a module. Requests come as JSON on standard input, and their answers go out likewise.

import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { gunzipSync } from "node:zlib";

const [loader, path] = process.argv.slice(2);
const page = readFileSync(path, "utf8");
const unpack = (id) =>
  new Uint8Array(gunzipSync(Buffer.from(page.split(`id="${id}">`)[1].split("<")[0], "base64")));
const { wasmTransport } = await import(pathToFileURL(loader));
const send = await wasmTransport(unpack("tokay-engine").buffer, unpack("tokay-recording").buffer);

const answers = [];
for (const [endpoint, form] of JSON.parse(readFileSync(0, "utf8"))) {
  const { status, json } = await send(endpoint, form);
  answers.push([status, JSON.parse(json)]);
}
console.log(JSON.stringify(answers));
