// The page's icons: strokes on a grid of 16.

const PATHS = {
  chevron: "M6 4l4 4-4 4",
  close: "M4.5 4.5l7 7M11.5 4.5l-7 7",
  search: "M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM10.4 10.4l3.1 3.1",
  zoom: "M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM10.4 10.4l3.1 3.1M5 7h4M7 5v4",
  filter: "M2.5 4h11M4.5 8h7M6.5 12h3",
  info: "M8 2a6 6 0 100 12A6 6 0 008 2zM8 7.5V11M8 5.2v.1",
  help: "M8 2a6 6 0 100 12A6 6 0 008 2zM6.3 6.4a1.75 1.75 0 112.6 1.5c-.6.4-.9.6-.9 1.2M8 11.1v.1",
  warning: "M8 2.5l6 10.5H2zM8 6.7v2.8M8 11.2v.1",
  sun: "M8 5.3a2.7 2.7 0 100 5.4 2.7 2.7 0 000-5.4zM8 1.5v1.2M8 13.3v1.2M1.5 8h1.2M13.3 8h1.2M3.4 3.4l.9.9M11.7 11.7l.9.9M3.4 12.6l.9-.9M11.7 4.3l.9-.9",
  moon: "M13.3 9.5A5.7 5.7 0 016.5 2.7a5.7 5.7 0 106.8 6.8z",
  sidebar:
    "M3.5 3h9A1.5 1.5 0 0114 4.5v7a1.5 1.5 0 01-1.5 1.5h-9A1.5 1.5 0 012 11.5v-7A1.5 1.5 0 013.5 3zM10 3v10",
  terminal: "M3 4.5L6.5 8 3 11.5M8.5 12H13",
  link: "M6.8 9.2l2.4-2.4M7.5 4.5l.8-.8a2.8 2.8 0 014 4l-.8.8M8.5 11.5l-.8.8a2.8 2.8 0 01-4-4l.8-.8",
  code: "M5.5 4.5L2 8l3.5 3.5M10.5 4.5L14 8l-3.5 3.5",
  pin: "M6 2.5h4M6.7 2.5v4L4.5 9.5h7L9.3 6.5v-4M8 9.5v4",
  tag: "M2.5 2.5h5l6 6-5 5-6-6zM5.5 5.5v.1",
  download: "M8 2.5v7.5M5 7.5l3 3 3-3M3 13.5h10",
  bulb: "M6 11.5c0-2-2.2-2.4-2.2-5a4.2 4.2 0 018.4 0c0 2.6-2.2 3-2.2 5zM6.7 14h2.6",
  heat: "M2.5 2.5h11v11h-11zM2.5 6.2h11M2.5 9.8h11M6.2 2.5v11M9.8 2.5v11",
  waits: "M4 2.5h8M4 13.5h8M5 2.5c0 4 6 6 6 11M11 2.5c0 4-6 6-6 11",
  durations: "M3 13V8M6.3 13V3M9.7 13V7M13 13v-2",
  more: "M3.5 8h.1M8 8h.1M12.5 8h.1",
  flip: "M5 13V3M2.5 5.5L5 3l2.5 2.5M11 3v10M8.5 10.5L11 13l2.5-2.5",
  tree: "M2.5 3.5h7M5.5 8h8M8.5 12.5h5",
  flame: "M2.5 12.5h11M2.5 8h5M10.5 8h2M2.5 3.5h2.5",
  stacks: "M2.5 3.5h11M4 8h3M9.5 8h4M10.5 12.5h2",
  functions: "M11.5 2.8C9.5 2.2 8.5 3 8.2 5l-.8 6c-.3 2-1.3 2.8-3.2 2.2M5 6.5h6",
  markers: "M4 14V2.5M4 3h8.5l-2 2.8 2 2.7H4",
  table: "M2.5 4h.5M6 4h7.5M2.5 8h.5M6 8h7.5M2.5 12h.5M6 12h7.5",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
