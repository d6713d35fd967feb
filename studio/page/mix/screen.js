// The bus tree as a mixing desk.

import { showCreator } from "../events/creator.js";
import { valueRows } from "../events/values.js";
import { Form } from "../form/form.js";
import { helpLine } from "../form/help.js";
import { h, isShown, setChildren, setText } from "../lib/dom.js";
import { byName } from "../lib/format.js";
import { redraw } from "../lib/redraw.js";
import { button, hint, panel } from "../lib/widgets.js";
import { bank, bankChanged, find, names, newEntry } from "../state/bank.js";
import { editEntry } from "../state/edits.js";
import { complain, live, liveChanged } from "../state/live.js";
import { loudness } from "./loudness.js";
import { strip } from "./strip.js";

/** @import { Bus } from "../state/types.js" */

const PINNED = ["volume_db", "effects", "sends_db", "ducked_by"];

/**
 * Each bus before those under it.
 * @param {Bus[]} buses
 * @param {string | null} parent
 * @returns {{ bus: Bus, depth: number }[]}
 */
function inTreeOrder(buses, parent = null, depth = 0) {
  const under = buses.filter((bus) => bus.parent === parent).sort((a, b) => byName(a.name, b.name));
  return under.flatMap((bus) => [{ bus, depth }, ...inTreeOrder(buses, bus.name, depth + 1)]);
}

/** The state groups, and the parameters that reach buses. */
function mixInputs() {
  const said = JSON.stringify(names("buses").map((name) => find("buses", name)?.value));
  return [...names("states"), ...names("parameters").filter((name) => said.includes(`"by":${JSON.stringify(name)}`))];
}

export function mixScreen() {
  const [desk, states, title, settings] = [
    h("div", { class: "desk" }),
    h("div", { class: "form scroll" }),
    h("h2"),
    h("div", { class: "scroll" }),
  ];
  const levels = loudness();
  const entry = () => find("buses", chosen) ?? newEntry("buses", chosen);
  const create = button("New bus…", () => showCreator("buses", (_, name) => choose(name)), {
    "aria-keyshortcuts": "n",
  });
  const remove = button("Delete", async () => complain((await editEntry(entry(), [], null)) ?? ""));
  const lower = h("div", { class: "lower" }, panel("States", [], states), levels.element);
  const side = h(
    "section",
    { class: "panel inspector", "aria-label": "Bus" },
    h("header", {}, title, remove),
    settings,
    helpLine(settings),
  );
  const element = h(
    "div",
    { class: "screen mix" },
    h("div", { class: "column" }, panel("Buses", [create], desk), lower),
    side,
  );

  let [chosen, drawn] = ["master", ""];
  /** @type {Form | null} */
  let form = null;
  /** @type {Map<string, ReturnType<typeof strip>>} */
  let strips = new Map();
  /** @type {Map<string, string>} */
  const refusals = new Map();

  /** @param {string} name */
  function choose(name) {
    [chosen, form] = [name, null];
    draw();
  }

  /** @param {{ bus: Bus, depth: number }} place */
  function stripFor({ bus, depth }) {
    const settle = (/** @type {string | null} */ cause) => {
      if (cause) refusals.set(bus.name, cause);
      if (cause || refusals.delete(bus.name)) draw();
    };
    const made = strip(bus, {
      depth,
      isChosen: bus.name === chosen,
      choose: () => choose(bus.name),
      refusal: refusals.get(bus.name),
      settle,
    });
    made.show(bus);
    return /** @type {const} */ ([bus.name, made]);
  }

  function draw() {
    if (!bank.schema) return;
    if (!find("buses", chosen)) [chosen, form] = ["master", null];
    redraw(desk, () => {
      strips = new Map(inTreeOrder(live.engine?.buses ?? []).map(stripFor));
      return [...strips.values()].map((own) => own.element);
    });
    redraw(states, () => {
      const rows = valueRows(mixInputs());
      return rows.length ? rows : hint("The bank has no state groups. Make one under Events, in the list of States.");
    });
    setText(title, chosen);
    remove.hidden = chosen === "master";
    if (form) return form.draw();
    form = new Form(entry, [], { pinned: chosen === "master" ? PINNED.slice(0, 2) : ["parent", ...PINNED] });
    setChildren(settings, form.element);
  }

  bankChanged.listen(() => isShown(element) && draw());
  liveChanged.listen(() => {
    const buses = live.engine?.buses ?? [];
    const now = isShown(element) ? JSON.stringify(buses.map(({ name, parent }) => [name, parent])) : "";
    if (now && now !== drawn) draw();
    if (!(drawn = now)) return;
    buses.forEach((bus) => strips.get(bus.name)?.show(bus));
    levels.show();
  });
  return element;
}
