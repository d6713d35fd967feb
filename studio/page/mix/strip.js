// One bus: its effects and sends, its fader and meter, and whatever else moves its level.

import { slider } from "../form/slider.js";
import { shareOf } from "../form/units.js";
import { h } from "../lib/dom.js";
import { SILENCE_DB, amount, decibels, parseNumber, words } from "../lib/format.js";
import { getIn } from "../lib/json.js";
import { onEntered, view } from "../lib/redraw.js";
import { button } from "../lib/widgets.js";
import { find } from "../state/bank.js";
import { editEntry } from "../state/edits.js";
import { control, live } from "../state/live.js";
import { LEVELS, meter } from "./meter.js";
import { heldPeak } from "./peak.js";

/** @import { Json } from "../lib/json.js" */
/** @import { Bus } from "../state/types.js" */

const TICKS = [12, 6, 0, -6, -12, -24, -36, -48, -60];

/** @param {number} level */
const unbroken = (level) => decibels(level).replace(" ", "\u00a0");

/** @param {Json} table */
function inserts({ effects = [], sends_db = {}, ducked_by = [] }) {
  const slot = (/** @type {string} */ tone, /** @type {string} */ text) =>
    h("li", { class: tone, title: `${tone}: ${text}` }, text);
  return h(
    "ul",
    { class: "inserts" },
    effects.map((/** @type {Json} */ { type, name }) => slot("effect", name ?? type)),
    Object.entries(sends_db).map(([to, level]) => slot("send", `→\u00a0${to} ${unbroken(level)}`)),
    ducked_by.map((/** @type {Json} */ { bus, volume_db }) => slot("duck", `↓\u00a0${bus} ${unbroken(volume_db)}`)),
  );
}

/**
 * What holds it away from its fader now.
 * @param {Bus} bus
 * @param {number} fader
 */
function offsets({ gains_db, gain_reduction_db }, fader) {
  const level = (/** @type {string} */ name) => gains_db[name] ?? SILENCE_DB;
  /** @type {[string, number][]} */
  const all = [
    ["game", Math.max(level("volume"), SILENCE_DB) - Math.max(fader, SILENCE_DB)],
    ["GR", -gain_reduction_db],
  ];
  all.push(
    ...["player_volume", "curves", "states", "ducking"].map(
      (name) => /** @type {[string, number]} */ ([words(name), level(name)]),
    ),
  );
  return all.filter(([, own]) => Math.abs(own) >= 0.1).map(([name, own]) => `${name} ${decibels(own)}`);
}

/**
 * @param {Bus} bus
 * @param {object} place
 * @param {number} place.depth
 * @param {boolean} place.isChosen
 * @param {() => void} place.choose
 * @param {string | undefined} place.refusal Of its fader's last move.
 * @param {(cause: string | null) => void} place.settle Is told how each move ends.
 */
export function strip({ name, parent }, { depth, isChosen, choose, refusal, settle }) {
  const entry = find("buses", name);
  const named = (/** @type {string} */ what) => ({ "aria-label": `${name} ${what}`, "data-key": `${name} ${what}` });
  let volume = entry?.value.volume_db ?? 0;
  const box = h("input", { type: "text", inputmode: "decimal", value: volume, ...named("volume") });
  /** @type {(level: number, gesture?: string) => Promise<void>} */
  const set = async (level, gesture) => {
    box.value = box.defaultValue = String((volume = level));
    settle(entry ? await editEntry(entry, ["volume_db"], level, gesture) : "the game's bank is not open");
  };
  onEntered(box, (typed) =>
    Number.isNaN(parseNumber(typed)) ? settle(`“${typed}” is not a number`) : set(parseNumber(typed)),
  );
  const fader = slider(LEVELS, volume, set, {
    attributes: { class: "fader", ondblclick: () => set(0), ...named("fader") },
  });
  const [mute, solo] = /** @type {const} */ (["mute", "solo"]).map((what) => {
    const flip = () => control(what, { name, on: toggle.getAttribute("aria-pressed") !== "true" });
    const toggle = button(what === "mute" ? "M" : "S", flip, { class: what, title: what, ...named(what) });
    return toggle;
  });
  const ticks = TICKS.map((level) =>
    h("span", { style: { bottom: `${100 * shareOf(LEVELS, level)}%` } }, level ? amount(level, 0, "") : "0 dB"),
  );
  const [levels, peak, moved] = [meter("up"), heldPeak(name, `${name} peak`), h("ul", { class: "offsets" })];
  const showOffsets = view(moved, (/** @type {string[]} */ texts) => texts.map((text) => h("li", {}, text)));
  const title = button(name, choose, { class: "title", title: name, "aria-pressed": isChosen, ...named("settings") });

  const element = h(
    "div",
    { class: `strip ${isChosen ? "chosen" : ""}`, role: "group", "aria-label": name },
    h(
      "div",
      { class: "branch", style: { paddingTop: `${Math.min(depth, 4) * 9}px` } },
      title,
      h("small", {}, `→ ${parent ?? "output"}`),
    ),
    inserts(entry?.value ?? {}),
    peak.element,
    h("div", { class: "travel" }, h("div", { class: "ticks", "aria-hidden": true }, ticks), fader, levels.element),
    h("label", { class: "number" }, box, h("span", {}, "dB")),
    h("div", { class: "line" }, mute, solo),
    refusal ? h("p", { class: "refusal", role: "alert" }, refusal) : moved,
  );

  /** @param {Bus} bus */
  function show(bus) {
    levels.show(bus);
    peak.show();
    mute?.setAttribute("aria-pressed", String((bus.gains_db.mute ?? SILENCE_DB) < -6));
    solo?.setAttribute("aria-pressed", String(getIn(live.controls.solos, [name]) === true));
    showOffsets(offsets(bus, volume));
  }
  return { element, show };
}
