// Says what the setting under the hand means, since a tooltip cannot be reached by keys.

import { h, setChildren } from "../lib/dom.js";

/** @param {EventTarget | null} target */
function describe(target) {
  if (!(target instanceof HTMLElement)) return null;
  const offered = target.closest(".adder")?.querySelector("option[title]:checked");
  const source = offered ?? target.closest(".row, .group")?.querySelector(".label");
  const meaning = source?.getAttribute("title");
  if (!meaning) return null;
  const parts = meaning.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));
  return [h("b", {}, source?.textContent), " ", parts];
}

/** @param {HTMLElement} forms */
export function helpLine(forms) {
  const usual = "Point at a setting to see what it does.";
  const element = h("p", { class: "help", role: "note", "aria-label": "Meaning" }, usual);
  for (const kind of ["focusin", "pointermove", "change"]) {
    forms.addEventListener(kind, ({ target }) => setChildren(element, describe(target) ?? usual));
  }
  return element;
}
