// Drawing in CSS pixels, with edges on device pixels and text that fits its room.

import { fitText, printable } from "../text/names";
import type { Palette } from "./theme";

export interface Rect {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** Measuring every label would take most of a frame, so characters are measured once a font. */
const characterWidths = new Map<string, Map<string, number>>();

export class Pen {
  private widths = new Map<string, number>();

  constructor(
    readonly context: CanvasRenderingContext2D,
    readonly palette: Palette,
    readonly width: number,
    readonly height: number,
  ) {
    context.textBaseline = "middle";
    // Any spacing turns ligatures off, which would make a product of "0x7f".
    context.letterSpacing = "0.01px";
    this.font(11);
  }

  font(size: number, weight = 400): void {
    const font = `${weight} ${size}px ${this.palette.font}`;
    this.context.font = font;
    this.widths = characterWidths.get(font) ?? new Map<string, number>();
    characterWidths.set(font, this.widths);
  }

  snap(length: number): number {
    return Math.round(length * this.palette.ratio) / this.palette.ratio;
  }

  /** Never thinner than a device pixel, so that nothing brief disappears. */
  fill({ x, y, width, height }: Rect, color: string, radius = 0): void {
    const { context } = this;
    const [left, top] = [this.snap(x), this.snap(y)];
    const least = 1 / this.palette.ratio;
    const wide = Math.max(this.snap(x + width) - left, least);
    const high = Math.max(this.snap(y + height) - top, least);
    context.fillStyle = color;
    if (radius > 0 && wide > 3 * radius) {
      context.beginPath();
      context.roundRect(left, top, wide, high, radius);
      context.fill();
    } else {
      context.fillRect(left, top, wide, high);
    }
  }

  /** A line of `thickness` just inside the rectangle. */
  outline({ x, y, width, height }: Rect, color: string, thickness: number): void {
    const { context } = this;
    const [left, top] = [this.snap(x) + thickness / 2, this.snap(y) + thickness / 2];
    context.strokeStyle = color;
    context.lineWidth = thickness;
    context.beginPath();
    context.roundRect(left, top, Math.max(this.snap(width) - thickness, 0), height - thickness, 2);
    context.stroke();
  }

  /** Writes from `x`, centred on `y`, and gives the width that it took. */
  text(text: string, x: number, y: number, room: number, color: string): number {
    const fitted = fitText(printable(text), room, (character) => this.widthOf(character));
    this.context.fillStyle = color;
    this.context.fillText(fitted, this.snap(x), this.snap(y));
    return this.measure(fitted);
  }

  measure(text: string): number {
    return [...printable(text)].reduce((sum, character) => sum + this.widthOf(character), 0);
  }

  private widthOf(character: string): number {
    const width = this.widths.get(character) ?? this.context.measureText(character).width;
    this.widths.set(character, width);
    return width;
  }
}
