// Places the audition around the listener, seen from above.

import { COLOURS, arrow, begin, circle, drag, label, polyline } from "../lib/canvas.js";
import { h, setText } from "../lib/dom.js";
import { amount, roundStep, snap } from "../lib/format.js";
import { control, live } from "../state/live.js";

/** @import { Vector } from "../state/types.js" */

/**
 * From metres to the right of the listener and ahead of it, to the game's own coordinates.
 * @param {number} right
 * @param {number} ahead
 */
function inGame(right, ahead) {
  const { position, forward } = live.engine?.map.listeners[0] ?? { position: [0, 0, 0], forward: [0, 0, -1] };
  const length = Math.hypot(forward[0], forward[2]);
  const [x, z] = length > 1e-3 ? [forward[0] / length, forward[2] / length] : [0, -1];
  /** @type {Vector} */
  const point = [position[0] + x * ahead - z * right, position[1], position[2] + z * ahead + x * right];
  const dot = (/** @type {Vector} */ a, /** @type {Vector} */ b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
  return live.engine?.axes.map((axis) => dot(axis, point) / dot(axis, axis)) ?? point;
}

export function positionPad() {
  const canvas = h("canvas", { tabindex: 0, role: "slider", "aria-label": "Position" });
  const reading = h("span", { class: "dim" });
  const element = h("div", { class: "pad" }, canvas, reading);
  let [right, ahead, near, far] = [0, 1, 1, 50];
  const place = () => control("place", { position: inGame(right, ahead) });
  // The square root of distance, which leaves room for the first few metres.
  const radius = (/** @type {number} */ metres) => Math.sqrt(metres / far) * (canvas.clientWidth / 2 - 10);

  function draw() {
    const { pen, width } = begin(canvas);
    const [middle, distance] = [width / 2, Math.hypot(right, ahead)];
    if (width < 40) return;
    polyline(pen, COLOURS.grid, [
      [middle, 0],
      [middle, width],
    ]);
    polyline(pen, COLOURS.grid, [
      [0, middle],
      [width, middle],
    ]);
    for (const metres of [near, far]) {
      circle(pen, [middle, middle], radius(metres));
      [pen.strokeStyle, pen.fillStyle] = [COLOURS.line, `${COLOURS.accent}10`];
      pen.fill();
      pen.stroke();
    }
    label(pen, COLOURS.dim, `${far} m`, [width - 3, width - 8], "right");
    polyline(pen, COLOURS.text, [
      [middle - 4, middle + 4],
      [middle, middle - 5],
      [middle + 4, middle + 4],
      [middle - 4, middle + 4],
    ]);
    const scale = Math.min(radius(distance), middle - 4) / (distance || 1);
    circle(pen, [middle + right * scale, middle - ahead * scale], 5);
    pen.fillStyle = COLOURS.accent;
    pen.fill();
    const text = `${amount(distance, 1, "m")} at ${amount((Math.atan2(right, ahead) * 180) / Math.PI, 0, "")}°`;
    setText(reading, text);
    canvas.setAttribute("aria-valuetext", text);
  }

  /** @type {(right: number, ahead: number) => void} */
  const moveTo = (newRight, newAhead) => {
    [right, ahead] = [snap(newRight, 0.01), snap(newAhead, 0.01)];
    draw();
    place();
  };
  /** @type {(x: number, y: number) => void} */
  const point = (x, y) => {
    const [across, up] = [x - canvas.clientWidth / 2, canvas.clientWidth / 2 - y];
    const scale = (Math.hypot(across, up) * far) / radius(far) ** 2;
    moveTo(across * scale, up * scale);
  };
  canvas.addEventListener("pointerdown", (event) => {
    point(event.offsetX, event.offsetY);
    drag(event, canvas, point);
  });
  canvas.addEventListener("keydown", (event) => {
    const [step, metres] = [arrow(event), roundStep(far / 50)];
    if (step) moveTo(right + step[0] * metres, ahead - step[1] * metres);
  });
  new ResizeObserver(draw).observe(canvas);

  return {
    element,
    place,

    /** @param {[number, number] | undefined} range Absent in 2D. */
    show(range) {
      element.hidden = !range;
      [near, far] = range ?? [near, far];
      draw();
    },
  };
}
