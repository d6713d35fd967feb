import { h } from "../lib/dom.js";
import { amount, decibels } from "../lib/format.js";
import { view } from "../lib/redraw.js";
import { button, figure, panel } from "../lib/widgets.js";
import { ask, explain } from "../state/api.js";
import { complain, live } from "../state/live.js";

export function loudness() {
  const figures = h("div", { class: "figures" });
  const show = view(figures, (/** @type {[string, string][]} */ all) =>
    all.map(([label, value]) => figure(label, value)),
  );
  const reset = button("Reset", () => ask("reset_loudness").catch((error) => complain(explain(error))));
  return {
    element: panel("Loudness", [reset], figures),

    show() {
      const { momentary_lufs, short_term_lufs, integrated_lufs, range_lu, true_peak_db } = live.loudness;
      show([
        ["Integrated", decibels(integrated_lufs, "LUFS")],
        ["Short-term", decibels(short_term_lufs, "LUFS")],
        ["Momentary", decibels(momentary_lufs, "LUFS")],
        ["Range", amount(range_lu, 1, "LU")],
        ["True peak", decibels(true_peak_db, "dBTP")],
      ]);
    },
  };
}
