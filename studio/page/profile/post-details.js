// Why a post was silent, and each gain between its clip and the output.

import { h } from "../lib/dom.js";
import { SILENCE_DB, amount, clamp, clock, decibels, words } from "../lib/format.js";
import { hint, table } from "../lib/widgets.js";
import { explainReason } from "./reasons.js";

/** @import { Post } from "../state/types.js" */

/**
 * Each bar starts at the level that the gains before it have reached.
 * @param {NonNullable<Post["gains"]>} gains
 */
function cascade({ list, total_db }) {
  const levels = list.reduce((sums, { volume_db }) => [...sums, (sums.at(-1) ?? 0) + (volume_db ?? SILENCE_DB)], [0]);
  const [low, high] = [clamp(Math.min(...levels), -60, -12), Math.max(...levels)];
  const share = (/** @type {number} */ level) => (100 * (clamp(level, low, high) - low)) / (high - low);
  /** @type {(from: number, to: number, tone: string) => HTMLElement} */
  const bar = (from, to, tone) => {
    const style = {
      marginLeft: `${Math.min(share(from), share(to))}%`,
      width: `${Math.abs(share(to) - share(from))}%`,
    };
    return h("div", { class: `bar ${tone}`, style });
  };
  const rows = list.map(({ name, volume_db }, index) => {
    const [from = 0, to = 0] = levels.slice(index);
    return [name, decibels(volume_db), bar(from, to, to > from ? "up" : "down")];
  });
  return table(
    ["Gain", "Level", ""],
    [...rows, [h("b", {}, "total"), h("b", {}, decibels(total_db)), bar(0, total_db, "total")]],
  );
}

/** @param {Post | undefined} post */
export function postDetails(post) {
  if (!post) return hint("Choose a post to see why it was silent, or what made it as loud as it is.");
  const { event, origin, start, end, heard, reason, clips, gains } = post;
  const state = !heard ? "Never heard" : end === null ? "Silent now" : "Ended early";
  const facts = [origin, `at ${clock(start, 3)}`, end === null ? "playing" : `lasted ${amount(end - start, 2, "s")}`];
  return [
    h("h3", { class: "name" }, event),
    hint(facts.filter(Boolean).join(" · ")),
    reason &&
      h(
        "p",
        { class: `verdict ${heard ? "" : "silent"}` },
        h("b", {}, `${state}: ${words(reason)}. `),
        explainReason(reason),
      ),
    clips.length > 0 && hint(`Clips: ${clips.join(", ")}`),
    gains && h("div", { class: "gains" }, cascade(gains)),
    gains &&
      hint(end === null ? "As last measured. Effects are not counted." : "At its loudest. Effects are not counted."),
    heard && !gains && end !== null && hint("It was over before its gains were read."),
  ];
}
