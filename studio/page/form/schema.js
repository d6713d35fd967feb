// Reads the bank's JSON Schema, from which every form is made.

import { isTable } from "../lib/json.js";
import { bank } from "../state/bank.js";

/** @import { Json } from "../lib/json.js" */
/**
 * One form that a value may take, with references followed. `names` are those of the definitions on the way.
 * @typedef {object} Rule
 * @property {string[]} names
 * @property {Record<string, Json>} properties
 * @property {string[]} required
 * @property {string} [type]
 * @property {string} [description]
 * @property {Json} [default]
 * @property {Json} [const]
 * @property {string[]} [enum]
 * @property {Json} [items]
 * @property {Json} [additionalProperties]
 * @property {number} [minimum]
 * @property {number} [maximum]
 * @property {number} [minItems]
 * @property {number} [maxItems]
 */

/**
 * @param {Json} schema
 * @returns {Rule[]}
 */
export function alternatives(schema) {
  const { $ref, allOf, anyOf, oneOf, properties = {}, required = [], ...own } = schema;
  const name = $ref?.split("/").at(-1);
  /** @type {Rule[]} */
  const inner = (name ? [bank.schema.definitions[name]] : (allOf ?? anyOf ?? oneOf ?? [])).flatMap(alternatives);
  const rules = (inner.length ? inner : [{ names: [], properties: {}, required: [] }]).map((rule) => ({
    ...rule,
    ...own,
    names: name ? [name, ...rule.names] : rule.names,
    properties: { ...rule.properties, ...properties },
    required: [...rule.required, ...required],
  }));
  // Words that each have a description come as separate constants.
  const [words, others] = [true, false].map((wanted) =>
    rules.filter((rule) => Boolean(rule.enum ?? rule.const) === wanted),
  );
  const choice = words?.length ? [{ ...words[0], enum: words.flatMap((rule) => rule.enum ?? rule.const) }] : [];
  return [...choice, ...(others ?? [])];
}

/**
 * The one that `value` has, or else the first.
 * @param {Rule[]} rules
 * @param {Json} value
 */
export function ruleFor(rules, value) {
  const type = Array.isArray(value) ? "array" : typeof value;
  const fitting = rules.filter((rule) => rule.type?.replace("integer", "number") === type);
  const fits = (/** @type {Rule} */ rule) =>
    isTable(value)
      ? rule.required.every((key) => key in value && (rule.properties[key]?.const ?? value[key]) === value[key])
      : (rule.enum?.includes(value) ?? true);
  return /** @type {Rule} */ (fitting.find(fits) ?? fitting[0] ?? rules[0]);
}

/**
 * What to call it among its alternatives.
 * @param {Rule} rule
 * @returns {string}
 */
export function nameOf(rule) {
  const [first] = rule.required;
  if (first) return rule.properties[first]?.const ?? first;
  if (rule.names.includes("Points")) return "curve";
  return rule.enum ? "named" : ({ object: "table", string: "text", boolean: "flag" }[rule.type ?? ""] ?? "number");
}

/**
 * The schema of one entry under a key of the bank, such as `events`.
 * @param {string} kind
 */
export function entrySchema(kind) {
  return bank.schema.properties[kind].additionalProperties;
}

/**
 * @param {Rule} rule
 * @param {string | number} key
 * @returns {Json}
 */
export function innerSchema(rule, key) {
  if (typeof key === "number") return rule.items ?? {};
  return Object.hasOwn(rule.properties, key) ? rule.properties[key] : rule.additionalProperties || {};
}

/**
 * @param {Rule} rule
 * @returns {string | undefined}
 */
export function defaultOf(rule) {
  return (
    rule.default?.toString() ?? /Default "?([\w.−-]*\w)"?\.(\s|$)/.exec(rule.description ?? "")?.[1]?.replace("−", "-")
  );
}
