// What the user must know before going on.

import { h } from "../lib/dom.js";
import { view } from "../lib/redraw.js";
import { button, dialog, hint } from "../lib/widgets.js";
import { run } from "../state/edits.js";
import { complain, live, liveChanged } from "../state/live.js";
import { showProblems } from "./status-bar.js";

/** @import { Children } from "../lib/dom.js" */

/**
 * @param {string} tone
 * @param {string} text
 * @param {Children} actions
 */
function banner(tone, text, ...actions) {
  return h("div", { class: `banner ${tone}`, role: "alert" }, h("span", {}, text), actions);
}

/** @param {string} file */
function conflict(file) {
  const discard = () => {
    const confirm = button("Discard", () => run("discard", { file }).then(() => question.close()), { class: "danger" });
    const question = dialog(
      "Discard your changes?",
      hint(`Your unsaved changes to ${file} will be gone for good.`),
      h("footer", {}, confirm),
    );
  };
  return banner(
    "warning",
    `${file} was changed elsewhere, and has unsaved changes here. It will not be overwritten.`,
    button("Merge my changes into it", () => run("merge", { file })),
    button("Discard mine…", discard),
  );
}

function state() {
  const { isConnected, trouble, complaint, summary } = live;
  const { conflicts, fault, unsaved, unheard } = summary;
  const silence = live.engine?.output?.playing === false ? live.engine.output.problem : null;
  return { isConnected, trouble, complaint, conflicts, fault, silence, unheard: unsaved.length ? unheard : null };
}

export function banners() {
  const element = h("div", { class: "banners" });
  const show = view(element, (/** @type {ReturnType<typeof state>} */ now) => [
    !now.isConnected &&
      banner("error", "Not connected to the studio. Trying again. If it has ended, start it and open its new address."),
    now.isConnected && now.trouble && banner("error", `Not connected: ${now.trouble}. Trying again.`),
    now.complaint &&
      banner(
        "error",
        now.complaint,
        button("Dismiss", () => complain("")),
      ),
    now.conflicts.map(conflict),
    now.fault &&
      banner(
        "error",
        `The bank cannot be loaded, so the last good one plays on: ${now.fault}`,
        button("Show problems", showProblems),
      ),
    now.unheard && banner("warning", `Your changes are not heard: ${now.unheard}. They can still be saved.`),
    now.silence && banner("warning", `There is no sound output: ${now.silence}`),
  ]);
  liveChanged.listen(() => show(state()));
  return element;
}
