// A check that is too slow for CI. tests/long/test_viewer.py runs it.

import { pathToFileURL } from "node:url";
import { constants, gzipSync } from "node:zlib";
import { tokay } from "./browser.mjs";
import { shopProfile } from "./shop.mjs";
import { saved, viewerTest } from "./viewer.mjs";

const file = saved("shop.json", shopProfile());

viewerTest(
  "a page that unpacks to too much is refused",
  { words: () => [file], offline: true, opensFiles: true },
  async (viewer) => {
    const zeros = gzipSync(Buffer.alloc(300 << 20), { strategy: constants.Z_RLE }).toString(
      "base64",
    );
    const html = tokay("export", file, "--to=html", "-o", "-");
    const path = saved("bomb.html", html.replace(/(id="tokay-recording">)[^<]*/, `$1${zeros}`));
    await viewer.page.goto(pathToFileURL(path).href);
    await viewer.reads(viewer.page.getByRole("alert"), /unpacks to more than the limit/);
  },
);
