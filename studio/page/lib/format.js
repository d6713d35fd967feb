// Numbers as they are shown and typed.

export const SILENCE_DB = -96;

/**
 * @param {number | null | undefined} value
 * @param {number} digits
 * @param {string} unit
 */
export function amount(value, digits, unit) {
  if (typeof value !== "number") return `– ${unit}`.trim();
  const text = value.toFixed(digits).replace(/^-(?=[0.]*$)/, "");
  return `${text.replace("-", "−")} ${unit}`.trim();
}

/** @param {number | null | undefined} level */
export function decibels(level, unit = "dB") {
  if (typeof level !== "number" || level <= SILENCE_DB) return `−∞ ${unit}`;
  return (level >= 0.05 ? "+" : "") + amount(level, 1, unit);
}

/** @param {number} seconds */
export function clock(seconds, digits = 1) {
  const rounded = Number(Math.max(0, seconds).toFixed(digits));
  if (rounded < 60) return amount(rounded, digits, "s");
  return `${Math.floor(rounded / 60)} min ${amount(rounded % 60, digits, "s")}`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun, plural = `${noun}s`) {
  return `${grouped(count)} ${count === 1 ? noun : plural}`;
}

/** @param {string} key */
export function words(key) {
  return key.replaceAll("_", " ");
}

/**
 * A comma before three digits could be either a decimal or a thousands mark, so that is no number.
 * @param {string} text
 */
export function parseNumber(text) {
  const plain = text.trim().replace(/[−–]/, "-");
  if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(plain)) return NaN;
  const pointed = plain.replace(",", ".");
  return /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?$/i.test(pointed) ? Number(pointed) : NaN;
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export function clamp(value, low, high) {
  return Math.min(high, Math.max(low, value));
}

/**
 * The least of 1, 2 or 5 times a power of ten that is not under `least`.
 * @param {number} least
 */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return ([1, 2, 5].find((factor) => factor * power >= least) ?? 10) * power;
}

/**
 * @param {number} value
 * @param {number} step
 */
export function snap(value, step) {
  return Number((Math.round(value / step) * step).toPrecision(12));
}

export const grouped = new Intl.NumberFormat("en").format;
export const byName = new Intl.Collator("en", { numeric: true }).compare;
