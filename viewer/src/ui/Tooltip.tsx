// A card that follows the pointer.

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { moveBeside, type Point } from "./placement";

export function Tooltip({ at, children }: { at: Point; children: ComponentChildren }) {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return;
    moveBeside(element, at, 14);
    // The content may arrive after the card has been placed.
    const observer = new ResizeObserver(() => moveBeside(element, at, 14));
    observer.observe(element);
    return () => observer.disconnect();
  }, [at]);
  return (
    <div ref={ref} class="floating tooltip" role="tooltip">
      {children}
    </div>
  );
}
