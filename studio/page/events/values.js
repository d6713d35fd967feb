// Controls for the values that a game would set.

import { slider } from "../form/slider.js";
import { h } from "../lib/dom.js";
import { clamp, parseNumber } from "../lib/format.js";
import { getIn } from "../lib/json.js";
import { onEntered } from "../lib/redraw.js";
import { select } from "../lib/widgets.js";
import { find, valuesOf } from "../state/bank.js";
import { control, live } from "../state/live.js";

/** @import { Entry } from "../state/bank.js" */

/** @param {Entry} parameter */
function parameterControl({ name, value: { range, default: usual = 0 } }) {
  const [low, high] = range ?? [Math.min(0, usual), Math.max(1, 2 * usual)];
  const value = getIn(live.controls.parameters, [name]) ?? clamp(usual, low, high);
  const attributes = { "aria-label": name, "data-key": `value ${name}` };
  const box = h("input", { type: "text", inputmode: "decimal", value: Number(value.toPrecision(6)), ...attributes });
  const set = (/** @type {number} */ wanted) => {
    box.value = box.defaultValue = String(wanted);
    control("parameter", { name, value: wanted });
  };
  const track = () =>
    slider({ low, high, curve: "linear" }, Number(box.value), set, {
      attributes: { "aria-label": `${name} slider`, "data-key": `slider ${name}` },
    });
  let shown = track();
  onEntered(box, (typed) => {
    box.setAttribute("aria-invalid", String(Number.isNaN(parseNumber(typed))));
    if (Number.isNaN(parseNumber(typed))) return;
    set(parseNumber(typed));
    shown.replaceWith((shown = track()));
  });
  return [shown, h("label", { class: "number" }, box, h("span", {}, range && `of ${high}`))];
}

/** @param {Entry} group */
function choiceControl({ kind, name, value }) {
  const isState = kind === "states";
  const set = getIn(live.controls, [kind, name]);
  const options = [...(isState ? [/** @type {[string, string]} */ (["", "(none)"])] : []), ...valuesOf(name)];
  const choose = (/** @type {string} */ wanted) =>
    control(isState ? "state" : "switch", { name, value: wanted || null });
  return select(name, options, (set === undefined ? value.default : set) ?? "", choose, {
    "data-key": `value ${name}`,
  });
}

/** @param {string[]} names */
export function valueRows(names) {
  return names.flatMap((name) => {
    const entry = find("parameters", name) ?? find("switches", name) ?? find("states", name);
    if (!entry) return [];
    const control = h(
      "div",
      { class: "control" },
      entry.kind === "parameters" ? parameterControl(entry) : choiceControl(entry),
    );
    return h("div", { class: "row" }, h("span", { class: "label", title: name }, name), control);
  });
}
