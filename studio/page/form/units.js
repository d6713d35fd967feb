// A key's name ends in its unit, unless that is seconds or metres.

import { clamp, roundStep, snap, words } from "../lib/format.js";

/** @import { Rule } from "./schema.js" */
/** @typedef {{ low: number, high: number, curve: "linear" | "octaves" | "squared" }} Scale */

const ENDINGS = { db: "dB", hz: "Hz", cents: "cents", degrees: "°", frames: "frames", beats: "beats", seconds: "s" };
/** @type {Map<string, string>} */
const OTHERS = new Map(
  Object.entries({
    tempo: "BPM",
    bars: "bars",
    beats_per_bar: "beats",
    quantize: "beats",
    ratio: ": 1",
    doppler: "×",
    voices: "voices",
    instances: "plays",
    instances_per_emitter: "plays",
    count: "starts",
    avoid_repeat: "picks",
    priority: "of 100",
    distance: "m",
    radius: "m",
  }),
);
/** The schema's limit for any span of time. */
const A_DAY = 86_400;

/**
 * @param {string} key
 * @param {Partial<Rule>} rule
 */
export function unitOf(key, rule = {}) {
  const named = Object.entries(ENDINGS).find(([ending]) => key.endsWith(`_${ending}`))?.[1] ?? OTHERS.get(key);
  const { description = "", minimum, maximum } = rule;
  if (named) return named;
  if (maximum === A_DAY || /seconds/i.test(description)) return "s";
  if (minimum === 0 && maximum === 1) return "of 1";
  return /metres|distance/.test(description) ? "m" : "";
}

/** @param {string} key */
export function labelOf(key) {
  const vague = { vary_db: "vary volume", vary_cents: "vary pitch" }[key];
  return typeof vague === "string" ? vague : words(key.replace(/_(db|hz|cents|degrees|seconds)$/, ""));
}

/**
 * The span that a slider or a curve offers. More can be typed.
 * @param {string} unit
 * @param {Partial<Rule>} rule
 * @returns {Scale | undefined}
 */
export function scaleOf(unit, { minimum = -Infinity, maximum = Infinity } = {}) {
  /** @type {Record<string, Scale>} */
  const usual = {
    dB: { low: -60, high: 12, curve: "linear" },
    Hz: maximum <= 1000 ? { low: 0.1, high: 100, curve: "octaves" } : { low: 20, high: 20_000, curve: "octaves" },
    cents: { low: -1200, high: 1200, curve: "linear" },
    s: { low: 0, high: 10, curve: "squared" },
    BPM: { low: 40, high: 240, curve: "linear" },
    ": 1": { low: 1, high: 20, curve: "octaves" },
  };
  const scale =
    usual[unit] ?? (maximum - minimum <= 360 ? { low: minimum, high: maximum, curve: "linear" } : undefined);
  return scale && { ...scale, low: Math.max(scale.low, minimum), high: Math.min(scale.high, maximum) };
}

/**
 * From 0 to 1.
 * @param {Scale} scale
 * @param {number} value
 */
export function shareOf({ low, high, curve }, value) {
  const inside = clamp(value, low, high);
  if (curve === "octaves") return Math.log(inside / low) / Math.log(high / low);
  return ((inside - low) / (high - low || 1)) ** (curve === "squared" ? 0.5 : 1);
}

/**
 * A round number near that share of the scale.
 * @param {Scale} scale
 * @param {number} share
 */
export function valueAt({ low, high, curve }, share) {
  const inside = clamp(share, 0, 1);
  const value =
    curve === "octaves" ? low * (high / low) ** inside : low + (high - low) * inside ** (curve === "squared" ? 2 : 1);
  return clamp(
    curve === "linear" ? snap(value, roundStep((high - low) / 200 || 1)) : Number(value.toPrecision(2)),
    low,
    high,
  );
}
