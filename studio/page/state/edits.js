// Changes to the bank, sent one at a time.

import { ask, explain } from "./api.js";
import { applyChanges, bank, loadBank } from "./bank.js";
import { complain, live, liveChanged } from "./live.js";

/** @import { Json, Path } from "../lib/json.js" */
/** @import { Change, Entry } from "./bank.js" */
/** @typedef {Promise<string | null>} Outcome Why it was refused, or `null`. */

/** @type {Outcome} */
let last = Promise.resolve(null);
let waiting = 0;
/** @type {{ changes: Change[], gesture?: string, outcome: Outcome } | null} The last edit, until it is sent. */
let unsent = null;

/** @param {() => Promise<void>} work */
function inTurn(work) {
  [waiting, unsent] = [waiting + 1, null];
  return (last = last
    .then(work)
    .then(() => null, explain)
    .finally(() => {
      waiting--;
      liveChanged.send();
    }));
}

export function followBank() {
  let lastSeen = live.cursor;
  liveChanged.listen(() => {
    // Once for each answer of the server's, so that a load which fails is not tried again at once.
    if (live.cursor !== lastSeen && !waiting && live.summary.revision > bank.revision) inTurn(loadBank);
    lastSeen = live.cursor;
  });
}

/** Edits that share one of these are undone together. */
export const newGesture = () => crypto.randomUUID();

/**
 * A drag moves faster than a large bank is made, so only the newest of its waiting edits is sent.
 * @param {Change[]} changes
 * @param {string} [gesture]
 * @returns {Outcome}
 */
export function edit(changes, gesture) {
  if (!changes.length) return Promise.resolve("this bank has no text file to change");
  if (gesture && unsent?.gesture === gesture) return Object.assign(unsent, { changes }).outcome;
  const job = { changes, gesture, outcome: last };
  job.outcome = inTurn(async () => {
    if (unsent === job) unsent = null;
    const { summary, sounds } = await ask("edit", { revision: bank.revision, changes: job.changes, gesture });
    live.summary = summary;
    if (job.changes.some(({ path }) => path[0] === "include")) return loadBank();
    Object.assign(bank, { revision: summary.revision, sounds: sounds ?? bank.sounds });
    applyChanges(job.changes);
  });
  return (unsent = job).outcome;
}

/**
 * @param {Entry} entry
 * @param {Path} path Inside the entry.
 * @param {Json} value
 * @param {string} [gesture]
 */
export function editEntry({ kind, name, files }, path, value, gesture) {
  return edit(
    files.map((file) => ({ file, path: [kind, name, ...path], value })),
    gesture,
  );
}

/**
 * @param {"undo" | "redo" | "save" | "merge" | "discard"} command
 */
export async function run(command, details = {}) {
  const refusal = await inTurn(async () => {
    live.summary = (await ask(command, details)).summary;
    await loadBank();
  });
  complain(refusal ?? "");
}
