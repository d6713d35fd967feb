import { h } from "../lib/dom.js";
import { button } from "../lib/widgets.js";
import { liveChanged } from "../state/live.js";

/**
 * One screen is shown at a time, and the address remembers which.
 * @param {Record<string, HTMLElement>} screens
 */
export function tabs(screens) {
  const all = Object.entries(screens).map(([name, screen], index) => {
    const attributes = { role: "tab", title: `${name} (${index + 1})`, "aria-keyshortcuts": index + 1 };
    screen.setAttribute("role", "tabpanel");
    screen.setAttribute("aria-label", name);
    return { name, screen, tab: button(name, () => show(name), attributes) };
  });

  /** @param {string} wanted */
  function show(wanted) {
    for (const { name, screen, tab } of all) {
      screen.hidden = name !== wanted;
      tab.setAttribute("aria-selected", String(name === wanted));
    }
    history.replaceState(null, "", `${location.pathname}${location.search}#${wanted.toLowerCase()}`);
    liveChanged.send();
  }

  show((all.find(({ name }) => `#${name.toLowerCase()}` === location.hash) ?? all[0])?.name ?? "");
  return {
    list: h(
      "nav",
      { role: "tablist" },
      all.map(({ tab }) => tab),
    ),
    panels: all.map(({ screen }) => screen),
  };
}
