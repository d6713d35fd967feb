import { arrow } from "../lib/canvas.js";
import { h } from "../lib/dom.js";
import { newGesture } from "../state/edits.js";
import { shareOf, valueAt } from "./units.js";

/** @import { Attributes } from "../lib/dom.js" */
/** @import { Scale } from "./units.js" */

const STEPS = 1000;

/**
 * The next round value that way, `count` times over.
 * @param {Scale} scale
 * @param {number} value
 * @param {number} count Negative goes down.
 */
export function stepped(scale, value, count, isWhole = false) {
  let [at, share] = [value, shareOf(scale, value)];
  for (let left = Math.abs(count); left > 0 && share >= 0 && share <= 1;) {
    share += Math.sign(count) / STEPS;
    const next = isWhole ? Math.round(valueAt(scale, share)) : valueAt(scale, share);
    if ((next - at) * count > 0) [at, left] = [next, left - 1];
  }
  return at;
}

/**
 * @param {Scale} scale
 * @param {number} value
 * @param {(value: number, gesture: string) => void} move
 * @param {{ attributes: Attributes, isWhole?: boolean }} options
 */
export function slider(scale, value, move, { attributes, isWhole = false }) {
  const place = () => Math.round(shareOf(scale, value) * STEPS);
  const input = h("input", { type: "range", max: STEPS, value: place(), "aria-valuetext": value, ...attributes });
  let gesture = newGesture();
  const moveTo = (/** @type {number} */ next) => {
    if (next !== value) move((value = next), gesture);
    input.setAttribute("aria-valuetext", String(value));
  };
  input.addEventListener("pointerdown", () => (gesture = newGesture()));
  input.addEventListener("input", () => {
    const next = valueAt(scale, input.valueAsNumber / STEPS);
    moveTo(isWhole ? Math.round(next) : next);
  });
  input.addEventListener("keydown", (event) => {
    const [right, down] = arrow(event) ?? [0, 0];
    if (right === down) return;
    moveTo(stepped(scale, value, right - down, isWhole));
    input.valueAsNumber = place();
  });
  return input;
}
