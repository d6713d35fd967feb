// Chooses among the sound files of the bank's folder.

import { h, setText } from "../lib/dom.js";
import { byName, counted } from "../lib/format.js";
import { List, matcher } from "../lib/list.js";
import { button } from "../lib/widgets.js";
import { ask, explain } from "../state/api.js";
import { bank } from "../state/bank.js";

/** @param {(files: string[]) => void} changed */
export function filePicker(changed = () => {}) {
  /** @type {Set<string>} In the order in which they were chosen. */
  const chosen = new Set();
  /** @type {string[]} */
  let all = [];
  const list = new List({
    label: "Files",
    cells: (/** @type {string} */ file) => [file, Object.hasOwn(bank.sounds, file) ? "in use" : ""],
    isTicked: (file) => chosen.has(file),
    toggle: (file) => tick([file], !chosen.has(file)),
  });
  const search = list.searchBox("Search files", () => list.set(all.filter(matcher(search.value)), 0));
  const count = h("span", { class: "dim" }, "Reading the folder…");

  /**
   * @param {string[]} files
   * @param {boolean} isChosen
   */
  function tick(files, isChosen) {
    files.forEach((file) => (isChosen ? chosen.add(file) : chosen.delete(file)));
    setText(count, `${chosen.size} of ${counted(all.length, "file")}`);
    list.draw();
    changed([...chosen]);
  }

  ask("folder").then(
    ({ sounds, complete }) => {
      // Those that the bank already plays may lie outside its folder.
      all = [...new Set([...sounds, ...Object.keys(bank.sounds)])].sort(byName);
      list.set(all.filter(matcher(search.value)), 0);
      const found = all.length ? counted(all.length, "file") : `No sound files in ${bank.folder}`;
      setText(count, complete ? found : `${found}; the folder is too large to list whole`);
    },
    (error) => setText(count, explain(error)),
  );
  const tools = [button("All shown", () => tick(list.items, true)), button("None", () => tick(all, false))];
  return {
    chosen,
    element: h("div", { class: "file-picker" }, h("div", { class: "line" }, search, count, tools), list.element),
  };
}
