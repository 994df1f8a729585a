// Light or dark, and the stylesheet's colours in a form that a canvas can use.

import { createContext } from "preact";
import { useMemo, useState } from "preact/hooks";
import { useMedia } from "../hooks/useMedia";
import type { Category } from "../protocol";
import { isLight, mix } from "./color";

export interface Palette {
  dark: boolean;
  /** Device pixels for each CSS pixel. */
  ratio: number;
  font: string;
  /** A custom property of styles/theme.css, without its dashes. */
  color(name: string): string;
  /** That colour at `strength` from 0 to 1, over the background. */
  tint(name: string, strength: number): string;
  /** That colour as the fill of a labelled box, made a little stronger by `shade`. */
  box(name: string, shade: number): string;
  /** The colour of text that can be read on a fill. */
  ink(fill: string): string;
}

// prettier-ignore
const CATEGORY_COLORS = ["grey", "darkgrey", "blue", "lightblue", "green", "lightgreen", "orange",
  "purple", "yellow", "brown", "magenta", "red", "lightred", "transparent"];

export function categoryColor(categories: readonly Category[], index: number): string {
  const color = categories[index]?.color ?? "";
  return CATEGORY_COLORS.includes(color) ? color : "grey";
}

function readPalette(dark: boolean, ratio: number): Palette {
  document.documentElement.dataset["theme"] = dark ? "dark" : "light";
  const style = getComputedStyle(document.documentElement);
  const known = new Map<string, string>();
  const remember = (key: string, make: () => string) => {
    const value = known.get(key) ?? make();
    known.set(key, value);
    return value;
  };
  const color = (name: string) => remember(name, () => style.getPropertyValue(`--${name}`).trim());
  const tint = (name: string, strength: number) =>
    remember(`${name} ${strength}`, () => mix(color("surface"), color(name), strength));
  // Tinting with a dark background makes mud of warm colours, so boxes are pale in both themes.
  const box = (name: string, shade: number) =>
    remember(`box ${name} ${shade}`, () =>
      mix(color("box-base"), color(name), (dark ? 0.6 : 0.42) + shade),
    );
  const ink = (fill: string) =>
    remember(`ink ${fill}`, () => color(isLight(fill) ? "dark-ink" : "light-ink"));
  return { dark, ratio, font: color("font"), color, tint, box, ink };
}

const STORAGE_KEY = "tokay-theme";

/** Storage throws where the user has turned it off; the choice then lasts as long as the page. */
function stored(theme?: string): string | null {
  try {
    if (theme) localStorage.setItem(STORAGE_KEY, theme);
    return localStorage.getItem(STORAGE_KEY);
  } catch {
    return theme ?? null;
  }
}

/** Follows the system until the user chooses. */
export function useTheme(): { palette: Palette; toggle: () => void } {
  const [chosen, setChosen] = useState(stored);
  const systemDark = useMedia("(prefers-color-scheme: dark)");
  const dark = chosen ? chosen === "dark" : systemDark;
  const ratio = devicePixelRatio;
  // Renders again when the window moves to another screen, or is zoomed.
  useMedia(`(resolution: ${ratio}dppx)`);
  const palette = useMemo(() => readPalette(dark, ratio), [dark, ratio]);
  return { palette, toggle: () => setChosen(stored(dark ? "light" : "dark")) };
}

export const PaletteContext = createContext<Palette | null>(null);
