// What a simulation found, and a way to hear it as each peer.

import { h, setText } from "../lib/dom.js";
import { amount, clamp, clock, words } from "../lib/format.js";
import { button, hint, table } from "../lib/widgets.js";
import { explain } from "../state/api.js";
import { complain } from "../state/live.js";
import { GUTTER, drawLanes } from "./lanes.js";
import { Player } from "./player.js";

/** @import { Hearing, Report } from "../state/types.js" */

const MOST_ROWS = 500;

/**
 * @param {Hearing | undefined} hearing
 * @param {number} posted
 */
function delay(hearing, posted) {
  if (typeof hearing?.heard === "number") {
    const seconds = hearing.heard - posted;
    return `+${seconds < 1 ? amount(1000 * seconds, 1, "ms") : amount(seconds, 2, "s")}`;
  }
  return hearing?.why_not === "not_addressed" ? "–" : h("span", { class: "silent" }, words(hearing?.why_not ?? ""));
}

/** @param {Report} report */
export function outcome(report) {
  const [player, names] = [new Player(report), Object.keys(report.peers)];
  const play = (peer = player.peer) => player.play(peer).catch((error) => complain(explain(error)));
  const toggle = button("Play", () => (player.isPlaying ? player.pause() : play()), {
    class: "wide",
    "aria-keyshortcuts": "Space",
  });
  const listeners = names.map((name) => button(name, () => play(name), { "aria-label": `Listen as ${name}` }));
  const scrub = h("input", {
    type: "range",
    max: report.seconds,
    step: 0.05,
    "aria-label": "Place",
    oninput: () => player.seek(scrub.valueAsNumber),
  });
  const [reading, canvas] = [
    h("span", { class: "reading" }),
    h("canvas", { class: "lanes", role: "img", "aria-label": "Who heard what" }),
  ];
  canvas.addEventListener("click", ({ offsetX }) =>
    player.seek(clamp((offsetX - GUTTER) / (canvas.clientWidth - GUTTER), 0, 1) * report.seconds),
  );

  const peers = Object.entries(report.peers).map(
    ([
      name,
      {
        clock: { error_ms },
        datagrams,
        datagrams_lost,
        wire_bytes_down,
      },
    ]) => {
      const meant = report.posts.filter((post) => post.peers[name]?.why_not !== "not_addressed");
      const heard = meant.filter((post) => !post.peers[name]?.why_not);
      const rate = amount(wire_bytes_down / 1000 / report.seconds, 2, "kB/s");
      return [
        name,
        `${heard.length} of ${meant.length} posts`,
        amount(error_ms, 2, "ms"),
        amount((100 * datagrams_lost) / (datagrams || 1), 1, "%"),
        rate,
      ];
    },
  );
  const posts = report.posts
    .slice(0, MOST_ROWS)
    .map(({ at, by, event, peers }) => [event, clock(at, 3), by, ...names.map((name) => delay(peers[name], at))]);
  const legend = h(
    "span",
    { class: "legend" },
    ["local", "network", "snapshot", "silent"].map((kind) => h("span", { class: kind }, kind)),
  );
  const transport = h(
    "div",
    { class: "line transport" },
    toggle,
    h("span", { class: "dim" }, "Listen as"),
    listeners,
    scrub,
    reading,
  );
  const tables = [
    table(["Peer", "Heard", "Clock error", "Packets lost", "Download"], peers),
    hint("How long after each post each peer heard it, with any wait for a beat or a bar:"),
    table(["Post", "At", "By", ...names], posts),
  ];
  const more =
    report.posts.length > MOST_ROWS &&
    hint(`The table has the first ${MOST_ROWS} posts. For all, use cuewire simulate.`);
  let drawn = "";

  return {
    element: [transport, h("div", { class: "scroll", tabindex: 0 }, canvas, legend, tables, more)],
    stop: () => player.pause(),

    show() {
      const now = [player.peer, player.seconds, player.isPlaying, canvas.clientWidth].join();
      if (now === drawn) return;
      drawn = now;
      setText(toggle, player.isPlaying ? "Pause" : "Play");
      setText(reading, clock(player.seconds));
      scrub.valueAsNumber = player.seconds;
      listeners.forEach((own, index) => own.setAttribute("aria-pressed", String(names[index] === player.peer)));
      drawLanes(canvas, report, player);
    },
  };
}
