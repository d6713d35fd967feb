// The first screen of a bank that has no event.

import { h } from "../lib/dom.js";
import { button } from "../lib/widgets.js";
import { bank } from "../state/bank.js";
import { live } from "../state/live.js";

/** @param {() => void} create */
export function welcome(create) {
  if (!bank.files.length || live.summary.fault) {
    const why =
      "Its files cannot be loaded from here, so there is nothing to edit. Mix, Profile and Session still work.";
    return h("div", { class: "welcome" }, h("h2", {}, "The bank is not open"), h("p", {}, why));
  }
  const steps = [
    [
      "Put sound files in ",
      h("code", {}, bank.folder),
      " or a folder under it: WAV, AIFF, FLAC, Ogg, Opus, MP3 or M4A.",
    ],
    ["Make an event of them. An event is what the game posts; several files make a shuffle."],
    ["Press ", h("kbd", {}, "Space"), " to hear it, and change it while it plays."],
    ["Press ", h("kbd", {}, "Ctrl+S"), " to write it to ", h("code", {}, bank.root), "."],
  ];
  return h(
    "div",
    { class: "welcome" },
    h("h2", {}, "This bank has no events yet"),
    h(
      "ol",
      {},
      steps.map((step) => h("li", {}, step)),
    ),
    button("Make the first event…", create, { class: "primary", "data-key": "create" }),
  );
}
