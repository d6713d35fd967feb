import { words } from "../lib/format.js";

/** @type {Record<string, string>} */
const REASONS = {
  stopped: "It was stopped.",
  cooldown: "Its event was posted too recently. See its cooldown.",
  limit: "Its event has as many plays as it may. See its instances.",
  stolen: "A newer post took its place. See its instances.",
  virtual: "More important sounds have all the voices. See its priority.",
  out_of_range: "No listener is within its range.",
  inaudible: "Its own level, or its bus's, is too low to hear.",
  paused_bus: "Its bus is paused.",
  full: "A pool or a queue of the engine is full.",
  late: "Its moment had passed.",
  no_tempo: "It waits for a beat, and there is no music and no tempo.",
  unknown_event: "The bank has no such event.",
  rejected: "The server rejected it, or never confirmed it.",
  rolled_back: "A rollback showed that it never happened.",
  chance: "Its chance did not come up, or it picked silence.",
  queue_timeout: "It waited in its queue for too long.",
};

/** @param {string} reason */
export function explainReason(reason) {
  return REASONS[reason] ?? words(reason);
}
