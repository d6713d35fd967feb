// The session that the engine is in now.

import { h } from "../lib/dom.js";
import { amount, clock, words } from "../lib/format.js";
import { view } from "../lib/redraw.js";
import { figure, hint, panel, table } from "../lib/widgets.js";
import { live } from "../state/live.js";

/** @import { Engine, Peer, Session } from "../state/types.js" */

/** @param {number | null | undefined} seconds */
const milliseconds = (seconds, digits = 1) => amount(typeof seconds === "number" ? 1000 * seconds : null, digits, "ms");

/** @param {Session | undefined} session */
function peers(session) {
  if (!session || session.phase === "offline") {
    const advice = live.socket
      ? "The game is in no session."
      : "The studio's own engine is in no session. Attach to a game to see its peers.";
    return hint(advice);
  }
  const { phase, time, clock_error, posts_received, posts_rejected, warnings } = session;
  const row = (/** @type {Peer} */ peer) => [
    peer.name || `peer ${peer.peer}`,
    milliseconds(peer.round_trip),
    amount(100 * peer.loss, 1, "%"),
    // A client's one connection is to the server, against which its own clock is measured.
    milliseconds(peer.clock_error ?? (phase === "hosting" ? null : clock_error), 2),
    amount(peer.bytes_sent / 1000, 0, "kB"),
    amount(peer.bytes_received / 1000, 0, "kB"),
  ];
  const figures = [
    figure("Role", words(phase)),
    figure("Session time", time === null ? "–" : clock(time)),
    figure("Posts in", String(posts_received)),
    figure("Rejected", String(posts_rejected)),
  ];
  return [
    h("div", { class: "figures" }, figures),
    table(["Peer", "Round trip", "Loss", "Clock error", "Sent", "Received"], session.peers.map(row)),
    warnings.map((warning) => h("p", { class: "verdict" }, warning)),
  ];
}

/** @param {string[][]} rows */
function loops(rows) {
  return rows.length ? table(["Event", "Owner", "Entity"], rows) : hint("No loop is shared.");
}

/** @param {Pick<Engine, "music" | "tempo">} place */
function music({ music, tempo }) {
  const time = music ?? tempo;
  if (!time) return hint("No music is playing.");
  const beat = Math.floor(time.beat);
  const lights = Array.from({ length: Math.min(time.beats_per_bar, 16) }, (_, own) =>
    h("i", { class: own === beat ? "on" : "" }),
  );
  const names = music && [
    figure("Event", music.event),
    figure("Value", music.value),
    figure("Segment", music.segment || "silence"),
  ];
  const place = [
    figure("Bar", String(time.bar + 1)),
    figure("Beat", beat < 0 ? "pick-up" : String(beat + 1)),
    figure("Tempo", amount(time.tempo, 0, "BPM")),
  ];
  return [h("div", { class: "figures" }, names, place), h("div", { class: "beats" }, lights)];
}

export function present() {
  const [first, second, third] = [h("div", { class: "scroll" }), h("div", { class: "scroll" }), h("div")];
  const [showPeers, showLoops, showMusic] = [view(first, peers), view(second, loops), view(third, music)];
  return {
    element: h(
      "div",
      { class: "column present" },
      panel("Peers", [], first),
      panel("Shared loops", [], second),
      panel("Music", [], third),
    ),

    /** @param {Engine} engine */
    show({ session, loops = [], music, tempo }) {
      const nameOf = (/** @type {number} */ id) =>
        id === session?.peer ? "this machine" : session?.peers.find(({ peer }) => peer === id)?.name || `peer ${id}`;
      showPeers(session);
      showLoops(loops.map(({ event, owner, entity }) => [event, nameOf(owner), String(entity ?? "–")]));
      showMusic({ music, tempo });
    },
  };
}
