import { shareOf } from "../form/units.js";
import { h } from "../lib/dom.js";
import { live } from "../state/live.js";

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
      const now = live.isConnected && !live.trouble ? bus : undefined;
      [peak.style.clipPath, rms.style.clipPath] = [cut(now?.peak_db), cut(now?.rms_db)];
    },
  };
}
