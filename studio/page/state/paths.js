// Sound files go by their paths from the bank's folder. A bank file writes them from its own.

import { byName } from "../lib/format.js";
import { bank } from "./bank.js";

/** @param {string} path */
const folded = (path) => path.replaceAll("\\", "/").normalize().toLowerCase();

/** @param {string} written */
export const isFile = (written) => /[./\\]/.test(written);

/**
 * @param {string} file
 * @param {string} written
 */
export function resolve(file, written) {
  const parts = file.split("/").slice(0, -1);
  for (const part of written.split(/[/\\]/)) {
    if (part === ".." && parts.length && parts.at(-1) !== "..") parts.pop();
    else if (part && part !== ".") parts.push(part);
  }
  return parts.join("/");
}

/**
 * How `file` names `sound`.
 * @param {string} file
 * @param {string} sound
 */
export function relative(file, sound) {
  const [from, to] = [file.split("/").slice(0, -1), sound.split("/")];
  while (from.length && from[0] === to[0]) [from, to].forEach((parts) => parts.shift());
  return [...from.map(() => ".."), ...to].join("/");
}

let loaded = { sounds: bank.sounds, byFolded: /** @type {Map<string, string>} */ (new Map()) };

/**
 * The loaded files that `written` stands for: several if it has a `*`.
 * @param {string} file
 * @param {string} written
 */
export function soundsAt(file, written) {
  if (loaded.sounds !== bank.sounds) {
    loaded = { sounds: bank.sounds, byFolded: new Map(Object.keys(bank.sounds).map((name) => [folded(name), name])) };
  }
  const language = bank.files.find(({ says }) => says.languages)?.says.languages[0] ?? "";
  const path = resolve(file, written.replaceAll("{language}", language));
  const exact = Object.hasOwn(bank.sounds, path) ? path : loaded.byFolded.get(folded(path));
  if (exact || !path.includes("*")) return exact ? [exact] : [];
  const pieces = folded(path)
    .split(/\*+/)
    .map((piece) => piece.replace(/[^\w/]/g, "\\$&"));
  const pattern = new RegExp(`^${pieces.join("[^/]*")}$`);
  return [...loaded.byFolded]
    .filter(([name]) => pattern.test(name))
    .map(([, name]) => name)
    .sort(byName);
}

/**
 * Whether a clip of the engine, which has the name that some file wrote, is this sound.
 * @param {string} clip
 * @param {string} sound
 */
export function isSound(clip, sound) {
  const end = folded(clip).replace(/^(.*\{language\}|(\.\.?\/)+)/, "");
  return clip.includes("{language}") ? folded(sound).endsWith(end) : `/${folded(sound)}`.endsWith(`/${end}`);
}

/** @param {string} path */
export function baseName(path) {
  return path.split(/[/\\]/).at(-1) ?? path;
}
