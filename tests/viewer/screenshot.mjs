// Records examples/gallery, and takes the viewer's picture: node screenshot.mjs OUT.png

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { GALLERY, launch, serve, TOKAY } from "./browser.mjs";

const out = resolve(process.argv[2]);
const folder = mkdtempSync(join(tmpdir(), "tokay-screenshot-"));
// The page shows the command, which should not hold this checkout's path.
symlinkSync(GALLERY, join(folder, "gallery"));
execFileSync(TOKAY, ["record", "-q", "--memory", "-o", "gallery.tokay", "./gallery"], {
  cwd: folder,
});

const server = await serve(join(folder, "gallery.tokay"));
const browser = await launch();
try {
  const viewport = { width: 1360, height: 830 };
  const page = await browser.newPage({ viewport, deviceScaleFactor: 2 });
  await page.goto(`${server.url}#v=1&tab=flame&state=running,blocked`);
  await page.getByText("Most self cost").waitFor();
  await page.waitForLoadState("networkidle");
  await page.screenshot({ path: out });
} finally {
  await browser.close();
  await server.stop();
  rmSync(folder, { recursive: true });
}
