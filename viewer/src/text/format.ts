// Numbers as people read them. The locale is fixed, so that the page and the command line agree.

import type { Field, Totals } from "../protocol";

const MINUS = "−";
const formats = [0, 1, 2, 3, 4, 5, 6].map(
  (digits) => new Intl.NumberFormat("en-US", { maximumFractionDigits: digits }),
);

function decimal(value: number, digits: number): string {
  return (formats[digits]?.format(value) ?? String(value)).replace("-", MINUS);
}

/** Three digits, or all those of the whole part. */
export function formatNumber(value: number): string {
  const size = Math.abs(value);
  return decimal(value, size >= 100 ? 0 : size >= 10 ? 1 : size >= 0.1 ? 2 : 4);
}

export function plural(count: number, noun: string): string {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

type Units = readonly (readonly [size: number, name: string])[];

// prettier-ignore
const TIME_UNITS: Units = [[3_600_000, "h"], [60_000, "min"], [1000, "s"], [1, "ms"], [1e-3, "µs"], [1e-6, "ns"]];
// prettier-ignore
const BYTE_UNITS: Units = [[2 ** 40, "TiB"], [2 ** 30, "GiB"], [2 ** 20, "MiB"], [2 ** 10, "KiB"], [1, "B"]];

/** Keeps zeros at the end, as the command line does, so that a column of them is even. */
function threeDigits(value: number): string {
  const size = Math.abs(value);
  if (size === 0 || size >= 99.95) return decimal(value, 0);
  return value.toFixed(size >= 9.995 ? 1 : 2).replace("-", MINUS);
}

function inUnits(value: number, units: Units, least: string, digits = formatNumber): string {
  // What rounds up to the next unit is shown in it.
  const [size, name] = units.find(([size]) => Math.abs(value) >= size * 0.9995) ?? [1, least];
  return `${digits(value / size)} ${name}`;
}

export function formatDuration(ms: number): string {
  return inUnits(ms, TIME_UNITS, "ms", threeDigits);
}

/** For a time that was chosen to be round, as on an axis: "5 ms", and not "5.00 ms". */
export function formatRoundDuration(ms: number): string {
  return inUnits(ms, TIME_UNITS, "ms");
}

export function formatBytes(bytes: number): string {
  return inUnits(bytes, BYTE_UNITS, "B");
}

/** A moment, with digits enough to tell it from one that is `step` away. */
export function formatTime(ms: number, step: number): string {
  const seconds = Math.abs(ms) >= 1000 && step >= 0.01;
  const unit = seconds ? 1000 : 1;
  const digits = Math.max(0, Math.min(6, Math.ceil(-Math.log10(step / unit) - 1e-9)));
  return `${(ms / unit).toFixed(digits).replace("-", MINUS)} ${seconds ? "s" : "ms"}`;
}

/** Never 0% for something, nor 100% for less than all. */
export function formatPercent(part: number, whole: number): string {
  if (whole === 0 || part === 0) return "0%";
  const percent = (100 * part) / whole;
  if (percent > 0 && percent < 0.05) return "<0.1%";
  if (Math.abs(percent - 100) < 1e-9) return "100%";
  return `${(percent > 99.9 && percent < 100 ? 99.9 : percent).toFixed(1).replace("-", MINUS)}%`;
}

/** An amount of a profile's or a counter's unit. Plain counts go without their unit. */
export function formatAmount(amount: number, unit: string): string {
  if (unit === "bytes") return formatBytes(amount);
  // A recording weighs each sample by the time that it stands for; the fractions are only noise.
  if (unit === "samples") return amount > 0 && amount < 0.5 ? "<1" : decimal(amount, 0);
  return unit === "nanoseconds" ? formatDuration(amount / 1e6) : formatNumber(amount);
}

export function formatAmountWithUnit(amount: number, unit: string): string {
  const text = formatAmount(amount, unit);
  if (unit === "samples") return `${text} sample${text.replace("<", "") === "1" ? "" : "s"}`;
  return ["bytes", "nanoseconds", "count", ""].includes(unit) ? text : `${text} ${unit}`;
}

/** What an answer's costs are measured in. */
export type Unit = Pick<Totals, "unit" | "ms_per_unit">;

/**
 * A cost as a time wherever it stands for one. Samples weigh the time that they stand for, so a sum
 * of their weights is not a count of samples, and is not shown as one.
 */
export function formatCost(cost: number, { unit, ms_per_unit }: Unit): string {
  return ms_per_unit > 0 ? formatDuration(cost * ms_per_unit) : formatAmount(cost, unit);
}

export function formatCostWithUnit(cost: number, unit: Unit): string {
  return unit.ms_per_unit > 0 ? formatCost(cost, unit) : formatAmountWithUnit(cost, unit.unit);
}

/** The unit of a difference's earlier side. */
export function unitBefore({ unit, ms_per_unit, before_ms_per_unit }: Totals): Unit {
  return { unit, ms_per_unit: before_ms_per_unit ?? ms_per_unit };
}

/** A difference: an amount if `absolute`, else percentage points. */
export function formatChange(change: number, unit: Unit, absolute: boolean): string {
  const size = absolute ? formatCost(Math.abs(change), unit) : `${Math.abs(change).toFixed(1)}%`;
  return /[1-9]/.test(size) ? (change < 0 ? MINUS : "+") + size : size;
}

export function formatField(field: Field): string {
  switch (field.type) {
    case "bytes":
      return formatBytes(field.value);
    case "duration_ms":
      return formatDuration(field.value);
    default:
      return String(field.value);
  }
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function baseName(path: string): string {
  return path.replace(/\/+$/, "").replace(/^.*\//s, "") || path;
}
