// Which rule takes the music from each value to each other.

import { Form } from "../form/form.js";
import { h, setChildren, setText } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { redraw } from "../lib/redraw.js";
import { button, hint, panel, table } from "../lib/widgets.js";
import { find, inherited, valuesOf } from "../state/bank.js";
import { editEntry } from "../state/edits.js";

/** @import { Json } from "../lib/json.js" */
/** @import { Entry } from "../state/bank.js" */

/** More would not fit. The inspector lists every rule in any case. */
const MOST_VALUES = 24;

export function transitions() {
  const [matrix, about, rule] = [h("div", { class: "matrix scroll" }), h("div", { class: "line" }), h("div")];
  const refusal = h("p", { class: "refusal", role: "alert" });
  const element = panel(
    "Transitions",
    [],
    h("div", { class: "split" }, matrix, h("div", { class: "rule scroll" }, about, refusal, rule)),
  );
  element.classList.add("transitions");
  /** @type {{ event: string, from: string, to: string } | null} */
  let chosen = null;
  /** @type {Form | null} */
  let form = null;

  /** @param {Entry | undefined} event */
  function show(event) {
    element.hidden = !event?.value.music;
    if (!event || element.hidden) return;
    if (chosen?.event !== event.name) chosen = null;
    /** @type {Json[]} */
    const rules = event.value.transitions ?? [];
    const values = valuesOf(inherited(event, "by")).slice(0, MOST_VALUES);
    const match = (/** @type {string} */ from, /** @type {string} */ to) =>
      rules.findIndex((own) => (own.from ?? from) === from && (own.to ?? to) === to);

    const cell = (/** @type {string} */ from, /** @type {string} */ to) => {
      const [own, label] = [rules[match(from, to)], `${from} to ${to}`];
      const choose = () => {
        chosen = { event: event.name, from, to };
        show(event);
      };
      const state = {
        "aria-pressed": chosen?.from === from && chosen.to === to,
        class: own?.from && own.to ? "own" : own ? "" : "unset",
      };
      return button(words(own?.exit ?? "bar") + (own?.bridge ? " +" : ""), choose, {
        "aria-label": label,
        title: label,
        "data-key": label,
        ...state,
      });
    };
    redraw(matrix, () =>
      table(
        ["from ↓ to →", ...values],
        values.map((from) => [from, ...values.map((to) => from !== to && cell(from, to))]),
      ),
    );

    const index = chosen ? match(chosen.from, chosen.to) : -1;
    redraw(about, () => {
      if (!chosen) return hint("Choose a pair to see its rule.");
      const { from, to } = chosen;
      const add = async () =>
        setText(refusal, (await editEntry(event, ["transitions"], [{ ...rules[index], from, to }, ...rules])) ?? "");
      const remove = async () => setText(refusal, (await editEntry(event, ["transitions", index], null)) ?? "");
      const isOwn = rules[index]?.from && rules[index].to;
      return [
        h("b", {}, index < 0 ? "No rule" : `${rules[index].from ?? "any"} → ${rules[index].to ?? "any"}`),
        isOwn
          ? button("Remove rule", remove, { "data-key": "rule" })
          : button("Give it its own rule", add, { "data-key": "rule" }),
      ];
    });
    if (form?.path[1] === index && form.entry.name === event.name) return form.draw();
    const keys = { pinned: ["exit", "enter", "fade_out", "fade_in", "bridge"], hidden: ["from", "to"] };
    form = index < 0 ? null : new Form(() => find("events", event.name) ?? event, ["transitions", index], keys);
    setChildren(rule, form?.element);
  }
  return { element, show };
}
