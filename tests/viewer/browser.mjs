// Starts tokay and a browser, for the tests, the benchmark and the screenshot.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BUILD = process.env.TOKAY_BUILD ?? join(ROOT, "build", "release");
export const TOKAY = join(BUILD, "bin", "tokay");
export const GALLERY = join(BUILD, "tests", "bin", "gallery");
export const require = createRequire(join(BUILD, "tests", "viewer", "/"));

function findProgram(...names) {
  return names
    .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
    .find(existsSync);
}

/** TOKAY_BROWSER=firefox runs everything in Firefox, and not in Chromium. */
export const IN_FIREFOX = process.env.TOKAY_BROWSER === "firefox";

/** Undefined where there is none. Chromium's shell is the same browser, less the costly window. */
export const BROWSER = IN_FIREFOX
  ? (process.env.FIREFOX ?? findProgram("firefox-esr", "firefox"))
  : (process.env.CHROMIUM ?? findProgram("chromium-headless-shell", "chromium", "google-chrome"));

/** The "moz-firefox" channel drives an ordinary Firefox, through WebDriver BiDi. */
function launchFirefox(downloads) {
  return require("playwright-core").firefox.launch({
    channel: "moz-firefox",
    executablePath: BROWSER,
    // Without this, Firefox ignores the setting for its settings server.
    env: { ...process.env, MOZ_REMOTE_SETTINGS_DEVTOOLS: "1" },
    firefoxUserPrefs: {
      "browser.download.folderList": 2,
      "browser.download.dir": downloads,
      "network.dns.disabled": true,
      "network.captive-portal-service.enabled": false,
      "services.settings.server": "data:,#remote-settings-dummy/v1",
    },
  });
}

/** Firefox saves its downloads in the folder `downloads`. */
export function launch(downloads = tmpdir()) {
  if (!BROWSER) throw new Error("there is no browser on PATH; set CHROMIUM or FIREFOX to one");
  if (IN_FIREFOX) return launchFirefox(downloads);
  return require("playwright-core").chromium.launch({
    executablePath: BROWSER,
    args: [
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--disable-quic",
      "--disable-gpu",
      // Each new page would otherwise start a process.
      "--disable-site-isolation-trials",
      "--process-per-site",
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
