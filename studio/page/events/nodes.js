// An event or a sound as a tree, in which the sounds that it names are opened up.

import { isTable } from "../lib/json.js";
import { find, valuesOf } from "../state/bank.js";
import { baseName, isFile, soundsAt } from "../state/paths.js";

/** @import { Json, Path } from "../lib/json.js" */
/** @import { Entry } from "../state/bank.js" */
/** @typedef {{ entry: Entry, path: Path }} Place */
/**
 * @typedef {object} TreeNode
 * @property {string} id
 * @property {number} depth
 * @property {string} role What it is to its parent, such as a switch's case.
 * @property {string} kind
 * @property {string} name
 * @property {Place} place Where its parent writes it.
 * @property {Place | null} settings Its table, if it has one.
 * @property {Json} value That table.
 * @property {string} [sound] The file that it plays.
 * @property {Json} [segment] The table that gives it bars.
 */

export const CONTAINERS = [
  "play",
  "random",
  "shuffle",
  "sequence",
  "layers",
  "repeat",
  "blend",
  "switch",
  "music",
  "actions",
];
export const MOST_NODES = 600;
const DEEPEST = 20;

/** @param {Json} table */
export const containerOf = (table) => CONTAINERS.find((key) => table?.[key] !== undefined);

/**
 * @param {Json} table
 * @returns {{ role: string, path: Path, value: Json }[]}
 */
export function childrenOf(table) {
  const key = containerOf(table) ?? "crossfade";
  const held = table[key];
  const one = (/** @type {string} */ own, role = own) =>
    table[own] === undefined ? [] : [{ role, path: [own], value: table[own] }];
  const role = (/** @type {Json} */ item, /** @type {number} */ index) =>
    key === "blend"
      ? `at ${item.at}`
      : key === "sequence"
        ? `step ${index + 1}`
        : table.weights
          ? `weight ${table.weights[index]}`
          : "";
  /** @type {{ role: string, path: Path, value: Json }[]} */
  let inner = typeof held === "number" ? [] : one(key, "");
  if (Array.isArray(held))
    inner = held.map((value, index) => ({ role: role(value, index), path: [key, index], value }));
  if (key === "switch" || key === "music") {
    const order = valuesOf(table.by);
    const cases = Object.entries(held).sort(([a], [b]) => order.indexOf(a) - order.indexOf(b));
    inner = cases.map(([name, value]) => ({ role: name, path: [key, name], value }));
  }
  const rules = Array.isArray(table.transitions) ? table.transitions : [];
  const bridges = rules.flatMap((/** @type {Json} */ { bridge }, /** @type {number} */ index) =>
    bridge ? [{ role: "bridge", path: ["transitions", index, "bridge"], value: bridge }] : [],
  );
  return [...inner, ...one("default"), ...(typeof table.release === "number" ? [] : one("release")), ...bridges];
}

/** @param {Entry} root */
export function treeOf(root) {
  /** @type {TreeNode[]} */
  const nodes = [];

  /**
   * @param {Json} written
   * @param {Pick<TreeNode, "id" | "depth" | "role" | "place" | "segment">} at
   * @param {Entry} [named] What `written` names, if that is no sound.
   */
  function visit(written, at, named = find("sounds", written)) {
    if (nodes.length >= MOST_NODES || at.depth > DEEPEST) return;
    const value = named?.value ?? written;
    if (!isTable(value)) return addFiles(String(written), { ...at, settings: null, value: {} });
    const settings = named ? { entry: named, path: [] } : at.place;
    const node = { ...at, settings, value, segment: value.tempo ? value : at.segment };
    const { play } = value;
    // A file with settings of its own takes one row.
    const isOneFile = !named && typeof play === "string" && isFile(play) && !find("sounds", play);
    if (isOneFile) addFiles(play, node);
    else
      nodes.push({
        ...node,
        kind: containerOf(value) ?? (!named ? "action" : value.like ? "like" : "event"),
        name: named?.name ?? actionName(value),
      });
    for (const { role, path, value: child } of childrenOf(value).slice(isOneFile ? 1 : 0)) {
      const place = { entry: settings.entry, path: [...settings.path, ...path] };
      visit(child, { id: `${at.id}/${path.join("/")}`, depth: at.depth + 1, role, place, segment: node.segment });
    }
    const other = !containerOf(value) && find("events", value.like ?? value.post);
    if (other)
      visit(
        null,
        { id: `${at.id}/event`, depth: at.depth + 1, role: "event", place: { entry: other, path: [] } },
        other,
      );
  }

  /**
   * @param {string} written
   * @param {Omit<TreeNode, "kind" | "name">} node
   */
  function addFiles(written, node) {
    const sounds = soundsAt((node.settings ?? node.place).entry.files[0] ?? "", written);
    if (!sounds.length)
      nodes.push({
        ...node,
        kind: written.startsWith("@") ? written.slice(1) : "file",
        name: written.startsWith("@") ? "" : written,
      });
    sounds.forEach((sound, index) =>
      nodes.push({ ...node, id: index ? `${node.id}*${index}` : node.id, kind: "file", name: baseName(sound), sound }),
    );
  }

  visit(null, { id: "", depth: 0, role: "", place: { entry: root, path: [] } }, root);
  return nodes;
}

/** @param {Json} table */
function actionName(table) {
  const [verb, target] =
    Object.entries(table).find(([key, value]) => typeof value === "string" && !/^(scope|value)$/.test(key)) ?? [];
  return verb && !containerOf(table) ? `${verb.replaceAll("_", " ")} ${target}` : "";
}

/**
 * The names of the parameters, switches and states that reach a tree.
 * @param {TreeNode[]} nodes
 * @returns {string[]}
 */
export function inputsOf(nodes) {
  const tables = nodes.flatMap(({ value }) => [value, ...(Array.isArray(value.curves) ? value.curves : [])]);
  return [...new Set(tables.map(({ by }) => by).filter((by) => typeof by === "string"))];
}
