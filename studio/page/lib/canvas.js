// What the drawn views share.

export const COLOURS = {
  grid: "#262a32",
  line: "#3a404c",
  dim: "#939bab",
  text: "#d7dbe3",
  accent: "#5bb8d4",
  green: "#63c58a",
  amber: "#e3b04b",
  red: "#ee7b72",
  violet: "#a995e8",
};

/**
 * Clears it, at the size that the page gives it. Lengths are then in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function begin(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const [across, down] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
  if (canvas.width !== across || canvas.height !== down) [canvas.width, canvas.height] = [across, down];
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "10.5px system-ui, sans-serif";
  pen.textBaseline = "middle";
  return { pen, width, height };
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {string} colour
 * @param {[number, number][]} points
 */
export function polyline(pen, colour, points) {
  pen.strokeStyle = colour;
  pen.beginPath();
  points.forEach(([x, y]) => pen.lineTo(x, y));
  pen.stroke();
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {string} colour
 * @param {[number, number, number, number]} box Left, top, width and height.
 */
export function rectangle(pen, colour, box) {
  pen.fillStyle = colour;
  pen.fillRect(...box);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {[number, number]} centre
 * @param {number} radius
 */
export function circle(pen, [x, y], radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {string} colour
 * @param {string} text
 * @param {[number, number]} at
 * @param {CanvasTextAlign} align
 */
export function label(pen, colour, text, [x, y], align = "left") {
  [pen.fillStyle, pen.textAlign] = [colour, align];
  pen.fillText(text, x, y);
}

/**
 * @param {string} text
 * @param {number} most
 */
export function shortened(text, most) {
  return text.length > most ? `${text.slice(0, most - 1)}…` : text;
}

/**
 * Follows a pointer from the press in `event` until it is let go, in pixels from the corner of `frame`.
 * @param {PointerEvent} event
 * @param {Element} frame
 * @param {(x: number, y: number) => void} move
 */
export function drag(event, frame, move) {
  const ended = new AbortController();
  const follow = (/** @type {PointerEvent} */ { clientX, clientY }) => {
    const { left, top } = frame.getBoundingClientRect();
    move(clientX - left, clientY - top);
  };
  addEventListener("pointermove", follow, ended);
  addEventListener("pointerup", () => ended.abort(), ended);
  addEventListener("pointercancel", () => ended.abort(), ended);
}

/**
 * Right and down for an arrow key, and ten times as far with Shift.
 * @param {KeyboardEvent} event
 * @returns {[number, number] | undefined}
 */
export function arrow(event) {
  const step = event.shiftKey ? 10 : 1;
  /** @type {Record<string, [number, number]>} */
  const moves = { ArrowLeft: [-step, 0], ArrowRight: [step, 0], ArrowUp: [0, -step], ArrowDown: [0, step] };
  if (moves[event.key]) event.preventDefault();
  return moves[event.key];
}
