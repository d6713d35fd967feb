// One of two players in a yard. The page's query gives its `name` and the `relay`.

import { Engine } from "cuewire";

import { Yard } from "./yard.js";

const STRIDE = 0.9;

const query = new URLSearchParams(location.search);
const name = query.get("name") ?? "ana";
const yard = new Yard(document.querySelector("canvas"), name);
const say = (text) => (document.querySelector("#status").textContent = text);
query.set("name", name === "ana" ? "ben" : "ana");
document.querySelector("#other").href = `?${query}`;

export const engine = await Engine.start({ bank: "game.cwb" });
engine.on("error", (error) => say(error.message));

// Whoever finds no music starts it. A joiner hears it from where it has got to.
let music;
async function keepMusicPlaying() {
  const loops = await engine.sessionLoops();
  if (loops.length === 0) engine.postLoop("music");
}

engine.on("notice", (notice) => {
  if (notice.what === "snapshot_applied") setTimeout(keepMusicPlaying, 300);
  if (notice.notice !== "play") return;
  if (notice.event === "music" && notice.what === "started") music = notice.play;
  if (notice.play === music && notice.what === "finished") setTimeout(keepMusicPlaying, 300);
  if (notice.event === "step" && notice.what === "started") yard.showStep(notice.origin === "local");
});
await engine.join(query.get("relay"), { name });

let walked = 0;
yard.onMove = ([x, z], distance) => {
  engine.setListener([x, 1.7, z]);
  walked += distance;
  if (walked < STRIDE) return;
  walked = 0;
  engine.post("step", { position: [x, 0, z], to: "all" });
};

setInterval(async () => {
  const [{ phase }, seconds] = await Promise.all([engine.sessionStatus(), music && engine.playhead(music)]);
  const playing = seconds ? `The music is ${seconds.toFixed(1)} s into its loop.` : "";
  say(engine.node.context.state === "running" ? `You are ${name}, ${phase}. ${playing}` : "Click, or press a key, for sound.");
}, 200);
