// The controls for numbers, names, words and flags.

import { h, setChildren } from "../lib/dom.js";
import { parseNumber, words } from "../lib/format.js";
import { matcher } from "../lib/list.js";
import { onEntered } from "../lib/redraw.js";
import { select } from "../lib/widgets.js";
import { inherited } from "../state/bank.js";
import { defaultOf } from "./schema.js";
import { slider } from "./slider.js";
import { startingValue, suggestions } from "./suggestions.js";
import { scaleOf } from "./units.js";

/** @import { Attributes, Child } from "../lib/dom.js" */
/** @import { Field } from "./field.js" */

const MOST_SUGGESTIONS = 50;
let lists = 0;

/**
 * @param {Attributes} attributes
 * @param {() => string[]} choices
 */
export function nameInput(attributes, choices) {
  const list = h("datalist", { id: `names-${++lists}` });
  const suggest = (/** @type {string} */ text) =>
    setChildren(
      list,
      choices()
        .filter(matcher(text))
        .slice(0, MOST_SUGGESTIONS)
        .map((value) => h("option", { value })),
    );
  const field = h("input", { type: "text", list: list.id, spellcheck: "false", autocomplete: "off", ...attributes });
  field.addEventListener("focus", () => suggest(""));
  field.addEventListener("input", () => suggest(field.value));
  return { field, element: [field, list] };
}

/**
 * What holds while it is not set.
 * @param {Field} field
 * @returns {string | undefined}
 */
function fallback(field) {
  const { form, path, key, rule, unit } = field;
  const isOffset = /^(volume_db|pitch_cents|vary_\w+)$/.test(key) && unit;
  const taken = path.length === 1 ? inherited(form.entry, key) : undefined;
  return taken?.toString() ?? defaultOf(rule) ?? (isOffset ? "0" : undefined);
}

/** @param {Field} field */
function shownText({ form, id, value }) {
  return (form.refusal?.id === id ? form.refusal.typed : undefined) ?? String(value ?? "");
}

/**
 * @param {Field} field
 * @param {(value: number | null, typed: string) => unknown} set
 */
export function numberBox(field, set = (value, typed) => field.set(value, { typed })) {
  const attributes = {
    type: "text",
    inputmode: "decimal",
    value: shownText(field),
    placeholder: fallback(field) ?? "–",
  };
  const input = onEntered(h("input", { ...attributes, ...field.attributes(), autocomplete: "off" }), (typed) => {
    const value = typed.trim() === "" && field.isNamed ? null : parseNumber(typed);
    if (!Number.isNaN(value)) return set(value, typed);
    return field.form.refuse(field.path, `“${typed}” is not a number: write it as 1500 or -6.5`, typed);
  });
  return { input, element: h("label", { class: "number" }, input, h("span", {}, field.unit)) };
}

/** @param {Field} field */
function numberInput(field) {
  const [box, scale] = [numberBox(field), scaleOf(field.unit, field.rule)];
  const move = (/** @type {number} */ moved, /** @type {string} */ gesture) => {
    box.input.value = box.input.defaultValue = String(moved);
    field.set(moved, { gesture });
  };
  const resting = Number(fallback(field) ?? (field.key.includes("low_pass") ? Infinity : 0)) || 0;
  const options = { attributes: field.attributes("slider"), isWhole: field.rule.type === "integer" };
  return [scale && slider(scale, field.value ?? resting, move, options), box.element];
}

/** @param {Field} field */
function pairInput(field) {
  const [low, high] = [0, 1].map((index) => {
    const start = (/** @type {number | null} */ value) =>
      field.form.add(field, startingValue(field).with(index, value));
    return numberBox(field.inner(index), field.value ? undefined : start).element;
  });
  return [low, h("span", { class: "dim" }, "to"), high];
}

/**
 * @param {Field} field
 * @returns {Child}
 */
export function scalarInput(field) {
  const { rule, value } = field;
  if (rule.enum) {
    const unset = /** @type {[string, string]} */ (["", `${words(fallback(field) ?? "")} (default)`.trim()]);
    const options = rule.enum.map((word) => /** @type {[string, string]} */ ([word, words(word)]));
    return select("", [unset, ...options], value ?? "", (word) => field.set(word || null), field.attributes());
  }
  if (rule.type === "boolean") {
    const box = h("input", { type: "checkbox", checked: value ?? fallback(field) === "true", ...field.attributes() });
    // Where the default depends on other keys, an empty box could be untrue.
    box.indeterminate = value === undefined && !fallback(field) && /Default|unless/.test(rule.description ?? "");
    box.addEventListener("change", () => field.set(box.checked));
    return box;
  }
  if (rule.type === "array") return pairInput(field);
  if (rule.type !== "string") return numberInput(field);
  const input = nameInput({ value: shownText(field), placeholder: fallback(field) ?? "–", ...field.attributes() }, () =>
    suggestions(field),
  );
  onEntered(input.field, (typed) => field.set(typed || null, { typed }));
  return input.element;
}
