// The names that suit a key, and a value to start it with. A key that is not known here still gets its field.

import { clamp } from "../lib/format.js";
import { bank, find, inherited, names, valuesOf } from "../state/bank.js";
import { relative } from "../state/paths.js";
import { alternatives, defaultOf } from "./schema.js";
import { scaleOf, unitOf } from "./units.js";

/** @import { Json } from "../lib/json.js" */
/** @import { Field } from "./field.js" */
/** @import { Rule } from "./schema.js" */

const BUS_KEYS = /^(bus|parent|duck|side_chain|sends_db|buses_db|\w+_bus)$/;
const EVENT_KEYS = /^(like|post|stop|pause|resume|over|from)$/;
/** An effect needs these, unless a curve gives them, so the schema cannot require them. */
const EFFECT_STARTS = { cutoff_hz: 2000, frequency_hz: 1000, gain_db: 0, time: 0.25, drive_db: 6, threshold_db: -18 };

/**
 * For its text, or if it is a table of names, for its keys.
 * @param {Field} field
 * @returns {string[]}
 */
export function suggestions(field, isForKeys = false) {
  const { key, form } = field;
  const { entry } = form;
  const around = field.parent?.value ?? {};
  const by = around.by ?? inherited(entry, "by");
  if ((key === "from" || key === "to") && field.path[0] === "transitions") return valuesOf(by);
  if (isForKeys && (key === "switch" || key === "music"))
    return around.ranges ? Object.keys(around.ranges) : valuesOf(by);
  if (BUS_KEYS.test(key)) return names("buses").filter((name) => entry.kind !== "buses" || name !== entry.name);
  if (EVENT_KEYS.test(key)) return names("events");
  if (key === "by" && (around.switch || around.music))
    return [...names("switches"), ...names("states"), "perspective", "room"];
  if (key === "by") return [...names("parameters"), ...(entry.kind === "buses" ? [] : ["distance"])];
  if (key === "set_parameter" || key === "parameters") return names("parameters");
  if (key === "set_switch" || key === "set_state") return names(key === "set_state" ? "states" : "switches");
  if (key === "value") return valuesOf(around.set_switch ?? around.set_state);
  if (key === "default" && entry.value.values) return valuesOf(entry.name);
  if (isForKeys && field.rule.names.includes("EffectCurve")) {
    const keys = Object.entries(field.parent?.parent?.rule.properties ?? {});
    return keys.filter(([, schema]) => schema.type === "number").map(([name]) => name);
  }
  if (!field.rule.names.includes("Child") && key !== "impulse") return [];
  const files = Object.keys(bank.sounds).map((sound) => relative(entry.files[0] ?? "", sound));
  return key === "impulse" ? files : [...files, ...names("sounds"), "@silence"];
}

/**
 * The span of what a curve follows.
 * @param {Field} field
 * @returns {{ name: string, span: [number, number] }}
 */
export function curveInput(field) {
  const isByDistance = field.key === "attenuation" || field.key === "spread";
  const name = isByDistance ? "distance" : (field.parent?.value?.by ?? field.parent?.parent?.value?.by ?? "");
  const range =
    name === "distance" ? [0, inherited(field.form.entry, "range")?.[1] ?? 100] : find("parameters", name)?.value.range;
  return { name, span: range ?? [0, 1] };
}

/**
 * @param {Field} field
 * @param {Rule} rule
 * @returns {Json}
 */
export function startingValue(field, rule = field.rule) {
  const { minimum = -Infinity, maximum = Infinity } = rule;
  if (rule.enum) return rule.enum[0];
  if (rule.type === "boolean") return true;
  if (rule.type === "string") return suggestions(field)[0] ?? "";
  if (rule.names.includes("Points")) {
    const scale = scaleOf(unitOf(field.unitKey), field.key === "rate_hz" ? { maximum: 1000 } : {});
    const level = scale?.curve === "octaves" ? (field.key.startsWith("high") ? scale.low : scale.high) : 0;
    return curveInput(field).span.map((input, index) => [input, field.key === "attenuation" ? 1 - index : level]);
  }
  if (rule.type === "array") {
    if (rule.maxItems === 2) return field.unit === "m" ? [1, 50] : [0, 1];
    return [startingValue(field.inner(0))];
  }
  if (rule.type === "object") return startingTable(field, rule);
  if (field.unit === "dB" && maximum <= 0) return -6;
  if (field.unit === "°") return field.key.startsWith("inner") ? 90 : 180;
  return clamp(Number(defaultOf(rule)) || (field.unit === "Hz" ? 1000 : 0), minimum, maximum);
}

/**
 * @param {Field} field
 * @param {Rule} rule
 */
function startingTable(field, rule) {
  /** @type {Record<string, Json>} */
  const table = {};
  const isCurve = rule.names.some((name) => name.endsWith("Curve")) && "volume_db" in rule.properties;
  for (const key of [...rule.required, ...(isCurve ? ["volume_db"] : [])]) {
    const inner = field.as(rule, table).inner(key);
    table[key] = startingValue(inner, alternatives(rule.properties[key])[0]);
  }
  if (rule.names.includes("BlendLayer")) table.play = startingValue(field.as(rule, table).inner("play"));
  if (!rule.names.includes("BusEffect")) return table;
  return { ...table, ...Object.fromEntries(Object.entries(EFFECT_STARTS).filter(([key]) => key in rule.properties)) };
}
