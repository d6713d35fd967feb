// Lays out tables and lists as rows, each with its refusal beside it.

import { h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { isTable } from "../lib/json.js";
import { button, iconButton, select } from "../lib/widgets.js";
import { baseName } from "../state/paths.js";
import { curveEditor } from "./curve.js";
import { nameInput, scalarInput } from "./inputs.js";
import { nameOf } from "./schema.js";
import { startingValue, suggestions } from "./suggestions.js";
import { labelOf } from "./units.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Field } from "./field.js" */
/** @import { Rule } from "./schema.js" */

/** @param {Rule} rule */
const isPair = (rule) => rule.minItems === 2 && rule.maxItems === 2;
/** @param {Rule} rule */
const isInnerSound = (rule) =>
  rule.type === "object" && rule.names.some((name) => name === "Child" || name === "BlendLayer");
/** @param {Rule} rule */
const isGroup = (rule) => (rule.type === "object" && !isInnerSound(rule)) || (rule.type === "array" && !isPair(rule));

/**
 * @param {Field} field
 * @param {{ pinned?: string[], hidden?: string[] }} keys
 * @returns {Child}
 */
export function tableRows(field, { pinned = [], hidden = [] } = {}) {
  const { rule, form } = field;
  const known = Object.keys(rule.properties).filter((key) => !hidden.includes(key) && !rule.properties[key].const);
  // A small table shows all of its plain keys.
  const isAlways = (/** @type {string} */ key) => known.length <= 11 && field.parent && !isGroup(field.inner(key).rule);
  const first = [...rule.required, ...pinned, "from", "to"].filter((key) => known.includes(key));
  const own = Object.keys(isTable(field.value) ? field.value : {}).filter(
    (key) => !Object.hasOwn(rule.properties, key),
  );
  const isShown = (/** @type {Field} */ inner) =>
    inner.value !== undefined || form.opened.has(inner.id) || pinned.includes(inner.key) || isAlways(inner.key);
  const all = [...new Set([...first, ...known, ...own])].map((key) => field.inner(key));
  const shown = all.filter(isShown).sort((a, b) => Number(isGroup(a.rule)) - Number(isGroup(b.rule)));
  const rest = all.filter((inner) => !shown.includes(inner));
  return [
    shown.map((inner) => row(inner)),
    rest.length > 0 && keyMenu(field, rest),
    rule.additionalProperties && nameAdder(field),
  ];
}

/**
 * @param {Field} field
 * @param {Field[]} choices
 */
function keyMenu(field, choices) {
  const options = choices.map(({ key }) => /** @type {[string, string]} */ ([key, labelOf(key)]));
  const menu = select("", [["", "Choose a setting…"], ...options], "", () => {}, field.attributes("new setting"));
  choices.forEach(({ rule }, index) => menu.options[index + 1]?.setAttribute("title", rule.description ?? ""));
  const add = () => {
    if (!menu.value) return menu.focus();
    const inner = field.inner(menu.value);
    const needsValue = inner.rule.type === "array" || inner.rule.required.length > 0;
    return needsValue ? field.form.add(inner, startingValue(inner)) : field.form.open(inner);
  };
  return h("div", { class: "adder" }, menu, button("Add", add, field.attributes("add setting")));
}

/** @param {Field} field */
function nameAdder(field) {
  const example = suggestions(field, true).find((name) => field.inner(name).value === undefined);
  const input = nameInput(
    {
      ...field.attributes("new name"),
      "data-key": field.id,
      placeholder: example ? `Name, such as ${example}` : "Name",
    },
    () => suggestions(field, true),
  );
  const add = () => {
    const inner = field.inner(input.field.value.trim());
    if (!input.field.value.trim() || inner.value !== undefined) return input.field.focus();
    input.field.value = "";
    return field.form.add(inner, startingValue(inner));
  };
  input.field.addEventListener("keydown", ({ key }) => key === "Enter" && add());
  return h("div", { class: "adder" }, input.element, button("Add", add, field.attributes("add")));
}

/** @param {Field} field */
function listRows(field) {
  const items = Array.isArray(field.value) ? field.value : [];
  const next = field.inner(items.length);
  const kinds = next.rules.filter((rule) => rule.required.length > 0);
  const menu =
    kinds.length > 1 &&
    select(
      "",
      kinds.map((rule) => [nameOf(rule), words(nameOf(rule))]),
      "",
      () => {},
      field.attributes("new kind"),
    );
  const add = () => {
    const value = startingValue(next, menu ? kinds[menu.selectedIndex] : next.rule);
    return field.value ? field.form.add(next, value) : field.form.add(field, [value]);
  };
  const rows = items.map((_, index) => {
    const raise = () => field.set(items.toSpliced(index - 1, 2, items[index], items[index - 1]));
    return row(
      field.inner(index),
      index > 0 && iconButton("↑", "Move up", raise, field.inner(index).attributes("move up")),
    );
  });
  return [
    rows,
    h("div", { class: "adder" }, menu, button(menu ? "Add" : `Add to ${field.label}`, add, field.attributes("add"))),
  ];
}

/** @param {Field} field */
function remover(field) {
  const { parent, key, value, form, id } = field;
  if (parent?.rule.required.includes(key) || (value === undefined && !form.opened.has(id)))
    return h("span", { class: "icon" });
  // The last of a list or of a table of names takes that with it.
  const isLast = parent?.key && !field.isNamed && Object.keys(parent.value ?? {}).length === 1 && value !== undefined;
  return iconButton("×", "Remove", () => (isLast ? parent : field).set(null), field.attributes("remove"));
}

/** @param {Field} field */
function kindMenu(field) {
  const { rules, rule, form } = field;
  if (rules.length < 2 || rule.names.includes("Child") || rules.every(({ type }) => type === "object")) return null;
  const choose = (/** @type {string} */ index) => form.add(field, startingValue(field, rules[Number(index)]));
  const options = rules.map((own, index) => /** @type {[string, string]} */ ([String(index), nameOf(own)]));
  return select("", options, String(rules.indexOf(rule)), choose, { ...field.attributes("kind"), class: "kind" });
}

/**
 * @param {Field} field
 * @param {Child} [tool]
 * @returns {HTMLElement}
 */
function row(field, tool) {
  const { rule, form } = field;
  const isVariant = field.rules.length > 1 && rule.required.length > 0 && typeof field.path.at(-1) === "number";
  const label = h(
    "span",
    { class: typeof field.path.at(-1) === "number" ? "label index" : "label", title: rule.description },
    field.label,
    isVariant && ` · ${words(nameOf(rule))}`,
  );
  const parts = isPair(rule) ? [field, field.inner(0), field.inner(1)] : [field];
  const refusal =
    parts.some(({ id }) => id === form.refusal?.id) &&
    h("p", { class: "refusal", role: "alert" }, form.refusal?.message);
  const tools = [tool, remover(field)];
  if (!isGroup(rule)) {
    const inner =
      isInnerSound(rule) &&
      h(
        "span",
        { class: "dim" },
        `${typeof field.value?.play === "string" ? baseName(field.value.play) : "a container"}, set in the tree`,
      );
    const control = h("div", { class: "control" }, inner || [kindMenu(field), scalarInput(field)]);
    return h(
      "div",
      { class: `row ${field.value === undefined ? "unset" : ""}` },
      label,
      control,
      h("div", { class: "tools" }, tools),
      refusal,
    );
  }
  const body = rule.names.includes("Points")
    ? curveEditor(field)
    : rule.type === "array"
      ? listRows(field)
      : tableRows(field);
  const head = h("div", { class: "head" }, label, kindMenu(field), tools);
  return h(
    "div",
    { class: "group", role: "group", "aria-label": field.fullLabel },
    head,
    refusal,
    h("div", { class: "body" }, body),
  );
}
