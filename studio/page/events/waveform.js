// A clip's picture, with its loop, markers and bars. It is fetched when it comes into view.

import { COLOURS, begin, label, rectangle } from "../lib/canvas.js";
import { h } from "../lib/dom.js";
import { amount, counted } from "../lib/format.js";
import { ask, explain } from "../state/api.js";
import { bank, find, names } from "../state/bank.js";

/** @import { Json } from "../lib/json.js" */
/** @import { Waveform } from "../state/types.js" */

const MOST_KEPT = 1000;
/** @type {Map<string, Promise<Waveform>>} */
const fetched = new Map();
/** @type {WeakMap<Element, () => void>} */
const painters = new WeakMap();
const inView = new IntersectionObserver((changes) => {
  for (const { target } of changes.filter(({ isIntersecting }) => isIntersecting)) resized.observe(target);
});
const resized = new ResizeObserver((changes) => changes.forEach(({ target }) => painters.get(target)?.()));

/** Before a tree is built again. */
export function forgetPictures() {
  inView.disconnect();
  resized.disconnect();
}

/**
 * @param {string} sound
 * @returns {Promise<Waveform>}
 */
function load(sound) {
  const said = names("clips")
    .filter((name) => name.endsWith(sound.split("/").at(-1) ?? ""))
    .map((name) => find("clips", name)?.value);
  const key = JSON.stringify([sound, bank.sounds[sound], said]);
  if (fetched.size > MOST_KEPT) fetched.clear();
  const answer = fetched.get(key) ?? ask("waveform", { sound });
  fetched.set(key, answer);
  answer.catch(() => fetched.delete(key));
  return answer;
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Waveform} waveform
 * @param {Json} segment
 */
function paint(canvas, { seconds, peaks, loop, markers }, segment) {
  const { pen, width, height } = begin(canvas);
  const x = (/** @type {number} */ time) => Math.min(width - 1, Math.round((time / seconds) * width));
  if (loop) rectangle(pen, `${COLOURS.green}22`, [x(loop[0]), 0, x(loop[1]) - x(loop[0]), height]);
  // Quiet clips are drawn up to four times as tall.
  const zoom = height / 2 / Math.max(0.25, ...peaks.flat().map(Math.abs));
  for (let column = 0; column < width; column++) {
    const first = Math.floor((column / width) * peaks.length);
    const span = peaks.slice(first, Math.max(first + 1, Math.floor(((column + 1) / width) * peaks.length))).flat();
    const [low, high] = [Math.min(...span), Math.max(...span)];
    rectangle(pen, "#4b8ea3", [column, height / 2 - high * zoom, 1, Math.max(1, (high - low) * zoom)]);
  }
  /** @type {(time: number, colour: string, text: string, y: number) => void} */
  const mark = (time, colour, text, y) => {
    const [left, room] = [x(time), pen.measureText(text).width + 6];
    rectangle(pen, colour, [left, 0, 1, height]);
    const start = left + room > width ? left - room : left + 1;
    if (text) rectangle(pen, "#111317c0", [start, y - 6, room, 12]);
    label(pen, colour, text, [start + 3, y]);
  };
  if (segment) {
    const { tempo, bars, beats_per_bar = 4, entry_beats = 0 } = segment;
    const at = (/** @type {number} */ bar) => ((entry_beats + bar * beats_per_bar) * 60) / tempo;
    const every = Math.ceil((44 * seconds) / width / (at(1) - at(0)));
    for (let bar = 0; bar < bars && at(bar) < seconds; bar += every) mark(at(bar), COLOURS.dim, `bar ${bar + 1}`, 6);
    if (at(bars) <= seconds * 1.001) mark(at(bars), COLOURS.violet, "exit", 6);
  }
  loop?.forEach((time, side) => mark(time, COLOURS.green, side ? "" : "loop", height - 6));
  markers.slice(0, 200).forEach(([name, time]) => mark(time, COLOURS.amber, name, height / 2));
}

/**
 * @param {string} sound
 * @param {Json} segment The table that gives its tempo and bars, if any.
 */
export function waveform(sound, segment) {
  const [canvas, length, playhead] = [
    h("canvas", { role: "img" }),
    h("span", { class: "length" }),
    h("i", { hidden: true }),
  ];
  let duration = 0;
  painters.set(canvas, async () => {
    try {
      const found = await load(sound);
      const { seconds, rate_hz, channels, streamed, loop, markers } = found;
      const facts = [
        amount((duration = seconds), 2, "s"),
        amount(rate_hz / 1000, 1, "kHz"),
        counted(channels, "channel"),
      ];
      if (streamed) facts.push("streamed");
      if (loop) facts.push(`loop from ${amount(loop[0], 3, "s")} to ${amount(loop[1], 3, "s")}`);
      if (segment) facts.push(`${counted(segment.bars, "bar")} at ${segment.tempo} BPM`);
      facts.push(...markers.slice(0, 20).map(([name, time]) => `marker ${name} at ${amount(time, 3, "s")}`));
      length.textContent = facts[0] ?? "";
      canvas.title = `${sound}: ${facts.join(", ")}`;
      paint(canvas, found, segment);
    } catch (error) {
      length.textContent = explain(error);
    }
  });
  inView.observe(canvas);
  /** @param {number | undefined} seconds */
  function showPlayhead(seconds) {
    playhead.hidden = seconds === undefined || !duration;
    if (!playhead.hidden) playhead.style.left = `${Math.min(100, (100 * (seconds ?? 0)) / duration)}%`;
  }
  return { element: [h("div", { class: "waveform" }, canvas, playhead), length], showPlayhead };
}
