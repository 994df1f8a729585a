// The colours that carry meaning stay apart for eyes that lack one kind of cone.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

// In linear RGB, from Machado, Oliveira and Fernandes (2009), at full severity.
const EYES = {
  usual: [1, 0, 0, 0, 1, 0, 0, 0, 1],
  protan: [0.152, 1.053, -0.205, 0.115, 0.786, 0.099, -0.004, -0.048, 1.052],
  deutan: [0.367, 0.861, -0.228, 0.28, 0.673, 0.047, -0.012, 0.043, 0.969],
  tritan: [1.256, -0.077, -0.179, -0.078, 0.931, 0.148, 0.005, 0.691, 0.304],
};
const TO_XYZ = [0.434, 0.376, 0.19, 0.213, 0.715, 0.072, 0.018, 0.109, 0.873]; // Over white's.
const GROUPS = [
  ["running", "ready", "blocked", "idle", "jank"],
  ["jank", "marker"],
  ["rise", "fall"],
];
// In CIELAB, where about 2 can just be seen.
const LEAST_DISTANCE = 18;

const times = (matrix, color) =>
  [0, 3, 6].map((row) => color.reduce((sum, part, i) => sum + matrix[row + i] * part, 0));

function asSeen(hex, eye) {
  const linear = [1, 3, 5]
    .map((at) => parseInt(hex.slice(at, at + 2), 16) / 255)
    .map((part) => (part > 0.04045 ? ((part + 0.055) / 1.055) ** 2.4 : part / 12.92));
  const seen = times(eye, linear).map((part) => Math.min(Math.max(part, 0), 1));
  const [x, y, z] = times(TO_XYZ, seen).map(Math.cbrt);
  return [116 * y - 16, 500 * (x - y), 200 * (y - z)];
}

const css = readFileSync(new URL("../../viewer/src/styles/theme.css", import.meta.url), "utf8");
const [light, dark] = css.split('[data-theme="dark"]');

for (const [theme, text] of Object.entries({ light, dark })) {
  test(`in the ${theme} theme`, () => {
    const hexOf = (name) => text.match(`--${name}: (#\\w{6});`)[1];
    const confused = [];
    for (const [kind, eye] of Object.entries(EYES)) {
      for (const names of GROUPS) {
        for (const [a, b] of names.flatMap((a, i) => names.slice(i + 1).map((b) => [a, b]))) {
          const [first, second] = [a, b].map((name) => asSeen(hexOf(name), eye));
          const distance = Math.hypot(...first.map((part, i) => part - second[i]));
          if (distance < LEAST_DISTANCE) confused.push(`${kind}: ${a}, ${b}, ${distance}`);
        }
      }
    }
    assert.deepEqual(confused, []);
  });
}
