// `./x bench web`: the same voices in the engine and as Web Audio nodes, each in an offline context.

import { writeFileSync } from "node:fs";

import { launch, serveSite } from "./rig.mjs";

const [VOICES, SECONDS, ROUNDS] = [256, 10, 5];

// A second of 16-bit noise.
const header = Buffer.from("524946462477010057415645666d7420100000000100010080bb000000770100020010006461746100770100", "hex");
const noise = Int16Array.from({ length: 48_000 }, (_, frame) => ((frame * frame * 7919) % 201) - 100);
writeFileSync(`${process.env.CUEWIRE_SITE}/noise.wav`, Buffer.concat([header, Buffer.from(noise.buffer)]));
const event = (name, keys) => `events.${name} = { play = "noise.wav", loop = true, ${keys} }\n`;
const events = ["high", "fast"].map((it) => event(it, `quality = "${it}"`) + event(`${it}_3d`, `quality = "${it}", range = [1, 100]`));
writeFileSync(`${process.env.CUEWIRE_SITE}/noise.toml`, events.join(""));

async function nanoseconds({ VOICES, SECONDS, engine: quality, row }) {
  const context = new OfflineAudioContext(2, 48_000 * SECONDS, 48_000);
  const cents = (voice) => (row === "plain" ? 0 : (voice * 700) / VOICES - 350);
  const place = (voice) => [5 * Math.cos(voice), 0, 5 * Math.sin(voice)];
  const voices = [...Array(VOICES).keys()];
  let engine;
  if (quality) {
    const { Engine } = await import("/node_modules/cuewire/dist/index.js");
    engine = await Engine.start({ bank: "noise.toml", context });
    for (const voice of voices) {
      const [event, position] = row === "3D" ? [`${quality}_3d`, place(voice)] : [quality];
      engine.post(event, { position, pitchCents: cents(voice), volumeDb: -6, age: voice / VOICES });
    }
    await engine.time();
  } else {
    const buffer = await context.decodeAudioData(await (await fetch("noise.wav")).arrayBuffer());
    for (const voice of voices) {
      const [positionX, , positionZ] = place(voice);
      const source = new AudioBufferSourceNode(context, { buffer, loop: true, detune: cents(voice) });
      const level = row === "3D" ? new PannerNode(context, { positionX, positionZ }) : new GainNode(context, { gain: 0.5 });
      source.connect(level).connect(context.destination);
      source.start(0, voice / VOICES);
    }
  }
  const began = performance.now();
  const rendered = await context.startRendering();
  const taken = performance.now() - began;
  if (!rendered.getChannelData(0).subarray(-128).some(Boolean)) throw new Error("it was silent");
  await engine?.close();
  return (taken * 1e6) / (VOICES * SECONDS * 48_000);
}

const [site, browser] = [await serveSite(), await launch()];
const page = await browser.newPage();
await page.goto(`${site.url}/blank.html`);
const table = {};
for (const row of ["plain", "pitched", "3D"]) {
  const times = { high: [], fast: [], nodes: [] };
  for (let round = 0; round < ROUNDS; round++) {
    for (const name in times) times[name].push(await page.evaluate(nanoseconds, { VOICES, SECONDS, row, engine: name !== "nodes" && name }));
  }
  const median = (all) => Number(all.sort((a, b) => a - b)[ROUNDS >> 1].toFixed(2));
  table[row] = Object.fromEntries(Object.entries(times).map(([name, all]) => [name, median(all)]));
}
console.log(`Nanoseconds for each voice and frame, with ${VOICES} voices in Chromium ${browser.version()}; medians of ${ROUNDS}.`);
console.table(table);
await browser.close();
site.close();
