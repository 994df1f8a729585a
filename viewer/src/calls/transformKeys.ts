// The keys that transform a function.

import { transformByKey, type Target } from "../state/actions";
import type { Session } from "../state/session";
import { TRANSFORM_KINDS } from "../state/transforms";
import { isPlainKey } from "../ui/focus";

/**
 * If the key is a transform's, applies it to `target`. A part of the page that has a selection of
 * its own calls this, and the page's handler then sees that the key was used.
 */
export function onTransformKey(session: Session, event: KeyboardEvent, target: Target | null) {
  if (!isPlainKey(event) || !TRANSFORM_KINDS.some((kind) => kind.key === event.key)) return;
  event.preventDefault();
  session.attempt(transformByKey(session, event.key, target));
}
