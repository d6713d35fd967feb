// Posts by event, over the voices and the load.

import { COLOURS, begin, label, polyline, rectangle, shortened } from "../lib/canvas.js";
import { h } from "../lib/dom.js";
import { amount, clock, counted, roundStep } from "../lib/format.js";
import { live } from "../state/live.js";

/** @import { Point, Post } from "../state/types.js" */
/** @typedef {{ from: number, until: number }} Span */

const [GUTTER, RULER, GRAPH, LANE] = [136, 20, 48, 17];

/** @param {Post} post */
export function colourOf({ heard, origin }) {
  return !heard ? COLOURS.red : origin === "network" || origin === "snapshot" ? COLOURS.violet : COLOURS.accent;
}

/** @param {(post: Post) => void} choose */
export function timeline(choose) {
  const element = h("canvas", { class: "timeline", tabindex: 0, role: "img", "aria-label": "Timeline" });
  /** @type {{ post: Post, left: number, right: number, top: number }[]} */
  let marks = [];
  element.addEventListener("click", ({ offsetX, offsetY }) => {
    const hit = marks.findLast(
      ({ left, right, top }) => offsetX >= left - 3 && offsetX <= right + 3 && offsetY >= top && offsetY < top + LANE,
    );
    if (hit) choose(hit.post);
  });

  /**
   * @param {Span} span
   * @param {Post[]} posts
   * @param {string | undefined} chosen
   */
  function draw({ from, until }, posts, chosen) {
    const { pen, width, height } = begin(element);
    if (width <= GUTTER) return;
    const x = (/** @type {number} */ time) =>
      GUTTER + (Math.max(0, time - from) / (until - from)) * (width - GUTTER - 8);
    const step = roundStep(((until - from) * 100) / (width - GUTTER));
    for (let tick = Math.ceil(Math.max(0, from) / step); tick * step <= until; tick++) {
      rectangle(pen, COLOURS.grid, [Math.round(x(tick * step)), RULER - 4, 1, height]);
      label(pen, COLOURS.dim, clock(tick * step, step < 1 ? 1 : 0), [x(tick * step), 9], "center");
    }

    const room = Math.max(1, Math.floor((height - RULER - 2 * GRAPH) / LANE));
    const events = [...new Set(posts.map(({ event }) => event))].sort();
    const lanes =
      events.length > room ? [...events.slice(0, room - 1), `${events.length - room + 1} more events`] : events;
    const laneOf = new Map(events.map((event, index) => [event, Math.min(index, room - 1)]));
    lanes.forEach((name, lane) => label(pen, COLOURS.text, shortened(name, 20), [10, RULER + (lane + 0.5) * LANE]));
    marks = posts.map((post) => {
      const [left, top] = [x(post.start), RULER + (laneOf.get(post.event) ?? 0) * LANE];
      return { post, left, right: Math.max(left + 2, x(Math.min(until, post.end ?? until))), top };
    });
    marks.forEach(({ post, left, right, top }) =>
      rectangle(pen, `${colourOf(post)}38`, [left, top + 3, right - left, LANE - 5]),
    );
    for (const { post, left, right, top } of marks) {
      if (post.start >= from) rectangle(pen, colourOf(post), [left, top + 2, 2, LANE - 3]);
      pen.strokeStyle = "#fff";
      if (post.play === chosen) pen.strokeRect(left - 0.5, top + 1.5, right - left + 1, LANE - 2);
    }

    const points = live.points.filter(([time]) => time >= from && time <= until);
    /** @type {(top: number, colour: string, read: (point: Point) => number, text: (value: number) => string) => void} */
    const graph = (top, colour, read, text) => {
      const [values, bottom] = [points.map(read), top + GRAPH - 2];
      const highest = Math.max(0, ...values);
      const most = roundStep(Math.max(1, highest));
      const line = points.map(
        (point) => /** @type {[number, number]} */ ([x(point[0]), bottom - (read(point) / most) * (GRAPH - 10)]),
      );
      rectangle(pen, COLOURS.line, [0, top, width, 1]);
      polyline(pen, colour, line);
      pen.lineTo(line.at(-1)?.[0] ?? 0, bottom);
      pen.lineTo(line[0]?.[0] ?? 0, bottom);
      pen.fillStyle = `${colour}22`;
      pen.fill();
      label(pen, colour, text(values.at(-1) ?? 0), [10, top + 16]);
      label(pen, COLOURS.dim, `peak ${text(highest)}`, [10, top + 32]);
    };
    graph(
      height - 2 * GRAPH,
      COLOURS.green,
      (point) => point[1],
      (voices) => counted(voices, "voice"),
    );
    graph(
      height - GRAPH,
      COLOURS.amber,
      (point) => 100 * point[3],
      (load) => `${amount(load, 1, "%")} load`,
    );
    const xruns = points.filter((point, index) => point[4] > (points[index - 1] ?? point)[4]);
    xruns.forEach(([time]) => rectangle(pen, COLOURS.red, [x(time), height - GRAPH, 2, GRAPH]));
  }
  return { element, draw };
}
