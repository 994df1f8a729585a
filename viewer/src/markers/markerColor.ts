// A marker has its category's colour. Jank is always red, and grey would be lost among the lines.

import type { Category, Profile } from "../protocol";
import { categoryColor } from "../ui/theme";

export function markerCategoryColor(categories: readonly Category[], category: number): string {
  const color = categoryColor(categories, category);
  return color === "grey" || color === "transparent" ? "marker" : color;
}

export function markerColor(profile: Profile, marker: { jank: boolean; category: number }): string {
  return marker.jank ? "jank" : markerCategoryColor(profile.categories, marker.category);
}
