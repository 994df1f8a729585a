// A marker has its category's colour, but jank is always red.

import type { Profile } from "../protocol";
import { categoryColor } from "../ui/theme";

export function markerColor(profile: Profile, marker: { name: string; category: number }): string {
  return marker.name === "Jank" ? "jank" : categoryColor(profile.categories, marker.category);
}
