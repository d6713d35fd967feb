// The settings of whatever is chosen in the tree.

import { Form } from "../form/form.js";
import { helpLine } from "../form/help.js";
import { h, setChildren, setText } from "../lib/dom.js";
import { getIn, withValue } from "../lib/json.js";
import { redraw } from "../lib/redraw.js";
import { button, hint, select } from "../lib/widgets.js";
import { bank, find, newEntry } from "../state/bank.js";
import { editEntry } from "../state/edits.js";
import { relative, soundsAt } from "../state/paths.js";
import { KINDS, converted } from "./containers.js";
import { showDuplicator, showFileAdder } from "./creator.js";
import { CONTAINERS, containerOf } from "./nodes.js";

/** @import { Entry } from "../state/bank.js" */
/** @import { Place, TreeNode } from "./nodes.js" */

const SETTINGS = ["volume_db", "pitch_cents", "vary_db", "vary_cents", "low_pass_hz", "loop"];
/** @type {Record<string, string[]>} */
const PINNED = {
  events: ["bus", ...SETTINGS, "range", "priority"],
  sounds: SETTINGS,
  parameters: ["range", "default", "rise", "fall"],
  switches: ["default"],
  states: ["default", "transition"],
};

/**
 * What `clips` says of a file, in whichever bank file that is.
 * @param {string} sound
 * @param {string} file Where to say it otherwise.
 * @returns {Entry}
 */
function clipEntry(sound, file) {
  for (const { name: own, says } of bank.files) {
    const name = Object.keys(says.clips ?? {}).find((written) => soundsAt(own, written)[0] === sound);
    if (name !== undefined) return { kind: "clips", name, files: [own], value: says.clips[name] };
  }
  return newEntry("clips", relative(file, sound), file);
}

/**
 * Takes a child out, with its weight.
 * @param {Place} place
 */
function removeChild({ entry, path }) {
  const [index, parent] = [path.at(-1), getIn(entry.value, path.slice(0, -2))];
  if (typeof index !== "number" || !parent?.weights) return editEntry(entry, path, null);
  return editEntry(
    entry,
    path.slice(0, -2),
    withValue(withValue(parent, path.slice(-2), null), ["weights", index], null),
  );
}

/** @param {(kind: string, name: string) => void} created */
export function inspector(created) {
  const [title, tools, body] = [h("h2"), h("div", { class: "line node-tools" }), h("div", { class: "scroll" })];
  const refusal = h("p", { class: "refusal", role: "alert" });
  /** @type {Form[]} */
  let forms = [];
  let shown = "";

  /** @param {() => Promise<string | null>} work */
  const attempt = (work) =>
    Promise.resolve()
      .then(work)
      .catch((error) => error.message)
      .then((cause) => setText(refusal, cause ?? ""));

  /** @param {TreeNode} node */
  function toolsFor({ place, settings, value, sound }) {
    const [kind, written] = [containerOf(value), getIn(place.entry.value, place.path)];
    const isAction = place.path.at(-2) === "actions";
    const convert = (/** @type {string} */ wanted) =>
      settings && attempt(() => editEntry(settings.entry, settings.path, converted(value, wanted)));
    const wrap = () =>
      attempt(() =>
        editEntry(place.entry, place.path, {
          [written.includes("*") ? "shuffle" : "play"]: written.includes("*") ? [written] : written,
        }),
      );
    return [
      settings &&
        kind &&
        KINDS.includes(kind) &&
        !isAction &&
        select("Container", KINDS, kind, convert, { "data-key": "container" }),
      settings &&
        kind &&
        !isAction &&
        button("Add files…", () => showFileAdder(settings, value), { "data-key": "add" }),
      sound && !settings && button("Give it settings", wrap, { "data-key": "wrap" }),
      !place.path.length && button("Duplicate…", () => showDuplicator(place.entry, created), { "data-key": "copy" }),
      button(place.path.length ? "Remove" : "Delete", () => attempt(() => removeChild(place)), {
        "data-key": "remove",
        class: "last",
      }),
    ];
  }

  /** @param {TreeNode} node */
  function formsFor({ settings, place, sound, value }) {
    const made = [];
    if (settings) {
      const { entry, path } = settings;
      const pinned = path.length ? SETTINGS : PINNED[entry.kind];
      const own = containerOf(value);
      const hidden = own ? CONTAINERS.filter((key) => key !== own) : [];
      made.push(new Form(() => find(entry.kind, entry.name) ?? entry, path, { pinned, hidden }));
    }
    if (sound)
      made.push(
        new Form(() => clipEntry(sound, place.entry.files[0] ?? ""), [], {
          pinned: ["loop_points", "markers", "stream"],
        }),
      );
    return made;
  }

  return {
    element: h(
      "section",
      { class: "panel inspector", "aria-label": "Inspector" },
      h("header", {}, title),
      tools,
      refusal,
      body,
      helpLine(body),
    ),

    /** @param {TreeNode | undefined} node */
    show(node) {
      const isEditable = Boolean(node?.place.entry.files.length);
      setText(title, node ? node.name || node.kind : "Inspector");
      redraw(tools, () => node && isEditable && toolsFor(node));
      const { entry, path } = node?.settings ?? {};
      const now = JSON.stringify([entry?.kind, entry?.name, path, node?.sound, isEditable]);
      if (now === shown) return forms.forEach((form) => form.draw());
      [shown, forms] = [now, node && isEditable ? formsFor(node) : []];
      setText(refusal, "");
      const parts = forms.map((form) => [
        form.entry.kind === "clips" && h("h3", {}, "The file, wherever it is played"),
        form.element,
      ]);
      setChildren(body, parts, node && !isEditable && hint("A pack has no text to change."));
    },
  };
}
