// The page's copy of what the bank's files say.

import { byName } from "../lib/format.js";
import { getIn, isTable, withValue } from "../lib/json.js";
import { Signal } from "../lib/signal.js";
import { ask } from "./api.js";

/** @import { Json, Path } from "../lib/json.js" */

/** @typedef {{ file: string, path: Path, value: Json }} Change */
/**
 * Something that a bank names. A bus or a value may be repeated in several files, which must then agree.
 * @typedef {{ kind: string, name: string, files: string[], value: Json }} Entry
 */

export const bank = {
  revision: 0,
  root: "",
  folder: "",
  /** @type {{ name: string, editable: boolean, says: Json }[]} */
  files: [],
  /** @type {string[]} Those of a pack. */
  events: [],
  /** @type {Record<string, string>} The hash of each sound file that it plays. */
  sounds: {},
  /** @type {Json} */
  schema: null,
};
export const bankChanged = new Signal();

/** @type {Map<string, Map<string, Entry>>} */
const indexes = new Map();
/** @type {Map<string, string[]>} */
const sortedNames = new Map();

export async function loadBank() {
  bank.schema ??= await ask("schema");
  const fresh = await ask("bank");
  // A file that is half-way through an edit elsewhere keeps its place on the screen.
  for (const file of fresh.files) file.says ??= bank.files.find(({ name }) => name === file.name)?.says ?? {};
  Object.assign(bank, fresh);
  indexes.clear();
  sortedNames.clear();
  bankChanged.send();
}

/**
 * Makes the changes that the server has made, which spares fetching a large bank again.
 * @param {Change[]} changes
 */
export function applyChanges(changes) {
  for (const { file, path, value } of changes) {
    const [changed, kind] = [bank.files.find(({ name }) => name === file), String(path[0])];
    const hasEntry = () => getIn(changed?.says, path.slice(0, 2)) !== undefined;
    const had = hasEntry();
    if (changed) changed.says = withValue(changed.says, path, value);
    indexes.delete(kind);
    if (had !== hasEntry()) sortedNames.delete(kind);
  }
  bankChanged.send();
}

/** @param {string} kind */
function index(kind) {
  let entries = indexes.get(kind);
  if (entries) return entries;
  indexes.set(kind, (entries = new Map()));
  for (const { name: file, says } of bank.files.filter(({ says }) => isTable(says[kind]))) {
    for (const [name, value] of Object.entries(says[kind])) {
      const known = entries.get(name.normalize());
      if (known) known.files.push(file);
      else entries.set(name.normalize(), { kind, name, files: [file], value });
    }
  }
  if (kind === "events") bank.events.forEach((name) => entries.set(name, { kind, name, files: [], value: {} }));
  if (kind === "buses" && !entries.has("master")) entries.set("master", newEntry(kind, "master"));
  return entries;
}

/**
 * @param {string} kind
 * @param {string} name
 * @returns {Entry}
 */
export function newEntry(kind, name, file = bank.root) {
  return { kind, name, files: bank.files.length ? [file] : [], value: {} };
}

/**
 * @param {string} kind
 * @param {unknown} name
 */
export function find(kind, name) {
  return typeof name === "string" ? index(kind).get(name.normalize()) : undefined;
}

/** @param {string} kind */
export function names(kind) {
  const sorted = sortedNames.get(kind) ?? [...index(kind).keys()].sort(byName);
  sortedNames.set(kind, sorted);
  return sorted;
}

/**
 * The values of a switch or a state group.
 * @param {unknown} name
 * @returns {string[]}
 */
export function valuesOf(name) {
  const values = (find("switches", name) ?? find("states", name))?.value.values ?? [];
  return name === "perspective" ? ["own", "other"] : Array.isArray(values) ? values : Object.keys(values);
}

/**
 * An event and those that it is `like`, nearest first.
 * @param {Entry} event
 */
export function lineage(event) {
  const all = [event];
  for (let next; all.length <= 16 && (next = find("events", all.at(-1)?.value.like));) all.push(next);
  return all;
}

/**
 * @param {Entry} event
 * @param {string} key
 * @returns {Json}
 */
export function inherited(event, key) {
  return lineage(event).find(({ value }) => value[key] !== undefined)?.value[key];
}
