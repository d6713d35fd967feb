// Plays the chosen event, and says what came of each post.

import { h } from "../lib/dom.js";
import { decibels, words } from "../lib/format.js";
import { redraw, view } from "../lib/redraw.js";
import { button, hint, panel } from "../lib/widgets.js";
import { inherited } from "../state/bank.js";
import { control, live } from "../state/live.js";
import { baseName } from "../state/paths.js";
import { positionPad } from "./position-pad.js";
import { valueRows } from "./values.js";

/** @import { Entry } from "../state/bank.js" */
/** @import { Post } from "../state/types.js" */
/** @import { TreeNode } from "./nodes.js" */

const MOST_POSTS = 7;

/** @param {Post & { isOutdated: boolean }} post */
function outcome({ heard, reason, clips, gains, isOutdated }) {
  if (!heard) return h("li", { class: "silent" }, h("span", {}, `silent: ${words(reason ?? "")}`));
  return h(
    "li",
    {},
    h("span", {}, clips.map(baseName).join(", ") || "no clip", isOutdated && h("em", {}, " as before the edit")),
    h("span", { class: "dim" }, gains && decibels(gains.total_db)),
  );
}

export function audition() {
  /** @type {Entry | undefined} */
  let event;
  const [pad, values, picks] = [
    positionPad(),
    h("div", { class: "form scroll" }),
    h("ol", { class: "picks", "aria-label": "Picked clips" }),
  ];
  const showPosts = view(picks, (/** @type {(Post & { isOutdated: boolean })[]} */ posts) =>
    posts.length ? posts.map(outcome) : h("li", { class: "dim" }, "Picked clips appear here."),
  );

  /** What the event and its sounds say. */
  let said = "";
  /** @type {{ play: string, event: string, said: string } | null} */
  let newest = null;

  async function play(age = 0) {
    if (!event) return;
    const posted = { event: event.name, said };
    newest = null;
    pad.place();
    const handle = (await control("play", { event: event.name, age }))?.play;
    newest = handle ? { play: handle, ...posted } : null;
  }

  /** A one-shot, or a loop whose containers have changed, would finish as it was. It is played again from its place. */
  function keepCurrent() {
    if (!newest || newest.event !== event?.name || newest.said === said) return;
    const [running, post] = [live.engine?.plays.find(({ play }) => play === newest?.play), live.posts.get(newest.play)];
    if (!running?.outdated || !post || !live.engine) return;
    control("stop_event", { event: newest.event });
    play(live.engine.time - post.start);
  }

  function stopAll() {
    newest = null;
    control("stop");
  }

  const start = button("▶ Play", () => play(), {
    class: "primary",
    "aria-label": "Play",
    "aria-keyshortcuts": "Space",
    title: "Space",
  });
  const stop = button("■ Stop", stopAll, { "aria-label": "Stop", "aria-keyshortcuts": "s", title: "S" });
  const element = panel("Audition", [start, stop], h("div", { class: "split" }, pad.element, values, picks));
  element.classList.add("audition");

  return {
    element,
    play: () => play(),

    /**
     * @param {Entry | undefined} entry
     * @param {string[]} inputs
     * @param {TreeNode[]} nodes
     */
    show(entry, inputs, nodes) {
      said = JSON.stringify(nodes.map(({ value }) => value));
      event = entry?.kind === "events" ? entry : undefined;
      start.disabled = !event;
      pad.show(event && inherited(event, "range"));
      redraw(values, () => {
        const rows = valueRows(inputs);
        if (inputs.includes("room")) return [rows, hint("It follows the room that it is in, which a game sets up.")];
        return rows.length ? rows : hint(event ? "It follows no parameter or switch." : "Only an event can be played.");
      });
    },

    /** Gives the clips of the event's last post. */
    showPosts() {
      keepCurrent();

      const name = event?.name.normalize();
      const posts = [...live.posts.values()]
        .filter((post) => post.event === name)
        .slice(-MOST_POSTS)
        .reverse();
      const outdated = new Set(live.engine?.plays.filter((own) => own.outdated).map((own) => own.play));
      showPosts(posts.map((post) => ({ ...post, isOutdated: outdated.has(post.play) })));
      return posts[0]?.clips ?? [];
    },
  };
}
