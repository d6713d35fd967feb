// A bus's highest level, which stays until it is pressed: a shot is over before its figure can be read.

import { setText } from "../lib/dom.js";
import { decibels } from "../lib/format.js";
import { button } from "../lib/widgets.js";
import { live, liveChanged } from "../state/live.js";

/** @type {Map<string, number>} By bus, so that it outlasts a strip and is kept on every screen. */
const highest = new Map();

liveChanged.listen(() => {
  if (!live.isConnected || live.trouble) return highest.clear();
  for (const { name, peak_db } of live.engine?.buses ?? []) {
    highest.set(name, Math.max(highest.get(name) ?? -Infinity, peak_db ?? -Infinity));
  }
});

/**
 * @param {string} bus
 * @param {string} label
 */
export function heldPeak(bus, label) {
  const element = button("", () => highest.delete(bus), {
    class: "held",
    title: "The highest peak. Press to reset it.",
    "aria-label": label,
    "data-key": label,
  });
  return {
    element,

    show() {
      const level = highest.get(bus) ?? -Infinity;
      setText(element, decibels(level, "dBFS"));
      element.classList.toggle("over", level > 0);
    },
  };
}
