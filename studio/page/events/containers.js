// Makes a container of some children, or another kind of container of an old one's.

import { isTable } from "../lib/json.js";
import { find, names, valuesOf } from "../state/bank.js";
import { childrenOf, containerOf } from "./nodes.js";

/** @import { Json } from "../lib/json.js" */

export const KINDS = ["play", "random", "shuffle", "sequence", "layers", "repeat", "blend", "switch"];
/** Keys that only some kinds take. */
const OPTIONS =
  /^(weights|avoid_repeat|scope|order|continuous|delay|crossfade|rate_hz|interval|count|ring_out|by|ranges|follow_pitch|default|on_change|fade|quantize)$/;

/**
 * What a kind can be `by`; `null` if it is by nothing.
 * @param {string} kind
 */
export function inputsFor(kind) {
  if (kind === "blend") return names("parameters");
  return kind === "switch" || kind === "music" ? [...names("switches"), ...names("states")] : null;
}

/** @param {Json} child */
const asTable = (child) => (isTable(child) ? child : { play: child });

/**
 * Throws what stands in the way, in words.
 * @param {string} kind
 * @param {Json[]} children
 * @returns {Json}
 */
export function container(kind, children, by = inputsFor(kind)?.[0]) {
  if (!children.length) throw new Error("choose at least one file");
  if (inputsFor(kind) && !by)
    throw new Error(`make a ${kind === "blend" ? "parameter" : "switch"} first, for it to follow`);
  const one = children.length === 1 ? children[0] : { shuffle: children };
  if (kind === "play") return { play: one };
  if (kind === "repeat") return { repeat: one, rate_hz: 4 };
  if (kind === "blend") {
    const [low, high] = find("parameters", by)?.value.range ?? [0, 1];
    const at = (/** @type {number} */ index) =>
      Number((low + ((high - low) * index) / (children.length - 1 || 1)).toPrecision(6));
    return { by, blend: children.map((child, index) => ({ ...asTable(child), at: at(index) })) };
  }
  if (!by) return { [kind]: children };
  const cases = valuesOf(by);
  if (cases.length < children.length)
    throw new Error(`\`${by}\` has only ${cases.length} values, for ${children.length} sounds`);
  const held =
    kind === "music" ? children.map((child) => ({ tempo: 120, bars: 4, loop: true, ...asTable(child) })) : children;
  return { by, [kind]: Object.fromEntries(held.map((child, index) => [cases[index], child])) };
}

/**
 * @param {Json} table
 * @param {string} kind
 */
export function converted(table, kind) {
  const old = containerOf(table);
  const held = childrenOf(table).filter(({ path }) => path[0] === old || path[0] === "default");
  const without = (/** @type {Json} */ from, /** @type {(key: string) => boolean} */ isDropped) =>
    Object.fromEntries(Object.entries(from).filter(([key]) => !isDropped(key)));
  const children = held.map(({ value }) => (old === "blend" ? without(value, (key) => key === "at") : value));
  return { ...without(table, (key) => key === old || OPTIONS.test(key)), ...container(kind, children) };
}

/**
 * @param {Json} table
 * @param {string[]} files
 */
export function extended(table, files) {
  const kind = containerOf(table) ?? "play";
  const held = table[kind];
  if (kind === "actions") return { ...table, actions: [...held, ...files.map(asTable)] };
  if (kind === "blend") return { ...table, ...container(kind, [...held, ...files], table.by) };
  if (Array.isArray(held)) {
    return {
      ...table,
      [kind]: [...held, ...files],
      ...(table.weights && { weights: [...table.weights, ...files.map(() => 1)] }),
    };
  }
  if (kind === "repeat") return { ...table, repeat: { shuffle: [held, ...files] } };
  if (kind === "play") return converted({ ...table, play: undefined, shuffle: [held ?? [], files].flat() }, "shuffle");
  const free = (table.ranges ? Object.keys(table.ranges) : valuesOf(table.by)).filter(
    (name) => !Object.hasOwn(held, name),
  );
  if (free.length < files.length) throw new Error(`\`${table.by}\` has ${free.length} values left with no sound`);
  const added = files.map((play, index) => [
    free[index],
    kind === "music" ? { play, tempo: 120, bars: 4, loop: true } : play,
  ]);
  return { ...table, [kind]: { ...held, ...Object.fromEntries(added) } };
}
