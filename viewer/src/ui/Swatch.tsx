// A small square in one of the theme's colours.

export function Swatch({ color, title }: { color: string; title?: string }) {
  return (
    <span class={`swatch swatch-${color}`} title={title} style={{ color: `var(--${color})` }} />
  );
}
