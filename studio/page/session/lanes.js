// Who heard what and when: a lane for each peer, with a row in it for each event.

import { COLOURS, begin, label, rectangle, shortened } from "../lib/canvas.js";
import { clock, roundStep } from "../lib/format.js";

/** @import { Report } from "../state/types.js" */

export const GUTTER = 150;
const [RULER, ROW, MOST_ROWS] = [20, 13, 10];
/** @type {Record<string, string>} */
const ORIGINS = { local: COLOURS.accent, network: COLOURS.violet, snapshot: COLOURS.amber };

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Report} report
 * @param {{ peer: string, seconds: number }} listening
 */
export function drawLanes(canvas, { seconds, peers, posts }, listening) {
  const events = [...new Set(posts.map(({ event }) => event))];
  const rows = events.length > MOST_ROWS ? [...events.slice(0, MOST_ROWS - 1), "others"] : events;
  const hasMusic = Object.values(peers).some(({ music }) => music);
  const laneHeight = Math.max(2, rows.length + Number(hasMusic)) * ROW + 10;
  canvas.style.height = `${RULER + laneHeight * Object.keys(peers).length}px`;
  const { pen, width, height } = begin(canvas);
  if (width <= GUTTER) return;
  const x = (/** @type {number} */ time) => GUTTER + (time / seconds) * (width - GUTTER);
  const step = roundStep((seconds * 80) / (width - GUTTER) || 1);
  for (let time = 0; time < seconds; time += step) {
    rectangle(pen, COLOURS.grid, [Math.round(x(time)), RULER - 4, 1, height]);
    label(pen, COLOURS.dim, clock(time, step < 1 ? 1 : 0), [x(time), 9], "center");
  }

  Object.entries(peers).forEach(([name, { connected, music = [] }], lane) => {
    const top = RULER + lane * laneHeight;
    const y = (/** @type {number} */ row) => top + 5 + row * ROW;
    /** @type {(colour: string, span: [number, number], top: number, height: number) => void} */
    const fill = (colour, [from, until], boxTop, boxHeight) =>
      rectangle(pen, colour, [x(from), boxTop, Math.max(2, x(until) - x(from)), boxHeight]);
    rectangle(pen, COLOURS.line, [0, top, width, 1]);
    connected.forEach((span) => fill("#ffffff09", span, top + 1, laneHeight - 1));
    label(pen, name === listening.peer ? COLOURS.accent : COLOURS.text, shortened(name, 10), [10, top + 12]);
    rows.forEach((event, row) =>
      label(pen, COLOURS.dim, shortened(event, 12), [GUTTER - 6, y(row) + ROW / 2], "right"),
    );
    for (const {
      at,
      event,
      peers: { [name]: hearing },
    } of posts) {
      const [row, colour] = [
        y(Math.min(events.indexOf(event), rows.length - 1)),
        ORIGINS[hearing?.origin ?? ""] ?? COLOURS.accent,
      ];
      for (const span of hearing?.spans ?? []) {
        fill(`${colour}48`, span, row + 2, ROW - 3);
        fill(colour, [span[0], span[0]], row + 1, ROW - 1);
      }
      if (hearing?.why_not && hearing.why_not !== "not_addressed")
        label(pen, COLOURS.red, "×", [x(at), row + ROW / 2], "center");
    }
    for (const { segment, from, until } of music.filter((pass) => pass.segment)) {
      rectangle(pen, "#2b4a3a", [x(from) + 1, y(rows.length), x(until) - x(from) - 1, ROW]);
      if (pen.measureText(segment).width < x(until) - x(from) - 6)
        label(pen, COLOURS.text, segment, [x(from) + 4, y(rows.length) + ROW / 2]);
    }
  });
  rectangle(pen, "#fff", [x(listening.seconds), RULER - 4, 1, height]);
}
