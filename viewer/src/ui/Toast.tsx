// A line of text that shows for a while, and that a screen reader says.

import { useEffect, useState } from "preact/hooks";
import { printable } from "../text/names";

const LEAST_MS = 2500;
const MOST_MS = 9000;
const MS_PER_CHARACTER = 50;

/** A new object shows again, even with the same text. */
export function Toast({ message }: { message: { text: string } | null }) {
  const [expired, setExpired] = useState<typeof message>(null);
  useEffect(() => {
    const lasts = Math.min(LEAST_MS + (message?.text.length ?? 0) * MS_PER_CHARACTER, MOST_MS);
    const timer = setTimeout(() => setExpired(message), lasts);
    return () => clearTimeout(timer);
  }, [message]);
  return (
    <div role="status">
      {message && message !== expired && <p class="toast">{printable(message.text)}</p>}
    </div>
  );
}
