// Shows the tree of containers, and in it what is playing.

import { labelOf, unitOf } from "../form/units.js";
import { h } from "../lib/dom.js";
import { findByKey, redraw } from "../lib/redraw.js";
import { hint } from "../lib/widgets.js";
import { isSound } from "../state/paths.js";
import { MOST_NODES } from "./nodes.js";
import { forgetPictures, waveform } from "./waveform.js";

/** @import { Json } from "../lib/json.js" */
/** @import { TreeNode } from "./nodes.js" */

/** @param {Json} table */
function summary(table) {
  const text = (/** @type {string} */ key) => `${String(table[key]).replace("-", "−")} ${unitOf(key)}`;
  const levels = ["volume_db", "pitch_cents", "tempo", "bars", "rate_hz"].filter((key) => table[key]).map(text);
  const spreads = ["vary_db", "vary_cents"].filter((key) => table[key]).map((key) => `±${text(key)}`);
  const flags = ["loop", "stream", "continuous", "curves"].filter((key) => table[key]).map(labelOf);
  return [table.by && `by ${table.by}`, ...levels, ...spreads, ...flags].filter(Boolean).join(" · ");
}

/** @param {(id: string) => void} choose */
export function tree(choose) {
  const element = h("div", { class: "tree", role: "tree", "aria-label": "Containers" });
  /** @type {{ sound: string, row: HTMLElement, showPlayhead: (seconds: number | undefined) => void }[]} */
  let clips = [];
  let [drawn, chosen] = ["", ""];

  element.addEventListener("keydown", (event) => {
    const rows = [...element.querySelectorAll("div[role=treeitem]")];
    const at = rows.findIndex((row) => row === event.target);
    const next = rows[{ ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: rows.length - 1 }[event.key] ?? -1];
    if (!(next instanceof HTMLElement)) return;
    event.preventDefault();
    next.click();
    next.focus();
  });

  /** @param {TreeNode} node */
  function rowOf({ id, depth, role, kind, name, value, sound, segment }) {
    const picture = sound ? waveform(sound, segment) : null;
    const title = h(
      "div",
      { class: "title" },
      role && h("em", {}, role),
      kind !== "file" && h("span", { class: `badge ${kind}` }, kind),
      h("b", {}, name),
    );
    const about = h(
      "div",
      { class: "about", style: { paddingLeft: `${10 + 14 * depth}px` } },
      title,
      h("small", {}, summary(value)),
    );
    const state = {
      "aria-level": depth + 1,
      "aria-selected": id === chosen,
      tabindex: id === chosen ? 0 : -1,
      "data-key": id,
    };
    const row = h(
      "div",
      { role: "treeitem", class: picture ? "clip" : "", onclick: () => choose(id), ...state },
      about,
      picture?.element,
    );
    if (sound && picture) clips.push({ sound, row, showPlayhead: picture.showPlayhead });
    return row;
  }

  return {
    element,

    /**
     * @param {TreeNode[]} nodes
     * @param {string} id The chosen one's.
     * @param {unknown} pictures Changes when any clip's picture may have.
     */
    show(nodes, id, pictures) {
      const rows = nodes.map((node) => [
        node.id,
        node.role,
        node.kind,
        node.name,
        node.sound,
        summary(node.value),
        node.segment?.entry_beats,
        node.segment?.beats_per_bar,
      ]);
      const now = JSON.stringify([rows, pictures]);
      chosen = id;
      if (now !== drawn) {
        redraw(element, () => {
          forgetPictures();
          clips = [];
          return [nodes.map(rowOf), nodes.length >= MOST_NODES && hint(`Only the first ${MOST_NODES} rows are shown.`)];
        });
      }
      drawn = now;
      const current = findByKey(element, id);
      for (const row of element.querySelectorAll("[role=treeitem]")) {
        row.setAttribute("aria-selected", String(row === current));
        row.setAttribute("tabindex", row === current ? "0" : "-1");
      }
    },

    /**
     * @param {string[]} picked The clips of the last post.
     * @param {[string, number][]} playing Each clip that sounds now, with its place.
     */
    showPlays(picked, playing) {
      for (const { sound, row, showPlayhead } of clips) {
        row.classList.toggle(
          "picked",
          picked.some((clip) => isSound(clip, sound)),
        );
        showPlayhead(playing.find(([clip]) => isSound(clip, sound))?.[1]);
      }
    },
  };
}
