// The engine's last ten minutes.

import { arrow } from "../lib/canvas.js";
import { h, isShown, setText } from "../lib/dom.js";
import { clamp, clock, decibels, words } from "../lib/format.js";
import { List, matcher } from "../lib/list.js";
import { view } from "../lib/redraw.js";
import { button, panel, select } from "../lib/widgets.js";
import { live, liveChanged } from "../state/live.js";
import { map } from "./map.js";
import { postDetails } from "./post-details.js";
import { timeline } from "./timeline.js";

/** @import { Post } from "../state/types.js" */

const SPANS = [2, 5, 10, 30, 60, 300, 600];

/** @param {Post} post */
function cells({ start, event, heard, reason, gains }) {
  return [clock(start, 2), event, !heard ? words(reason ?? "silent") : gains ? decibels(gains.total_db) : "heard"];
}

export function profileScreen() {
  /** @type {number | null} The time at the right edge, while it is paused. */
  let held = null;
  /** @type {string | undefined} */
  let chosen;
  let run = 0;
  const now = () => live.engine?.time ?? 0;
  const oldest = () => live.points[0]?.[0] ?? 0;

  /** @param {number | null} time */
  function hold(time) {
    held = time === null ? null : clamp(time, oldest(), now());
    draw();
  }

  /** @param {Post} post */
  function choose({ play }) {
    chosen = play;
    hold(held ?? now());
  }

  const [lanes, world, details] = [timeline(choose), map(), h("div", { class: "scroll details" })];
  const showDetails = view(details, postDetails);
  const list = new List({ label: "Posts", cells, tone: ({ heard }) => (heard ? "" : "silent"), choose });
  const search = list.searchBox("Filter", () => draw());
  search.setAttribute("aria-keyshortcuts", "/");
  const onlySilent = h("input", { type: "checkbox", onchange: () => draw() });
  const pause = button("Pause", () => hold(held === null ? now() : null), {
    "aria-keyshortcuts": "Space",
    title: "Space",
    class: "wide",
  });
  const span = select(
    "Span",
    SPANS.map((seconds) => [String(seconds), seconds < 60 ? `${seconds} s` : `${seconds / 60} min`]),
    "10",
    () => draw(),
  );
  const scrub = h("input", {
    type: "range",
    step: "any",
    "aria-label": "Time",
    oninput: () => hold(scrub.valueAsNumber),
  });
  const reading = h("span", { class: "reading" });

  const scroll = (/** @type {number} */ share) => hold((held ?? now()) + share * Number(span.value));
  lanes.element.addEventListener("wheel", ({ deltaX, deltaY }) => scroll((deltaX + deltaY) / 1000), { passive: true });
  lanes.element.addEventListener("keydown", (event) => {
    const step = arrow(event);
    if (step) scroll(step[0] / 10);
    if (/^[-+=]$/.test(event.key))
      span.selectedIndex = clamp(span.selectedIndex + (event.key === "-" ? 1 : -1), 0, SPANS.length - 1);
  });

  function draw() {
    if (!live.engine) return;
    if (run !== live.cursor.run) [run, held, chosen] = [live.cursor.run, null, undefined];
    const until = held ?? now();
    const from = until - Number(span.value);
    const matches = matcher(search.value);
    const isWanted = (/** @type {Post} */ post) =>
      post.start <= until && matches(post.event) && !(onlySilent.checked && post.heard);
    const posts = [...live.posts.values()].filter(isWanted).sort((a, b) => b.start - a.start);
    lanes.draw({ from, until }, posts.filter(({ end }) => (end ?? until) >= from).reverse(), chosen);
    list.set(
      posts,
      posts.findIndex(({ play }) => play === chosen),
    );
    showDetails(live.posts.get(chosen ?? ""));
    const past = held === null ? undefined : (live.moments.findLast(({ time }) => time <= until) ?? live.moments[0]);
    world.draw(past ?? live.engine, chosen);
    setText(pause, held === null ? "Pause" : "Resume");
    setText(reading, clock(until));
    Object.assign(scrub, { min: oldest(), max: now(), value: until });
  }

  const legend = h(
    "span",
    { class: "legend" },
    ["local", "network", "silent"].map((kind) => h("span", { class: kind }, kind)),
  );
  const filters = [search, h("label", { class: "line" }, onlySilent, "Silent only")];
  const lower = h(
    "div",
    { class: "lower" },
    panel("Posts", filters, list.element),
    panel("Post", [], details),
    world.element,
  );
  const element = h(
    "div",
    { class: "screen profile" },
    panel("Timeline", [legend, scrub, reading, span, pause], lanes.element),
    lower,
  );
  liveChanged.listen(() => isShown(element) && draw());
  return element;
}
