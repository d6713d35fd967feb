import { h, setText } from "../lib/dom.js";
import { button, iconButton } from "../lib/widgets.js";
import { meter } from "../mix/meter.js";
import { heldPeak } from "../mix/peak.js";
import { bank } from "../state/bank.js";
import { run } from "../state/edits.js";
import { live, liveChanged } from "../state/live.js";
import { showShortcuts } from "./shortcuts.js";

/** @param {HTMLElement} tabs */
export function topBar(tabs) {
  const [name, peak, master] = [h("span", { class: "bank-name" }), heldPeak("master", "Output peak"), meter("across")];
  const undo = button("Undo", () => run("undo"), { title: "Ctrl+Z" });
  const redo = button("Redo", () => run("redo"), { title: "Ctrl+Shift+Z" });
  const save = button("Save", () => run("save"), { title: "Ctrl+S", class: "primary" });

  liveChanged.listen(() => {
    const { can_undo, can_redo, unsaved } = live.summary;
    [undo.disabled, redo.disabled, save.disabled] = [!can_undo, !can_redo, !unsaved.length];
    setText(name, `${bank.root ?? "No bank file"}${unsaved.length ? " • unsaved" : ""}`);
    name.title = bank.folder;
    const bus = live.engine?.buses.find(({ parent }) => parent === null);
    master.show(bus);
    peak.show();
  });

  const brand = h("h1", {}, h("img", { src: "icon.svg", alt: "" }), "Cuewire ", h("span", {}, "Studio"));
  const help = iconButton("?", "Keys", showShortcuts);
  return h("header", { class: "top-bar" }, brand, tabs, name, master.element, peak.element, undo, redo, save, help);
}
