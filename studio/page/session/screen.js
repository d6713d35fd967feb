// The session that is running, beside one that is simulated.

import { h, isShown, setChildren, setText } from "../lib/dom.js";
import { byName } from "../lib/format.js";
import { button, hint, panel, select } from "../lib/widgets.js";
import { ask, explain } from "../state/api.js";
import { bank } from "../state/bank.js";
import { live, liveChanged } from "../state/live.js";
import { outcome } from "./outcome.js";
import { present } from "./present.js";

/** @type {[string, string][]} */
const LINKS = [
  ["", "Links as written"],
  ["lan", "All on LAN"],
  ["wifi", "All on Wi-Fi"],
  ["wan", "All on WAN"],
  ["bad", "All on bad links"],
];

function example() {
  const peers = ['[[peers]]\nname = "ana"\nlink = "wan"', '[[peers]]\nname = "bo"\nlink = "bad"'];
  const cue = '[[cues]]\nat = 2\nby = "ana"\npost = "EVENT"\nto = "all"';
  const text = [`bank = ${JSON.stringify(bank.root)}\nseconds = 5`, ...peers, cue].join("\n\n");
  return [
    hint("The bank's folder has no scene with peers. Save one like this beside the bank, as scene.toml:"),
    h("pre", {}, text),
  ];
}

export function sessionScreen() {
  const [now, result] = [present(), h("div", { class: "outcome" })];
  const [scenes, links] = [select("Scene", [], "", () => {}), select("Links", LINKS, "", () => {})];
  const seed = h("input", {
    type: "text",
    inputmode: "numeric",
    class: "seed",
    placeholder: "Seed",
    "aria-label": "Seed",
  });
  const start = button("Run", run, { class: "primary wide" });
  /** @type {ReturnType<typeof outcome> | null} */
  let shown = null;
  let [isRunning, listedAt] = [false, -Infinity];

  /** @param {string} cause */
  const refuse = (cause) => setChildren(result, h("p", { class: "refusal", role: "alert" }, cause));

  async function run() {
    if (isRunning) return ask("cancel_simulation").catch((error) => refuse(explain(error)));
    shown?.stop();
    shown = null;
    if (!/^\d{0,9}$/.test(seed.value.trim())) return refuse("a seed is a whole number of up to 9 digits");
    isRunning = true;
    setChildren(result, h("progress", { "aria-label": "Simulating" }));
    try {
      shown = outcome(
        await ask("simulate", {
          scene: scenes.value,
          link: links.value || null,
          seed: seed.value.trim() ? Number(seed.value) : null,
        }),
      );
      setChildren(result, shown.element);
    } catch (error) {
      refuse(explain(error));
    }
    isRunning = false;
  }

  async function listScenes() {
    /** @type {string[]} */
    const found = (await ask("folder")).scenes.sort(byName);
    const chosen = scenes.value;
    setChildren(
      scenes,
      found.map((name) => h("option", { selected: name === chosen, value: name }, name)),
    );
    start.disabled = scenes.hidden = !found.length;
    if (!shown && !isRunning)
      setChildren(
        result,
        found.length ? hint("Run a scene to see who hears what and when. It uses your unsaved changes.") : example(),
      );
  }

  const element = h(
    "div",
    { class: "screen session" },
    now.element,
    panel("Simulation", [scenes, links, seed, start], result),
  );
  liveChanged.listen(() => {
    if (!isShown(element) || !live.engine || !bank.schema) return void (listedAt = -Infinity);
    // While there is none, the user may be writing one.
    if (listedAt < 0 || (!scenes.length && performance.now() > listedAt + 2000)) {
      listedAt = performance.now();
      listScenes().catch(() => (listedAt = -Infinity));
    }
    now.show(live.engine);
    shown?.show();
    setText(start, isRunning ? "Cancel" : "Run");
    result.querySelector("progress")?.setAttribute("value", String(live.progress));
  });
  return element;
}
