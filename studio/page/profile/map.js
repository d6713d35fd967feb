// The world from above: −z is up, and +x is to the right.

import { COLOURS, arrow, begin, circle, drag, label, polyline, rectangle, shortened } from "../lib/canvas.js";
import { h } from "../lib/dom.js";
import { amount, clamp, counted, roundStep } from "../lib/format.js";
import { button, iconButton, panel } from "../lib/widgets.js";

/** @import { Moment } from "../state/live.js" */
/** @import { Vector, World } from "../state/types.js" */
/** @typedef {{ x: number, z: number, scale: number }} Camera Its scale is pixels for each metre. */
/** @typedef {{ pen: CanvasRenderingContext2D, at: (point: Vector) => [number, number], scale: number }} Sheet */

const MOST_LABELS = 24;

/**
 * @param {World["rooms"][number]} room
 * @returns {Vector[]}
 */
function outline({ position: [x, , z], half_sides, radius }) {
  const turn = (/** @type {number} */ step) => (step * Math.PI) / 24;
  // A box's shadow reaches, in each direction, as far as its farthest corner.
  const reach = (/** @type {number} */ angle) => {
    const [cos, sin] = [Math.cos(angle + 0.01), Math.sin(angle + 0.01)];
    const sides = half_sides ?? [[(radius ?? 0) * cos, 0, (radius ?? 0) * sin]];
    const sum = (/** @type {0 | 2} */ axis) =>
      sides.reduce((all, side) => all + Math.sign(side[0] * cos + side[2] * sin) * side[axis], 0);
    return /** @type {Vector} */ ([x + sum(0), 0, z + sum(2)]);
  };
  return Array.from({ length: 49 }, (_, step) => reach(turn(step)));
}

/**
 * @param {Moment} moment
 * @param {HTMLCanvasElement} canvas
 * @returns {Camera}
 */
function fitted({ map, plays }, { clientWidth, clientHeight }) {
  const points = [...map.listeners, ...plays]
    .flatMap(({ position }) => (position ? [position] : []))
    .concat(map.rooms.flatMap(outline));
  const [xs, zs] = [points.map(([x]) => x), points.map(([, , z]) => z)];
  const [left, right, top, bottom] = points.length
    ? [Math.min(...xs), Math.max(...xs), Math.min(...zs), Math.max(...zs)]
    : [0, 0, 0, 0];
  const scale = 0.8 * Math.min(clientWidth / Math.max(12, right - left), clientHeight / Math.max(12, bottom - top));
  return { x: (left + right) / 2, z: (top + bottom) / 2, scale: Math.max(scale, 1e-9) };
}

/**
 * @param {Sheet} sheet
 * @param {World} world
 */
function drawRooms({ pen, at, scale }, { rooms, portals }) {
  for (const room of rooms) {
    const corners = outline(room).map(at);
    polyline(pen, "#596173", corners);
    pen.fillStyle = "#ffffff08";
    pen.fill();
    label(
      pen,
      COLOURS.dim,
      shortened(room.name, 24),
      [at(room.position)[0], Math.min(...corners.map(([, y]) => y)) + 10],
      "center",
    );
  }
  for (const { position, radius, openness, name } of portals) {
    circle(pen, at(position), clamp(radius * scale, 3, 14));
    [pen.strokeStyle, pen.fillStyle] = [COLOURS.amber, openness > 0.5 ? "#111317" : COLOURS.amber];
    pen.fill();
    pen.stroke();
    const [x, y] = at(position);
    if (portals.length <= MOST_LABELS)
      label(pen, COLOURS.amber, `${shortened(name, 16)} ${amount(100 * openness, 0, "%")}`, [x, y + 22], "center");
  }
}

/**
 * @param {Sheet} sheet
 * @param {Moment} moment
 * @param {string | undefined} chosen
 */
function drawSounds({ pen, at, scale }, { plays, map }, chosen) {
  /** @type {Map<string, string[]>} The names at each spot, which go one above another. */
  const spots = new Map();
  for (const { play, event, position, range, path } of plays) {
    if (!position) continue;
    const [[x, y], isChosen] = [at(position), play === chosen];
    const colour = isChosen ? "#ffffff" : COLOURS.accent;
    const isFew = plays.length <= MOST_LABELS || isChosen;
    (isFew ? range : null)?.forEach((metres, side) => {
      circle(pen, [x, y], metres * scale);
      pen.strokeStyle = colour + (isChosen ? "90" : side ? "40" : "28");
      pen.stroke();
    });
    pen.setLineDash([4, 3]);
    if (isFew) polyline(pen, `${isChosen ? colour : COLOURS.green}a0`, [position, ...path].map(at));
    pen.setLineDash([]);
    circle(pen, [x, y], 3.5);
    pen.fillStyle = colour;
    pen.fill();
    const spot = [x, y].map((part) => Math.round(part / 12)).join();
    const names = [...new Set([...(spots.get(spot) ?? []), event])];
    spots.set(spot, names);
    if (isFew) label(pen, colour, shortened(event, 24), [x + 7, y - 8 - 12 * names.indexOf(event)]);
  }
  for (const { position, forward } of map.listeners) {
    const [[x, y], angle] = [at(position), Math.atan2(forward[2], forward[0])];
    polyline(
      pen,
      COLOURS.text,
      [0, 2.5, -2.5, 0].map((turn) => [x + 8 * Math.cos(angle + turn), y + 8 * Math.sin(angle + turn)]),
    );
    pen.fillStyle = COLOURS.text;
    pen.fill();
  }
}

/** @param {Moment} moment */
function described({ map, plays }) {
  const place = (/** @type {Vector} */ [x, , z]) => `x ${amount(x, 1, "m")}, z ${amount(z, 1, "m")}`;
  const sounds = plays.flatMap(({ event, position, path }) =>
    position
      ? [
          `${event} at ${place(position)}${path
            .slice(0, -1)
            .map((bend) => ` by way of ${place(bend)}`)
            .join("")}`,
        ]
      : [],
  );
  const listeners = map.listeners.map(({ position }) => `listener at ${place(position)}`);
  return [...listeners, counted(map.rooms.length, "room"), ...sounds.slice(0, MOST_LABELS)].join("; ");
}

export function map() {
  const canvas = h("canvas", { class: "map", tabindex: 0, role: "img" });
  /** @type {Camera} */
  let camera = { x: 0, z: 0, scale: 10 };
  let isFitted = true;
  /** @param {Partial<Camera>} change */
  const steer = (change) => ([camera, isFitted] = [{ ...camera, ...change }, false]);
  const zoom = (/** @type {number} */ factor) => steer({ scale: clamp(camera.scale * factor, 1e-3, 1e3) });

  canvas.addEventListener("wheel", ({ deltaY }) => zoom(Math.exp(-deltaY / 500)), { passive: true });
  canvas.addEventListener("pointerdown", (event) => {
    const [start, { offsetX, offsetY }] = [camera, event];
    drag(event, canvas, (x, y) =>
      steer({ x: start.x - (x - offsetX) / start.scale, z: start.z - (y - offsetY) / start.scale }),
    );
  });
  canvas.addEventListener("keydown", (event) => {
    const step = arrow(event);
    if (step) steer({ x: camera.x + (20 * step[0]) / camera.scale, z: camera.z + (20 * step[1]) / camera.scale });
    if (/^[-+=]$/.test(event.key)) zoom(event.key === "-" ? 0.8 : 1.25);
  });

  /**
   * @param {Moment} moment
   * @param {string | undefined} chosen
   */
  function draw(moment, chosen) {
    const { pen, width, height } = begin(canvas);
    if (isFitted) camera = fitted(moment, canvas);
    const { x, z, scale } = camera;
    /** @type {Sheet} */
    const sheet = {
      pen,
      scale,
      at: (point) => [width / 2 + (point[0] - x) * scale, height / 2 + (point[2] - z) * scale],
    };
    const [metres, [left, top]] = [roundStep(40 / scale), sheet.at([0, 0, 0])];
    const square = metres * scale;
    for (let line = left % square; line < width; line += square)
      rectangle(pen, "#1c1f25", [Math.round(line), 0, 1, height]);
    for (let line = top % square; line < height; line += square)
      rectangle(pen, "#1c1f25", [0, Math.round(line), width, 1]);
    drawRooms(sheet, moment.map);
    drawSounds(sheet, moment, chosen);
    rectangle(pen, COLOURS.dim, [10, height - 10, square, 2]);
    label(pen, COLOURS.dim, `${Number(metres.toPrecision(3))} m`, [10, height - 19]);
    canvas.setAttribute("aria-label", `Map: ${described(moment)}`);
  }

  const tools = [
    iconButton("−", "Zoom out", () => zoom(0.7)),
    iconButton("+", "Zoom in", () => zoom(1.4)),
    button("Fit", () => (isFitted = true)),
  ];
  return { element: panel("Map", tools, canvas), draw };
}
