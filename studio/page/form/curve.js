// A curve whose points are dragged, moved by keys, or typed.

import { arrow, drag } from "../lib/canvas.js";
import { h, setChildren, svg } from "../lib/dom.js";
import { amount, clamp } from "../lib/format.js";
import { button } from "../lib/widgets.js";
import { newGesture } from "../state/edits.js";
import { numberBox } from "./inputs.js";
import { stepped } from "./slider.js";
import { curveInput } from "./suggestions.js";
import { scaleOf, shareOf, unitOf, valueAt } from "./units.js";

/** @import { Field } from "./field.js" */
/** @import { Scale } from "./units.js" */
/** @typedef {[number, number]} Point */

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [320, 128, 56, 310, 8, 108];
/** @type {Map<string, number>} The point of each curve that was last in hand. */
const chosen = new Map();

/**
 * @param {Scale} scale
 * @param {number[]} values
 * @returns {Scale}
 */
function widened({ low, high, curve }, values) {
  const least = Math.min(low, ...values);
  return { low: least, high: Math.max(high, ...values), curve: least > 0 && curve === "octaves" ? curve : "linear" };
}

/**
 * @param {Field} field
 * @param {Point[]} points
 */
function axesOf(field, points) {
  const { name, span } = curveInput(field);
  // An effect's own rule for the key says what its curve may give.
  const rule =
    field.parent?.parent?.parent?.rule.properties[field.key] ?? (field.key === "rate_hz" ? { maximum: 1000 } : {});
  const units = [unitOf(name === "distance" ? name : ""), unitOf(field.unitKey, rule)];
  const across = widened(
    { low: span[0], high: span[1], curve: "linear" },
    points.map(([input]) => input),
  );
  const up = widened(
    scaleOf(units[1] ?? "", rule) ?? { low: 0, high: 1, curve: "linear" },
    points.map(([, output]) => output),
  );
  const place = (/** @type {Point} */ [input, output]) =>
    /** @type {Point} */ ([
      LEFT + shareOf(across, input) * (RIGHT - LEFT),
      BOTTOM - shareOf(up, output) * (BOTTOM - TOP),
    ]);
  const pointAt = (/** @type {number} */ x, /** @type {number} */ y) =>
    /** @type {Point} */ ([valueAt(across, (x - LEFT) / (RIGHT - LEFT)), valueAt(up, (BOTTOM - y) / (BOTTOM - TOP))]);
  const isInOctaves =
    field.parent?.value?.scale === "octaves" || Boolean(field.parent?.rule.names.includes("EffectCurve"));
  return { name, units, across, up, place, pointAt, isStraight: up.curve === "linear" || isInOctaves };
}

/** @param {ReturnType<typeof axesOf>} axes */
function grid({ name, units, across, up }) {
  const text = (/** @type {number} */ value, unit = "") => `${String(value).replace("-", "−")} ${unit}`;
  return [
    [0, 0.5, 1].map((share) => {
      const y = BOTTOM - shareOf(up, valueAt(up, share)) * (BOTTOM - TOP);
      const tick = svg("text", { x: LEFT - 6, y: y + 3, "text-anchor": "end" }, text(valueAt(up, share), units[1]));
      return [svg("line", { x1: LEFT, x2: RIGHT, y1: y, y2: y }), tick];
    }),
    svg("text", { x: LEFT, y: HEIGHT - 4 }, text(across.low, units[0])),
    svg("text", { x: (LEFT + RIGHT) / 2, y: HEIGHT - 4, "text-anchor": "middle" }, name),
    svg("text", { x: RIGHT, y: HEIGHT - 4, "text-anchor": "end" }, text(across.high, units[0])),
  ];
}

/**
 * @param {Point[]} points
 * @param {ReturnType<typeof axesOf>} axes
 */
function outline(points, { place, isStraight }) {
  const shares = isStraight ? [0] : Array.from({ length: 24 }, (_, step) => step / 24);
  const line = points.flatMap(([input, output], index) => {
    const [nextInput, nextOutput] = points[index + 1] ?? [input, output];
    return shares.map((share) => place([input + (nextInput - input) * share, output + (nextOutput - output) * share]));
  });
  return [[LEFT, line[0]?.[1] ?? BOTTOM], ...line, [RIGHT, line.at(-1)?.[1] ?? BOTTOM]].join(" ");
}

/** @param {Field} field */
export function curveEditor(field) {
  /** @type {Point[]} */
  let points = field.value ?? [];
  const axes = axesOf(field, points);
  const [line, details] = [svg("polyline", { points: outline(points, axes) }), h("div", { class: "point" })];

  /** @param {number} index */
  function choose(index) {
    chosen.set(field.id, index);
    const boxes = [0, 1].map((side) =>
      Object.assign(field.as(field.rule, points).inner(index).inner(side), { unit: axes.units[side] }),
    );
    const refusal = boxes.some(({ id }) => id === field.form.refusal?.id) && field.form.refusal?.message;
    const tools = [
      button("+", () => addAfter(index), field.attributes("add point")),
      button("−", () => remove(index), field.attributes("remove point")),
    ];
    setChildren(
      details,
      boxes.map((box) => numberBox(box).element),
      tools,
      refusal && h("p", { class: "refusal", role: "alert" }, refusal),
    );
    handles.forEach((handle, own) => handle.classList.toggle("chosen", own === index));
  }

  /**
   * Inputs must rise, so a point stays between its neighbours.
   * @param {number} index
   * @param {Point} wanted
   * @param {string} gesture
   */
  function move(index, [input, output], gesture) {
    const [before, after] = [points[index - 1]?.[0], points[index + 1]?.[0]];
    const least = before === undefined ? -Infinity : stepped(axes.across, before, 1);
    const most = after === undefined ? Infinity : stepped(axes.across, after, -1);
    const own = points[index]?.[0] ?? input;
    const point = /** @type {Point} */ ([input === own || least > most ? own : clamp(input, least, most), output]);
    points = points.with(index, point);
    line.setAttribute("points", outline(points, axes));
    handles[index]?.setAttribute("transform", `translate(${axes.place(point)})`);
    choose(index);
    field.set(points, { gesture });
  }

  /** @param {Point} point */
  const add = (point) =>
    field.set([...points.filter(([input]) => input !== point[0]), point].sort((a, b) => a[0] - b[0]));
  /** @param {number} index */
  const remove = (index) => field.set(points.toSpliced(index, 1));
  /** @param {number} index */
  function addAfter(index) {
    const own = axes.place(points[index] ?? [0, 0]);
    const neighbour = points[index + 1] ?? points[index - 1];
    const other = neighbour ? axes.place(neighbour) : [own[0] === RIGHT ? LEFT : RIGHT, own[1]];
    add(axes.pointAt((own[0] + (other[0] ?? 0)) / 2, (own[1] + (other[1] ?? 0)) / 2));
  }

  const keyGesture = newGesture();
  const handles = points.map((point, index) => {
    const said = `${amount(point[0], 2, axes.units[0] ?? "")}, ${amount(point[1], 2, axes.units[1] ?? "")}`;
    const attributes = {
      ...field.attributes(`point ${index + 1}`),
      role: "slider",
      "aria-valuetext": said,
      tabindex: 0,
    };
    const handle = svg("circle", {
      r: 5,
      transform: `translate(${axes.place(point)})`,
      onfocus: () => choose(index),
      ...attributes,
    });
    handle.addEventListener("pointerdown", (event) => {
      const [gesture, zoom] = [newGesture(), WIDTH / picture.clientWidth];
      drag(event, picture, (x, y) => move(index, axes.pointAt(x * zoom, y * zoom), gesture));
    });
    handle.addEventListener("keydown", (event) => {
      const [step, [input, output]] = [arrow(event), points[index] ?? point];
      if (step) move(index, [stepped(axes.across, input, step[0]), stepped(axes.up, output, -step[1])], keyGesture);
      if (event.key === "Enter") addAfter(index);
      if (event.key === "Delete" || event.key === "Backspace") remove(index);
    });
    return handle;
  });
  const picture = svg("svg", { class: "curve", viewBox: `0 0 ${WIDTH} ${HEIGHT}` }, grid(axes), line, handles);
  picture.addEventListener("dblclick", ({ clientX, clientY, target }) => {
    const { left, top, width } = picture.getBoundingClientRect();
    if (!(target instanceof SVGCircleElement))
      add(axes.pointAt(((clientX - left) * WIDTH) / width, ((clientY - top) * WIDTH) / width));
  });
  if (points.length) choose(Math.min(chosen.get(field.id) ?? 0, points.length - 1));
  return [picture, details];
}
