// Keys that work anywhere. A control takes a plain key by naming it in `aria-keyshortcuts`.

import { h, isShown } from "../lib/dom.js";
import { dialog, table } from "../lib/widgets.js";
import { run } from "../state/edits.js";

const KEYS = [
  ["1 to 4", "Events, Mix, Profile, Session"],
  ["Space", "Play the event; pause the timeline; play the simulation"],
  ["S", "Stop what the studio plays"],
  ["/", "Search"],
  ["N", "New event, sound or bus"],
  ["Ctrl+Z, Ctrl+Shift+Z", "Undo, redo"],
  ["Ctrl+S", "Save"],
  ["Arrows", "Move in a list; move a fader, a point, the emitter or the map. Shift goes further."],
  ["Enter, Delete", "On a curve's point: add one after it, remove it"],
  ["+, −", "Zoom the map or the timeline"],
];

export function showShortcuts() {
  dialog(
    "Keys",
    h(
      "div",
      { class: "prose" },
      table(
        ["Key", "Does"],
        KEYS.map(([key, does]) => [h("kbd", {}, key), does]),
      ),
    ),
  );
}

/** @param {KeyboardEvent} event */
function press(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  const [key, isTyping] = [event.key.toLowerCase(), target.matches("input[type=text], input[type=search], select")];
  if (event.defaultPrevented || event.altKey || document.querySelector("dialog")) return;
  if (event.ctrlKey || event.metaKey) {
    const isMidEntry =
      target instanceof HTMLInputElement && target.type === "text" && target.value !== target.defaultValue;
    if (key === "s") {
      // What is being typed is saved too.
      if (isMidEntry) target.dispatchEvent(new Event("blur"));
      run("save");
    } else if ((key === "z" || key === "y") && !isMidEntry) run(key === "y" || event.shiftKey ? "redo" : "undo");
    else return;
  } else if (isTyping || (key === " " && target.matches("button, input[type=checkbox]"))) return;
  else if (key === "?") showShortcuts();
  else {
    const takers = document.querySelectorAll(`[aria-keyshortcuts="${key === " " ? "Space" : CSS.escape(key)}" i]`);
    const taker = /** @type {HTMLElement | undefined} */ ([...takers].find(isShown));
    if (!taker) return;
    if (taker instanceof HTMLInputElement) taker.focus();
    else taker.click();
  }
  event.preventDefault();
}

export function listenForShortcuts() {
  addEventListener("keydown", press);
}
