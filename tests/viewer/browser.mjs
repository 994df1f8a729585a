// Starts tokay and Chromium, for the tests, the benchmark and the screenshot.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BUILD = process.env.TOKAY_BUILD ?? join(ROOT, "build", "release");
export const TOKAY = join(BUILD, "bin", "tokay");
export const GALLERY = join(BUILD, "tests", "bin", "gallery");
export const require = createRequire(join(BUILD, "tests", "viewer", "/"));

/** Undefined where there is none. The shell is the same browser, less the costly window. */
export const CHROMIUM =
  process.env.CHROMIUM ??
  ["chromium-headless-shell", "chromium", "google-chrome"]
    .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
    .find(existsSync);

export function launch() {
  if (!CHROMIUM) throw new Error("there is no chromium on PATH; set CHROMIUM to a browser");
  return require("playwright-core").chromium.launch({
    executablePath: CHROMIUM,
    args: [
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--disable-quic",
      "--disable-gpu",
    ],
  });
}

/** Runs a command of tokay, and gives what it printed. */
export function tokay(...words) {
  return execFileSync(TOKAY, words, { encoding: "utf8", maxBuffer: Infinity, stdio: "pipe" });
}

/** Starts `tokay view`. */
export async function serve(...words) {
  const server = spawn(TOKAY, ["view", "--no-open", "-q", ...words], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const ended = once(server, "exit");
  const [line] = await Promise.race([once(server.stdout, "data"), ended]);
  if (!Buffer.isBuffer(line)) throw new Error(`tokay view ended with status ${line}`);
  return { url: String(line).trim(), stop: () => (server.kill(), ended) };
}
