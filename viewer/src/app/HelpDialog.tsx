// Every key and gesture. The keys come from the tables that make them work.

import { TRANSFORM_KINDS } from "../state/transforms";
import { Dialog } from "../ui/Dialog";
import { TIME_SHORTCUTS, VIEW_SHORTCUTS } from "./shortcuts";

interface Entry {
  keys: readonly string[];
  label: string;
  hint?: string;
}

const entry = (label: string, ...keys: string[]): Entry => ({ label, keys });

const SECTIONS: readonly (readonly [string, readonly Entry[]])[][] = [
  [
    [
      "Transform the selected function",
      TRANSFORM_KINDS.filter(({ option }) => option !== "focus-inverted").map(
        ({ key, label, hint }) => ({ keys: [key], label, hint }),
      ),
    ],
  ],
  [
    [
      "Anywhere",
      VIEW_SHORTCUTS.map(({ keys, label }) =>
        entry(label, keys.length > 2 ? `${keys[0]}–${keys.at(-1)}` : (keys[0] ?? "")),
      ),
    ],
    [
      "Trees and charts",
      [
        entry("Move, open and close", "←", "↑", "↓", "→"),
        entry("Expand all below", "*"),
        entry("Show the source, or a marker’s time", "Enter"),
        entry("Context menu", "."),
        entry("Zoom to a box", "Space", "Alt click"),
        entry("Zoom a chart in time", "Ctrl wheel"),
      ],
    ],
  ],
  [
    [
      "Timeline",
      [
        entry("Preview a range", "Drag"),
        ...TIME_SHORTCUTS,
        entry("Select the stack at a moment", "Click"),
        entry("Add a track to the selection", "Ctrl click", "Space"),
        entry("Add all tracks between", "Shift click"),
        entry("Select all threads", "Ctrl A"),
      ],
    ],
  ],
];

export function HelpDialog({ onClose }: { onClose: () => void }) {
  return (
    <Dialog title="Keys and gestures" wide onClose={onClose}>
      <div class="columns">
        {SECTIONS.map((column, index) => (
          <div key={index}>
            {column.map(([title, entries]) => (
              <section key={title}>
                <h3>{title}</h3>
                <ul class="keys">
                  {entries.map(({ label, keys, hint }) => (
                    <li key={label}>
                      <span>
                        {label}
                        {hint && <small>{hint}</small>}
                      </span>
                      {keys.map((key) => (
                        <kbd key={key}>{key}</kbd>
                      ))}
                    </li>
                  ))}
                </ul>
              </section>
            ))}
          </div>
        ))}
      </div>
      <p class="colophon">
        The whole view is in the address: reload it, go Back, or paste it to another tab.
      </p>
    </Dialog>
  );
}
