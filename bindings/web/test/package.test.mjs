// The installed package, in Chromium, judged by what it plays.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";

import { launch, serveSite, startRelay, wav } from "./rig.mjs";

const folder = process.env.CUEWIRE_SITE;
const cuewire = (...args) => execFileSync(process.env.CUEWIRE_PROGRAM, args, { cwd: folder, encoding: "utf8" });

// `clock` is 20 s in which a sample is a fortieth of its own time.
const clip = (name, seconds, sample) =>
  writeFileSync(`${folder}/${name}.wav`, wav(Buffer.from(Float32Array.from({ length: seconds * 48_000 }, (_, at) => sample(at)).buffer), 48_000, 1));
clip("clock", 20, (frame) => frame / 48_000 / 40);
clip("en #1", 1, () => 0.25);
clip("de #1", 1, () => 0.125);
writeFileSync(
  `${folder}/test.toml`,
  `languages = ["en", "de"]
  parameters.isOpen = {}
  events.clock = { play = "clock.wav", loop = true, sync = "locked" }
  events.voice.play = "@live"
  events.stream = { play = "clock.wav", stream = true }
  events."hüm" = { play = "{language} #1.wav", loop = true, range = [1, 11], attenuation = "linear" }`,
);
writeFileSync(`${folder}/level.toml`, Array.from({ length: 5000 }, (_, it) => `events.e${it}.play = "long.wav"\n`).join(""));
clip("long", 120, (frame) => (frame % 2 ? 0.5 : 0.25));
cuewire("pack", "test.toml", "-o", "test.cwb");
cuewire("pack", "level.toml", "-o", "level.cwb");
writeFileSync(`${folder}/cut.cwb`, readFileSync(`${folder}/test.cwb`).subarray(0, 1000));

const [site, browser] = [await serveSite(), await launch("--autoplay-policy=document-user-activation-required")];
after(async () => {
  await browser.close();
  site.close();
});

/** Runs `script` in the page, with `engine`, `take`, `notices`, `errors` and what tap.js exports as its argument. */
const run = (page, script, value) => page.evaluate(`(${script})(globalThis.rig, ${JSON.stringify(value)})`);

async function open(t, bank = "test.cwb") {
  const page = await browser.newPage();
  const uncaught = [];
  page.on("pageerror", (error) => uncaught.push(error));
  t.after(() => page.close().then(() => assert.deepEqual(uncaught, [])));
  await page.goto(`${site.url}/blank.html`);
  await page.evaluate(async (bank) => {
    const [cuewire, tools] = await Promise.all([import("/node_modules/cuewire/dist/index.js"), import("/test/tap.js")]);
    const engine = await cuewire.Engine.start({ bank, channels: 1, context: new AudioContext({ sampleRate: 48_000 }) });
    const [notices, errors, take] = [[], [], await tools.tap(engine)];
    engine.on("notice", (notice) => notices.push(notice));
    engine.on("error", (error) => errors.push(error.message));
    const hears = (level) => tools.until(`a level of ${level}`, async () => Math.abs((await take()).at(-1) - level) < 1e-4);
    const told = (what) => tools.until(what, () => notices.find((notice) => notice.what === what));
    globalThis.rig = { ...cuewire, ...tools, engine, notices, errors, take, hears, told };
  }, bank);
  return page;
}

test("a pack needs no compiler, and each module is at most 1 MB with gzip", async (t) => {
  await open(t);
  assert.deepEqual(site.asked.flatMap((path) => path.match(/\w+\.wasm/) ?? []).sort(), ["loader.wasm", "player.wasm"]);
  for (const name of ["player", "loader", "compiler"]) {
    const size = gzipSync(readFileSync(`${folder}/node_modules/cuewire/dist/${name}.wasm`)).length;
    t.diagnostic(`${name}.wasm: ${size} bytes`);
    assert.ok(size <= 1_000_000);
  }
});

test("its types take a game's calls, and refuse a misspelt one", () => {
  const calls = `import { Engine } from "cuewire";
    const engine = await Engine.start({ bank: "game.cwb", capacities: { liveSources: 2 } });
    engine.stop(engine.post("step", { position: [0, 0, 1], to: { allBut: "ana" }, quantize: "bar" }), { fade: 1 });
    engine.on("notice", (notice) => notice.notice === "beat" && notice.bar);
    // @ts-expect-error
    engine.post("step", { volume: 1 });`;
  writeFileSync(`${folder}/game.ts`, calls);
  execFileSync(`${import.meta.dirname}/../node_modules/.bin/tsc`, ["--noEmit", "--strict", "--module", "nodenext", "game.ts"], { cwd: folder, stdio: "inherit" });
});

for (const bank of ["test.cwb", "test.toml"]) {
  test(`${bank} plays in 3D and in each language, with no isolation`, async (t) => {
    const page = await open(t, bank);
    const seen = await run(page, async ({ engine, hears, told, errors, until }) => {
      engine.setEmitters([{ emitter: 7, position: [9, 9, 9], forward: [1, 0, 0] }, { emitter: "lamp", position: [0, 0, -6] }]);
      const play = engine.post("hüm", { emitter: "lamp", parameters: { isOpen: 1 } });
      await hears(0.125);
      await engine.setLanguage("de");
      engine.post("hüm", { position: [0, 0, -1] });
      await hears(0.25);
      engine.stop(play);
      await hears(0.125);
      const finished = await told("finished");
      engine.setVolume(play, -6);
      engine.post("hum");
      await until("an error", () => errors.length);
      const { plays, recentPosts } = await engine.status();
      return { isolated: crossOriginIsolated, isNamed: finished.play === play && recentPosts[0].play === play, errors, plays, fingerprint: engine.bank.fingerprint };
    });
    assert.match(seen.errors.join("|"), /^post: [^|]*did you mean `hüm`[^|]*$/);
    const { fingerprint } = JSON.parse(cuewire("check", "test.toml", "--json"));
    assert.deepEqual({ ...seen, errors: 0 }, { isolated: false, isNamed: true, errors: 0, plays: 1, fingerprint });
  });
}

test("a stream gives every sample of its file while a level loads and unloads", async (t) => {
  const seen = await run(await open(t), async ({ engine, take, sleep, hears }) => {
    engine.post("stream");
    await sleep(0.5);
    const { events } = await engine.loadBank("level.cwb");
    const samples = (await take()).filter((_, at) => at % 2 === 0);
    const first = samples.findIndex(Boolean) - 1;
    const wrong = samples.subarray(first, first + 19 * 48_000).findIndex((sample, frame) => sample !== Math.fround(frame / 48_000 / 40));
    engine.stopAll();
    engine.post("e4999");
    await engine.unloadBank("level.cwb");
    await hears(0.5);
    return { wrong, isLong: samples.length - first > 24_000, events: [events.length, engine.bank.events.length] };
  });
  assert.deepEqual(seen, { wrong: -1, isLong: true, events: [5004, 4] });
});

test("a live source plays what is pushed, and a context that the game suspends or closes is left so", async (t) => {
  const seen = await run(await open(t), async ({ engine, hears, sleep }) => {
    const voice = engine.postLive("voice", 48_000, { buffer: 5, driftCorrection: false });
    engine.push(voice, new Float32Array(5 * 48_000).fill(0.375));
    await hears(0.375);
    const { context } = engine.node;
    await context.suspend();
    dispatchEvent(new KeyboardEvent("keydown"));
    await sleep(0.2);
    const { state } = context;
    await context.close();
    return [state, await engine.time().catch((error) => error.message)];
  });
  assert.deepEqual(seen, ["suspended", "the engine has been closed"]);
});

test("mistakes are errors that name their cause, and the old bank plays on", async (t) => {
  const said = await run(await open(t), async ({ engine, Engine, hears }) => {
    const attempts = [
      () => engine.loadBank("cut.cwb"),
      () => engine.loadBank("nowhere.cwb"),
      () => engine.unloadBank("level.cwb"),
      () => engine.setLanguage("fr"),
      () => engine.join("http://127.0.0.1/"),
      () => engine.meter("music"),
      () => engine.setListener([NaN, 0, 0]),
      () => engine.setEmitter(5n, [0, 0, 0]),
      () => engine.setEmitters([{ emitter: 1, place: [0, 0, 0] }]),
      () => Engine.start({ channels: 3 }),
      () => Engine.start({ capacities: { voice: 3 } }),
      async () => {
        engine.post("hüm");
        await hears(0.25);
        await Promise.all([engine.close(), engine.close()]);
        engine.post("hüm");
      },
    ];
    const said = [];
    for (const attempt of attempts) await Promise.resolve().then(attempt).then(() => said.push("no error"), (error) => said.push(error.message));
    return said;
  });
  const causes = [/cut short/, /nowhere.cwb/, /not loaded/, /`fr`/, /ws:/, /`music`/, /finite/, /bigint/, /`place`/, /channels/, /`voice`/, /closed/];
  causes.forEach((cause, index) => assert.match(said[index], cause));
});

test("before the first click it keeps time in silence, and then plays from where it has got to", async (t) => {
  const page = await browser.newPage();
  t.after(() => page.close());
  // Whatever a test evaluates counts as a click, so the page is left to itself.
  const script = `import { Engine } from "./node_modules/cuewire/dist/index.js";
    import { tap, until } from "./test/tap.js";
    const engine = await Engine.start({ bank: "test.cwb", channels: 1 });
    const [take, play] = [await tap(engine), engine.post("clock")];
    await until("a second", async () => (await engine.playhead(play)) > 1);
    console.log(engine.node.context.state);
    console.log(40 * (await until("sound", async () => (await take()).find(Boolean))));`;
  writeFileSync(`${folder}/click.html`, `<!doctype html><link rel="icon" href="data:,"><script type="module">${script}</script>`);
  const logged = async () => (await page.waitForEvent("console", (message) => message.type() === "log")).text();
  const [state] = await Promise.all([logged(), page.goto(`${site.url}/click.html`)]);
  assert.equal(state, "suspended");
  const [seconds] = await Promise.all([logged(), page.mouse.click(10, 10)]);
  assert.ok(Number(seconds) > 1, seconds);
});

test("it shares a native player's locked loop, under the relay's key, while its page is stalled or its output suspended", async (t) => {
  const relay = await startRelay(`${folder}/test.cwb`, "--key", "sesame");
  const socket = ["--socket", `${folder}/native.sock`];
  const native = spawn(process.env.CUEWIRE_PROGRAM, ["serve", "test.cwb", "--output", "null", ...socket, "--json"], { cwd: folder });
  t.after(() => Promise.all([relay.close(), native.kill() && once(native, "exit")]));
  await once(native.stdout, "data");
  const send = (...words) => JSON.parse(cuewire("send", "--json", ...socket, ...words));
  send("/join", relay.address, "key", "sesame");
  while (send("/session_status").phase !== "joined");
  send("/post", "clock", "name", "music", "lasting", "true", "start", String(send("/time").session_time + 0.5));
  const page = await open(t);
  const refusal = await run(page, async ({ engine, told, notices }, url) => {
    await engine.join(url, { key: "barley" });
    const { cause } = await told("ended");
    notices.length = 0;
    await engine.join(url, { key: "sesame", name: "ana" });
    await told("started");
    return JSON.stringify(cause);
  }, relay.url);
  assert.match(refusal, /key/);

  // Its page does nothing for longer than a server waits for a silent peer.
  const offset = ({ engine, take, sleep }) => sleep(1).then(() => Promise.all([take(), engine.time()])).then(([samples, time]) => time.sessionTime - 40 * samples.at(-1));
  const before = await run(page, offset);
  await run(page, () => {
    for (const end = Date.now() + 7000; Date.now() < end; );
  });
  await run(page, ({ engine, sleep }) => engine.suspendOutput().then(() => sleep(2)).then(() => engine.resumeOutput()));
  const later = await run(page, offset);
  assert.ok(Math.abs((later - before + 10) % 20 - 10) < 0.25, `${before} became ${later}`);
  const news = await run(page, ({ notices, engine }) => {
    engine.postLoop("hüm");
    return notices.filter((notice) => notice.notice === "session").map((notice) => notice.what);
  });
  assert.deepEqual(news, ["joined", "snapshot_applied"]);
  for (const end = Date.now() + 30_000; send("/session_loops").loops.length < 2; ) assert.ok(Date.now() < end);
});

test("it comes back to a relay that was killed, and announces its loop again", async (t) => {
  let relay = await startRelay(`${folder}/test.cwb`);
  t.after(() => relay.close());
  const [ana, ben] = [await open(t), await open(t)];
  await run(ana, ({ engine, told }, url) => engine.join(url).then(() => told("joined")).then(() => engine.postLoop("hüm")), relay.url);
  await relay.close("SIGKILL");
  await run(ana, ({ told }) => told("retrying"));
  relay = await startRelay(`${folder}/test.cwb`, "--websocket", relay.websocket);
  await run(ben, ({ engine, hears }, url) => engine.join(url).then(() => hears(0.25)), relay.url);
  await run(ana, ({ engine }) => engine.close());
  await run(ben, ({ hears }) => hears(0));
});

test("a page hosts another engine over the game's own netcode", async (t) => {
  const phase = await run(await open(t), async ({ engine, Engine, Mailbox, hears }) => {
    const server = await Engine.start({ bank: "test.cwb" });
    const ends = [1, 0].map((other) => new Mailbox((outgoing) => {
      if (outgoing.kind === "connect") ends.forEach((end) => end.deliver({ kind: "connected", connection: 1 }));
      else ends[other].deliver({ ...outgoing, kind: outgoing.kind === "send" ? "received" : "closed" });
    }));
    await server.host(ends[0], { key: "sesame" });
    server.postLoop("hüm", { volumeDb: 20 * Math.log10(0.5) });
    await engine.join(ends[1], { key: "sesame", name: "ana" });
    await hears(0.125);
    server.kick("ana", "");
    await hears(0);
    return (await engine.sessionStatus()).phase;
  });
  assert.equal(phase, "offline");
});
