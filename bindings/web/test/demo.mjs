// `./x demo web`: serves the example and its relay. Given a folder, it plays both players itself and records them.

import { writeFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";

import { launch, serveSite, startRelay, wav } from "./rig.mjs";

const [site, relay] = [await serveSite(), await startRelay(`${process.env.CUEWIRE_SITE}/game.cwb`)];
const address = (name) => `${site.url}/?name=${name}&relay=${relay.url}`;
const folder = process.argv[2];

async function enter(context, name) {
  const page = await context.newPage();
  await page.goto(address(name));
  await page.exposeFunction("hears", (event) => console.log(`${name} hears the other's ${event}`));
  await page.evaluate(async () => {
    const [{ engine }, { tap }] = await Promise.all([import("/main.js"), import("/test/tap.js")]);
    engine.on("notice", ({ what, origin, event }) => what === "started" && origin !== "local" && globalThis.hears(event));
    globalThis.recording = { take: await tap(engine), rate: engine.node.context.sampleRate };
  });
  return page;
}

async function save(page, name) {
  const { rate, base64 } = await page.evaluate(async () => {
    const { take, rate } = globalThis.recording;
    return { rate, base64: new Uint8Array((await take()).buffer).toBase64() };
  });
  await writeFile(`${folder}/${name}.wav`, wav(Buffer.from(base64, "base64"), rate, 2));
  console.log(`${folder}/${name}.wav`);
}

if (folder) {
  const browser = await launch();
  const context = await browser.newContext({ viewport: { width: 720, height: 640 } });
  const walk = (page, x, y) => page.click("canvas", { position: { x, y } });
  const ana = await enter(context, "ana");
  await walk(ana, 200, 100);
  await sleep(1500);
  const ben = await enter(context, "ben");
  await walk(ben, 560, 330);
  await sleep(3500);
  await Promise.all([walk(ana, 100, 380), walk(ben, 400, 40)]);
  await sleep(3000);
  await Promise.all([save(ana, "ana"), save(ben, "ben")]);
  await ben.screenshot({ path: `${folder}/ben.png` });
  await browser.close();
  await relay.close();
  site.close();
} else {
  console.log(`Open each in a window of its own, and press Ctrl-C here to end:\n  ${address("ana")}\n  ${address("ben")}`);
}
