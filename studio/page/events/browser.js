// The list of all that the bank names.

import { h, setText } from "../lib/dom.js";
import { grouped } from "../lib/format.js";
import { List, matcher } from "../lib/list.js";
import { button, select } from "../lib/widgets.js";
import { bank, find, inherited, names } from "../state/bank.js";
import { showCreator } from "./creator.js";
import { containerOf } from "./nodes.js";

/** @type {[string, string][]} */
const KINDS = [
  ["events", "Events"],
  ["sounds", "Sounds"],
  ["parameters", "Parameters"],
  ["switches", "Switches"],
  ["states", "States"],
];

/**
 * @param {(kind: string, name: string) => void} choose
 * @param {() => void} play
 */
export function browser(choose, play) {
  let [kind, chosen] = ["events", ""];
  const note = (/** @type {string} */ name) => {
    const entry = find(kind, name);
    return String((entry && kind === "events" ? inherited(entry, "bus") : containerOf(entry?.value)) ?? "");
  };
  const list = new List({
    label: "Names",
    cells: (/** @type {string} */ name) => [name, note(name)],
    choose: (name) => choose(kind, name),
  });
  const search = list.searchBox("Search", () => filter());
  const count = h("span", { class: "dim" });
  const kinds = select("Kind", KINDS, kind, (wanted) => choose(wanted, names(wanted)[0] ?? ""));
  search.setAttribute("aria-keyshortcuts", "/");
  search.addEventListener("keydown", ({ key }) => {
    if (key !== "Enter" || list.items[0] === undefined) return;
    if (list.index < 0) choose(kind, list.items[0]);
    list.element.focus();
  });
  list.element.addEventListener("dblclick", play);

  /** What each name is found by, kept from one key to the next. */
  let searched = { of: "", texts: [""] };

  function filter() {
    const [all, matches] = [names(kind), matcher(search.value)];
    if (search.value && searched.of !== `${kind} ${bank.revision}`) {
      searched = { of: `${kind} ${bank.revision}`, texts: all.map((name) => `${name} ${note(name)}`) };
    }
    const found = search.value ? all.filter((_, index) => matches(searched.texts[index] ?? "")) : all;
    list.set(found, found.indexOf(chosen));
    setText(count, [found, ...(search.value ? [all] : [])].map(({ length }) => grouped(length)).join(" of "));
  }

  const create = button("New…", () => showCreator(kind, choose), { "aria-keyshortcuts": "n" });
  return {
    element: h(
      "section",
      { class: "panel browser", "aria-label": "Browser" },
      h("header", {}, kinds, count, create),
      search,
      list.element,
    ),

    /**
     * @param {string} shownKind
     * @param {string} name
     */
    show(shownKind, name) {
      const isOther = shownKind !== kind || name !== chosen;
      if (shownKind !== kind) search.value = "";
      [kinds.value, kind, chosen] = [shownKind, shownKind, name];
      filter();
      if (isOther) list.reveal();
    },
  };
}
