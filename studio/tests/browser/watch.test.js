import assert from "node:assert/strict";
import { test } from "node:test";

import { RATE, gain, hears, samplesOf, steady } from "./audio.js";
import { enter, field, numberIn, press, project, save, showScreen, shows, until } from "./rig.js";

const BANK = `switches.mood.values = ["calm"]
buses.sfx.volume_db = -3
events.hum = { play = "a.wav", loop = true, bus = "sfx", volume_db = -6, range = [0, 40], attenuation = "linear" }
events.click = { play = "a.wav", cooldown = 1000 }
events.score = { by = "mood", music.calm = { play = "bar.wav", tempo = 240, bars = 1, loop = true }, sync = "locked" }
`;
const FILES = { "bank.toml": BANK, "a.wav": steady(0.5), "bar.wav": steady(0.1, 1) };
const serve = (here, name, ...flags) =>
  here.start("serve", "bank.toml", "--output", `${name}.wav`, "--socket", `${name}.sock`, ...flags);
const sender = (here, name) => (words) => here.run("send", "--socket", `${name}.sock`, ...words.split(" "));

test("the profile says why a post was silent, and each gain of one that was heard", async (t) => {
  const here = project(t, FILES);
  await serve(here, "game");
  const send = sender(here, "game");
  // One is from before the studio came.
  ["post click", "post click", "sync"].forEach(send);
  const { page } = await here.studio("--attach", "game.sock");
  await showScreen(page, "Profile");
  ["post hum 20 0 0", "post hum 0 0 90"].forEach(send);
  const [posts, details] = [page.getByRole("listbox", { name: "Posts" }), field(page, "Post")];
  await until(async () => assert.equal(await posts.getByRole("option").count(), 4));
  await posts.getByText("cooldown").click();
  await shows(details, /Never heard: cooldown\. Its event was posted too recently/);
  await posts.getByText("out of range").click();
  await shows(details, /No listener is within its range/);
  await posts.getByRole("option").nth(1).click();
  await shows(details, /event\s+−6\.0 dB\s+distance\s+−6\.0 dB[^]*buses\.sfx\.volume\s+−3\.0 dB/);
  await page.getByLabel("Silent only").check();
  assert.equal(await posts.getByRole("option").count(), 2);
});

test("the timeline and the map are paused and scrolled back", async (t) => {
  const here = project(t, FILES);
  await serve(here, "game");
  const { page } = await here.studio("--attach", "game.sock");
  await showScreen(page, "Profile");
  const send = sender(here, "game");
  const time = async () => numberIn(await page.locator(".profile .reading").innerText());
  const mapShows = (pattern) =>
    until(async () => assert.match(await page.locator(".map").getAttribute("aria-label"), pattern));
  const passes = async (seconds) => {
    const from = await time();
    await until(async () => (await time()) > from + seconds);
  };
  [
    "room hall 0 0 0 8 4 8",
    "portal gate 4 0 2 hall",
    "listener -1 0 0",
    "emitter car 9 0 -3",
    "post hum emitter car",
  ].forEach(send);
  const before = /listener at x −1\.0 m, z 0\.0 m; 1 room; hum at x 9\.0 m, z −3\.0 m by way of x 4\.0 m, z 2\.0 m/;
  await mapShows(before);
  await passes(0.6);
  await press(page, "Pause");
  const paused = await time();
  await until(() => send("time").frame / RATE > paused + 0.5);
  ["emitter car 1 0 1 teleport true", "post click"].forEach(send);
  assert.equal(await time(), paused);
  await mapShows(before);
  await press(page, "Resume");
  await mapShows(/hum at x 1\.0 m, z 1\.0 m$/);
  await shows(page.getByRole("listbox", { name: "Posts" }), /click/);
  await field(page, "Time").fill(String(paused));
  await mapShows(before);
  assert.doesNotMatch(await page.getByRole("listbox", { name: "Posts" }).innerText(), /click/);
});

test("a session shows its peers, loops and music", async (t) => {
  const here = project(t, FILES);
  const { host } = await serve(here, "host", "--host", "127.0.0.1:0");
  await serve(here, "ana", "--join", host, "--name", "<i>ana</i>");
  sender(here, "host")("post score lasting true");
  const [hosts, anas] = [
    (await here.studio("--attach", "host.sock")).page,
    (await here.studio("--attach", "ana.sock")).page,
  ];
  for (const page of [hosts, anas]) {
    await showScreen(page, "Session");
    await shows(field(page, "Shared loops"), /score/);
    await shows(field(page, "Music"), /score\s+Value\s+calm[^]*Beat\s+[1-4]\s+Tempo\s+240 BPM/);
  }
  await shows(field(hosts, "Peers"), /hosting[^]*<i>ana<\/i>\s+[\d.]+ ms\s+[\d.]+ %\s+[\d.]+ ms/);
  await shows(field(anas, "Peers"), /joined[^]*[\d.]+ ms\s+[\d.]+ %\s+[\d.]+ ms/);
});

test("a scene runs with unsaved changes, and each peer is heard as `simulate` renders it", async (t) => {
  const scene = `bank = "bank.toml"
    seconds = 3
    peers = [{ name = "ana" }, { name = "bo", link = { up_ms = 100, down_ms = 100 } }, { name = "cy", join = 2.5 }]
    cues = [{ at = 2, by = "ana", post = "click", to = "all" }]`;
  const here = project(t, { ...FILES, "scenes.toml": scene });
  const { page } = await here.studio();
  await enter(page, "volume", "-20");
  await shows(page.locator(".bank-name"), /unsaved/);
  await showScreen(page, "Session");
  await field(page, "Scene").getByText("scenes.toml").waitFor({ state: "attached" });
  await press(page, "Run");
  await shows(field(page, "Simulation"), /click\s+2\.000 s\s+ana\s+\+\d\.\d ms\s+\+1[01]\d\.\d ms\s+not joined/);

  await save(page);
  here.run("simulate", "scenes.toml", "-o", "out");
  await page.evaluate(() => {
    const { start } = AudioBufferSourceNode.prototype;
    AudioBufferSourceNode.prototype.start = function (...args) {
      const left = this.buffer.getChannelData(0);
      window.played = {
        first: left.findIndex(Boolean),
        peak: left.reduce((a, b) => Math.max(a, b)),
        frames: left.length,
      };
      start.apply(this, args);
    };
  });
  for (const peer of ["bo", "ana", "cy"]) {
    const left = samplesOf(here.path(`out/${peer}.wav`)).filter((_, at) => at % 2 === 0);
    const expected = {
      first: left.findIndex(Boolean),
      peak: left.reduce((a, b) => Math.max(a, b)),
      frames: left.length,
    };
    assert.equal(expected.peak.toFixed(4), peer === "cy" ? "0.0000" : "0.0500");
    await press(page, `Listen as ${peer}`);
    await until(async () => assert.deepEqual(await page.evaluate(() => window.played), expected));
  }
  await field(page, "Links").selectOption("lan");
  await press(page, "Run");
  await shows(field(page, "Simulation"), /ana\s+\+\d\.\d ms\s+\+\d\.\d ms\s+not joined/);
});

test("the page says when it is cut off and comes back by itself, and the sound never notices", async (t) => {
  const here = project(t, { ...FILES, "bank.toml": 'events.hum = { play = "a.wav", loop = true }' });
  const { page, studio } = await here.studio();
  await press(page, "Play");
  await hears(here.path("out.wav"), 0.5);
  await page.context().setOffline(true);
  await shows(page.locator(".banners"), /Not connected/);
  await page.context().setOffline(false);
  await shows(page.locator(".status-bar"), /Own engine/);
  await page.close();
  const second = await here.visit(studio.url);
  const samples = samplesOf(here.path("out.wav"));
  assert.deepEqual(new Set(samples.subarray(samples.indexOf(0.5))), new Set([0.5]));
  await studio.stop();
  await shows(second.locator(".banners"), /Not connected/);
  await shows(field(second, "Output peak"), /−∞ dBFS/);
});

test("a game is tuned through its socket, also after it has been started again", async (t) => {
  const here = project(t, { ...FILES, "bank.toml": 'events.hum = { play = "a.wav", loop = true }' });
  const game = await serve(here, "game");
  const { page, studio } = await here.studio("--attach", "game.sock");
  await enter(page, "volume", "-6");
  await press(page, "Play");
  await hears(here.path("game.wav"), 0.5 * gain(-6));
  await game.stop("SIGKILL");
  await shows(page.locator(".banners"), /Not connected/);
  await serve(here, "game");
  sender(here, "game")("post hum");
  await shows(page.locator(".status-bar"), /Attached to game\.sock/);
  await hears(here.path("game.wav"), 0.5 * gain(-6));
  await studio.stop("SIGKILL");
  await hears(here.path("game.wav"), 0.5);
});

test("a game's play that cannot follow an edit says so", async (t) => {
  const here = project(t, { ...FILES, "bank.toml": 'events.hum = { play = "a.wav", loop = true }' });
  await serve(here, "game");
  const { page } = await here.studio("--attach", "game.sock");
  sender(here, "game")("post hum");
  await shows(field(page, "Picked clips"), /^a\.wav\s+0\.0 dB$/);
  await enter(page, "play", "bar.wav");
  await shows(field(page, "Picked clips"), /a\.wav as before the edit/);
  await hears(here.path("game.wav"), 0.5);
});

test("a game that reloads its files keeps the unsaved changes", async (t) => {
  const here = project(t, {
    ...FILES,
    "bank.toml": 'include = ["mix.toml"]\nevents.hum = { play = "a.wav", loop = true }',
    "mix.toml": "buses.master.volume_db = 0",
  });
  await serve(here, "game", "--watch");
  const { page } = await here.studio("--attach", "game.sock");
  sender(here, "game")("post hum");
  await enter(page, "volume", "-6");
  await hears(here.path("game.wav"), 0.5 * gain(-6));
  here.write("mix.toml", "buses.master.volume_db = -10");
  sender(here, "game")("reload_banks");
  await hears(here.path("game.wav"), 0.5 * gain(-16));
});
