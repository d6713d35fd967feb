// The controls that every screen uses.

import { h } from "./dom.js";

/** @import { Attributes, Children } from "./dom.js" */

/**
 * @param {string} text
 * @param {() => unknown} press
 * @param {Attributes} attributes
 */
export function button(text, press, attributes = {}) {
  return h("button", { type: "button", onclick: press, ...attributes }, text);
}

/**
 * @param {string} symbol
 * @param {string} label
 * @param {() => unknown} press
 * @param {Attributes} attributes
 */
export function iconButton(symbol, label, press, attributes = {}) {
  return button(symbol, press, { class: "icon", title: label, "aria-label": label, ...attributes });
}

/**
 * @param {string} label
 * @param {(string | [string, string])[]} options Each a value, or a value and its text.
 * @param {string} value
 * @param {(value: string) => unknown} choose
 * @param {Attributes} attributes
 */
export function select(label, options, value, choose, attributes = {}) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  const items = pairs.map(([own, text]) => h("option", { value: own, selected: own === value }, text));
  const element = h("select", { "aria-label": label, ...attributes }, items);
  element.addEventListener("change", () => choose(element.value));
  return element;
}

/**
 * @param {string} title
 * @param {Children} tools
 * @param {Children} content
 */
export function panel(title, tools, ...content) {
  return h("section", { class: "panel", "aria-label": title }, h("header", {}, h("h2", {}, title), tools), content);
}

/** @param {Children} text */
export function hint(...text) {
  return h("p", { class: "hint" }, text);
}

/**
 * @param {string[]} headings
 * @param {Children[]} rows
 */
export function table(headings, rows) {
  const head = h(
    "tr",
    {},
    headings.map((heading) => h("th", { scope: "col" }, heading)),
  );
  const body = rows.map((cells) =>
    h(
      "tr",
      {},
      cells.map((cell) => h("td", {}, cell)),
    ),
  );
  return h("table", {}, h("thead", {}, head), h("tbody", {}, body));
}

/**
 * @param {string} label
 * @param {string} value
 */
export function figure(label, value) {
  return h("div", { class: "figure" }, h("span", {}, label), h("b", {}, value));
}

/**
 * Shows it over the page until it is closed.
 * @param {string} title
 * @param {Children} content
 */
export function dialog(title, ...content) {
  const close = iconButton("×", "Close", () => element.close());
  const element = h("dialog", { "aria-label": title }, h("header", {}, h("h2", {}, title), close), content);
  element.addEventListener("close", () => element.remove());
  document.body.append(element);
  element.showModal();
  return element;
}
