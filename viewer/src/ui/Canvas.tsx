// A canvas that is sharp at any pixel ratio, and paints again only when its painter changes.

import { useContext, useLayoutEffect, useRef } from "preact/hooks";
import { Pen } from "./pen";
import { PaletteContext } from "./theme";

interface Props {
  width: number;
  height: number;
  paint: (pen: Pen) => void;
}

export function Canvas({ width, height, paint }: Props) {
  const ref = useRef<HTMLCanvasElement>(null);
  const palette = useContext(PaletteContext);
  useLayoutEffect(() => {
    const canvas = ref.current;
    const context = canvas?.getContext("2d");
    if (!canvas || !context || !palette) return;
    const { ratio } = palette;
    const [columns, rows] = [Math.round(width * ratio), Math.round(height * ratio)];
    if (canvas.width !== columns || canvas.height !== rows) {
      Object.assign(canvas, { width: columns, height: rows });
      Object.assign(canvas.style, { width: `${columns / ratio}px`, height: `${rows / ratio}px` });
    }
    context.setTransform(ratio, 0, 0, ratio, 0, 0);
    context.clearRect(0, 0, width + 1, height + 1);
    if (width > 0) paint(new Pen(context, palette, width, height));
  }, [width, height, paint, palette]);
  return <canvas ref={ref} aria-hidden="true" />;
}
