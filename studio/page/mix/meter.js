import { shareOf } from "../form/units.js";
import { h } from "../lib/dom.js";

/** @import { Scale } from "../form/units.js" */
/** @import { Bus } from "../state/types.js" */

/** @type {Scale} Faders and meters share it, so that one row of figures serves both. */
export const LEVELS = { low: -60, high: 12, curve: "linear" };

/** @param {"up" | "across"} direction */
export function meter(direction) {
  const [peak, rms] = [h("i", { class: "peak" }), h("i", { class: "rms" })];
  /** @param {number | null | undefined} level */
  const cut = (level) => {
    const rest = `${100 * (1 - shareOf(LEVELS, level ?? -Infinity))}%`;
    return direction === "up" ? `inset(${rest} 0 0 0)` : `inset(0 ${rest} 0 0)`;
  };
  return {
    element: h("div", { class: `meter ${direction}`, "aria-hidden": true }, peak, rms),

    /** @param {Bus | undefined} bus */
    show(bus) {
      [peak.style.clipPath, rms.style.clipPath] = [cut(bus?.peak_db), cut(bus?.rms_db)];
    },
  };
}
