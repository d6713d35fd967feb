// The dialogs that make something new, or add files to a container.

import { h, setChildren, setText } from "../lib/dom.js";
import { isTable, withValue } from "../lib/json.js";
import { button, dialog, select } from "../lib/widgets.js";
import { bank, find, names, newEntry } from "../state/bank.js";
import { edit, editEntry } from "../state/edits.js";
import { baseName, relative } from "../state/paths.js";
import { KINDS, container, extended, inputsFor } from "./containers.js";
import { filePicker } from "./file-picker.js";

/** @import { Children } from "../lib/dom.js" */
/** @import { Json } from "../lib/json.js" */
/** @import { Entry } from "../state/bank.js" */
/** @import { Place } from "./nodes.js" */

const NOUNS = {
  events: "event",
  sounds: "sound",
  parameters: "parameter",
  switches: "switch",
  states: "state group",
  buses: "bus",
};
const EACH = "an event for each file";

/** @param {string} file */
const stem = (file) => baseName(file).replace(/\.[^.]*$/, "");

/**
 * It closes once `submit` has neither thrown nor given a refusal.
 * @param {string} title
 * @param {string} action
 * @param {() => Promise<string | null>} submit
 * @param {Children} content
 */
function formDialog(title, action, submit, ...content) {
  const refusal = h("p", { class: "refusal", role: "alert" });
  const finish = async () => {
    const cause = await submit().catch((error) => error.message);
    if (cause) setText(refusal, cause);
    else shown.close();
  };
  const shown = dialog(title, content, h("footer", {}, refusal, button(action, finish, { class: "primary" })));
  shown.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.target instanceof HTMLButtonElement) return;
    event.preventDefault();
    finish();
  });
  shown.querySelector("input")?.focus();
}

/**
 * @param {string} text
 * @param {Children} controls
 */
const labelled = (text, ...controls) => h("label", { class: "stacked" }, h("span", {}, text), controls);

/**
 * @param {string} kind
 * @param {(kind: string, name: string) => void} created
 */
export function showCreator(kind, created) {
  const [noun, hasFiles] = [NOUNS[/** @type {keyof NOUNS} */ (kind)], kind === "events" || kind === "sounds"];
  const name = h("input", { type: "text", spellcheck: "false" });
  const values = h("input", { type: "text", placeholder: "gravel, wood, snow" });
  const files = select(
    "Bank file",
    bank.files.filter(({ editable }) => editable).map((file) => file.name),
    bank.root,
    () => {},
  );
  const bus = select(kind === "buses" ? "Parent" : "Bus", names("buses"), "master", () => {});
  const inputs = h("span");
  const kinds = select(
    "Container",
    ["shuffle", ...KINDS.filter((own) => own !== "shuffle"), ...(kind === "events" ? ["music", EACH] : [])],
    "",
    (wanted) => {
      const choices = inputsFor(wanted);
      setChildren(
        inputs,
        choices &&
          labelled(
            "Follows",
            select("Follows", choices, "", () => {}),
          ),
      );
      name.disabled = wanted === EACH;
    },
  );
  const picker = hasFiles
    ? filePicker(([first = ""]) => (name.placeholder = stem(first).replace(/[-_ ]*\d+$/, "")))
    : null;

  /** @returns {[string, Json][]} */
  function made() {
    const own = name.value.trim() || name.placeholder;
    const listed = values.value
      .split(",")
      .map((value) => value.trim())
      .filter(Boolean);
    const routing =
      bus.value === "master" || kind === "sounds" ? {} : { [kind === "buses" ? "parent" : "bus"]: bus.value };
    if (kind === "parameters") return [[own, { range: [0, 1] }]];
    if (kind === "switches") return [[own, { values: listed }]];
    if (kind === "states") return [[own, { values: Object.fromEntries(listed.map((value) => [value, {}])) }]];
    if (!picker) return [[own, routing]];
    const sounds = [...picker.chosen].map((sound) => relative(files.value, sound));
    if (kinds.value === EACH && sounds.length) return sounds.map((play) => [stem(play), { play, ...routing }]);
    const type = kinds.value === "shuffle" && sounds.length === 1 ? "play" : kinds.value;
    return [[own, { ...container(type, sounds, inputs.querySelector("select")?.value), ...routing }]];
  }

  async function submit() {
    const [entries, seen] = [made(), new Set()];
    for (const [own] of entries) {
      if (!own) return `give the ${noun} a name`;
      if (find(kind, own) || seen.has(own)) return `there is already a ${noun} “${own}”`.replace("a event", "an event");
      seen.add(own);
    }
    const changes = entries.flatMap(([own, value]) =>
      newEntry(kind, own, files.value).files.map((file) => ({ file, path: [kind, own], value })),
    );
    const refusal = await edit(changes);
    if (!refusal) created(kind, entries[0]?.[0].normalize() ?? "");
    return refusal;
  }

  const fields = [
    labelled("Name", name),
    (kind === "switches" || kind === "states") && labelled("Values", values),
    hasFiles && [labelled("Container", kinds), inputs],
    (kind === "events" || kind === "buses") && labelled(kind === "buses" ? "Parent" : "Bus", bus),
    files.length > 1 && labelled("Bank file", files),
  ];
  formDialog(`New ${noun}`, "Create", submit, h("div", { class: "line" }, fields), picker?.element);
}

/**
 * The copy goes into the same file, where its paths mean the same.
 * @param {Entry} entry
 * @param {(kind: string, name: string) => void} created
 */
export function showDuplicator({ kind, name, files, value }, created) {
  const input = h("input", { type: "text", spellcheck: "false", value: `${name}_copy` });
  const submit = async () => {
    const own = input.value.trim();
    if (!own || find(kind, own)) return own ? `the name “${own}” is taken` : "give the copy a name";
    // No two may have one `id`.
    const copy = isTable(value) ? withValue(value, ["id"], null) : value;
    const refusal = await editEntry(newEntry(kind, own, files[0]), [], copy);
    if (!refusal) created(kind, own.normalize());
    return refusal;
  };
  formDialog(`Duplicate ${name}`, "Duplicate", submit, h("div", { class: "line" }, labelled("Name", input)));
  input.select();
}

/**
 * @param {Place} place
 * @param {Json} table The container that is there.
 */
export function showFileAdder({ entry, path }, table) {
  const picker = filePicker();
  const submit = async () => {
    const sounds = [...picker.chosen].map((sound) => relative(entry.files[0] ?? "", sound));
    return sounds.length ? editEntry(entry, path, extended(table, sounds)) : "choose at least one file";
  };
  formDialog("Add files", "Add", submit, picker.element);
}
