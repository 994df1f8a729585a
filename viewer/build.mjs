// Builds the page: `node build.mjs DIR [--watch]` writes index.html, viewer.js, viewer.css and
// icon.svg into DIR.

import { fileURLToPath } from "node:url";
import { resolve } from "node:path";
import { context } from "esbuild";

const [folder, flag] = process.argv.slice(2);
if (!folder) {
  console.error("usage: node build.mjs DIR [--watch]");
  process.exit(2);
}
const watch = flag === "--watch";

const build = await context({
  absWorkingDir: fileURLToPath(new URL(".", import.meta.url)),
  entryPoints: { viewer: "src/main.tsx", index: "index.html", icon: "icon.svg" },
  loader: { ".html": "copy", ".svg": "copy" },
  outdir: resolve(folder),
  bundle: true,
  format: "iife",
  target: "es2022",
  minify: !watch,
  logLevel: watch ? "info" : "warning",
});
if (watch) {
  await build.watch();
} else {
  await build.rebuild();
  await build.dispose();
}
