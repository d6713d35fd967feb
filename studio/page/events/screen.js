// Browsing, auditioning and editing.

import { h, isShown, setText } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { redraw } from "../lib/redraw.js";
import { button, hint } from "../lib/widgets.js";
import { bank, bankChanged, find, names } from "../state/bank.js";
import { live, liveChanged } from "../state/live.js";
import { audition } from "./audition.js";
import { browser } from "./browser.js";
import { showCreator } from "./creator.js";
import { inspector } from "./inspector.js";
import { inputsOf, treeOf } from "./nodes.js";
import { transitions } from "./transitions.js";
import { tree } from "./tree.js";
import { welcome } from "./welcome.js";

const MOST_USERS = 200;

/**
 * What mentions a parameter, a switch or a state group.
 * @param {string} name
 * @param {(kind: string, name: string) => void} choose
 */
function users(name, choose) {
  const mentions = (/** @type {string} */ kind, /** @type {string} */ own) =>
    JSON.stringify(find(kind, own)?.value).includes(JSON.stringify(name));
  const found = ["events", "sounds"].flatMap((kind) =>
    names(kind)
      .filter((own) => mentions(kind, own))
      .map((own) => ({ kind, own })),
  );
  const links = found.slice(0, MOST_USERS).map(({ kind, own }) => button(own, () => choose(kind, own)));
  return [
    hint(`It is named by ${counted(found.length, "event or sound", "events and sounds")}.`),
    h("div", { class: "line wrap" }, links),
  ];
}

export function eventsScreen() {
  let chosen = { kind: "events", name: "", node: "" };
  const [player, settings, rules] = [audition(), inspector(choose), transitions()];
  const list = browser(choose, player.play);
  const containers = tree((node) => draw({ ...chosen, node }));
  const [title, file, other] = [h("h2", { class: "name" }), h("span", { class: "dim" }), h("div", { class: "scroll" })];
  const structure = h(
    "section",
    { class: "panel structure", "aria-label": "Structure" },
    h("header", {}, title, file),
    containers.element,
    other,
  );
  const element = h(
    "div",
    { class: "screen events" },
    list.element,
    h("div", { class: "column" }, structure, rules.element, player.element),
    settings.element,
  );

  /** @type {(kind: string, name: string) => void} */
  function choose(kind, name) {
    draw({ kind, name, node: "" });
  }

  function draw({ kind, name, node } = chosen) {
    const entry = find(kind, name) ?? find(kind, names(kind)[0]);
    const isSound = Boolean(entry) && (kind === "events" || kind === "sounds");
    const nodes = entry ? treeOf(entry).slice(0, isSound ? undefined : 1) : [];
    const current = nodes.find(({ id }) => id === node) ?? nodes[0];
    chosen = { kind, name: entry?.name.normalize() ?? "", node: current?.id ?? "" };
    setText(title, entry?.name ?? "");
    setText(file, entry?.files.join(", ") ?? "");
    list.show(kind, chosen.name);
    [containers.element.hidden, other.hidden, player.element.hidden] = [!isSound, isSound, !entry];
    const pictures = [nodes.map(({ sound }) => sound && bank.sounds[sound]), bank.files.map(({ says }) => says.clips)];
    containers.show(isSound ? nodes : [], chosen.node, pictures);
    redraw(other, () => {
      if (entry) return !isSound && users(entry.name, choose);
      return kind === "events"
        ? welcome(() => showCreator(kind, choose))
        : hint(`The bank has no ${kind} yet. Press New to make one.`);
    });
    settings.show(current);
    rules.show(isSound ? entry : undefined);
    player.show(entry, isSound ? inputsOf(nodes) : [chosen.name], nodes);
  }

  bankChanged.listen(draw);
  let wasShown = true;
  liveChanged.listen(() => {
    // Values may have been set on another screen.
    if (isShown(element) && !wasShown && bank.schema) draw();
    if (!(wasShown = isShown(element))) return;
    const playing = live.engine?.plays.filter(({ event }) => chosen.kind !== "events" || event === chosen.name) ?? [];
    containers.showPlays(
      player.showPosts(),
      playing.flatMap(({ clips }) => clips),
    );
  });
  return element;
}
