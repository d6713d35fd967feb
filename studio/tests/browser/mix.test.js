import assert from "node:assert/strict";
import { test } from "node:test";

import { gain, hears, steady, wav } from "./audio.js";
import { choose, enter, field, near, numberIn, press, project, save, showScreen, shows, until } from "./rig.js";

const BANK = `include = ["level.toml"]
buses.world = {}
buses.wind.parent = "world"
buses.music = {}
states.game.values = { playing = {}, paused.buses_db.music = -20 }
events.wind = { play = "wind.wav", loop = true, bus = "wind" }
events.theme = { play = "theme.wav", loop = true, bus = "music" }
`;

async function desk(t) {
  const here = project(t, {
    "bank.toml": BANK,
    "level.toml": "[buses.music]\n",
    "wind.wav": steady(0.1),
    "theme.wav": steady(0.4),
  });
  const { page } = await here.studio();
  for (const event of ["wind", "theme"]) {
    await choose(page, event);
    await press(page, "Play");
  }
  await showScreen(page, "Mix");
  const level = (expected) => hears(here.path("out.wav"), expected);
  await level(0.5);
  return { here, page, level };
}

test("faders, mutes, solos and states are heard, and meters show them", async (t) => {
  const { here, page, level } = await desk(t);
  assert.deepEqual(await page.locator(".strip .title").allInnerTexts(), ["master", "music", "world", "wind"]);
  await shows(field(page, "world peak"), /−20\.0 dBFS/);
  for (const [name, expected] of [
    ["world mute", 0.4],
    ["wind solo", 0.1],
  ]) {
    for (const isOn of [true, false]) {
      await press(page, name);
      await level(isOn ? expected : 0.5);
      await page.getByRole("button", { name, pressed: isOn }).waitFor();
    }
  }
  await field(page, "music fader").press("Shift+ArrowDown");
  await level(0.1 + 0.4 * gain(-5));
  await field(page, "game").selectOption("paused");
  await level(0.1 + 0.4 * gain(-25));
  await shows(page.getByRole("group", { name: "music", exact: true }), /states −20\.0 dB/);
  await save(page);
  // A bus that two files have is changed in both, or they would no longer agree.
  assert.equal(here.read("bank.toml"), BANK.replace("buses.music = {}", "buses.music = { volume_db = -5 }"));
  assert.equal(here.read("level.toml"), "[buses.music]\nvolume_db = -5\n");
});

test("a duck and every kind of effect can be added", async (t) => {
  const { here, page, level } = await desk(t);
  await press(page, "wind settings");
  await press(page, "ducked by add");
  await enter(page, "ducked by 1 bus", "music");
  await level(0.4 + 0.1 * gain(-6));
  await shows(page.getByRole("group", { name: "wind", exact: true }), /ducking −6\.0 dB/);

  await press(page, "effects add");
  await field(page, "effects 1 mode").selectOption("high_pass");
  await level(0.4);
  const kinds = ["eq", "delay", "distortion", "compressor", "reverb", "limiter", "convolution"];
  for (const [index, kind] of kinds.entries()) {
    await field(page, "effects new kind").selectOption(kind);
    await press(page, "effects add");
    await until(async () => assert.equal(await page.locator(".inserts .effect").count(), index + 2));
  }
  await save(page);
  assert.deepEqual(
    [...here.read("bank.toml").matchAll(/type = "(\w+)"/g)].map(([, kind]) => kind),
    ["filter", ...kinds],
  );
  here.run("check", "bank.toml");
});

test("a game's stereo tone of 1 kHz at −23 dBFS reads −23 LUFS", async (t) => {
  const tone = wav(1, (time) => gain(-23) * Math.sin(2000 * Math.PI * time));
  const here = project(t, { "bank.toml": 'events.tone = { play = "a.wav", loop = true }', "a.wav": tone });
  await here.start("serve", "bank.toml", "--output", "null", "--socket", "game.sock");
  here.run("send", "--socket", "game.sock", "post", "tone");
  const { page } = await here.studio("--attach", "game.sock");
  await showScreen(page, "Mix");
  for (const name of ["Momentary", "Short-term", "Integrated", "True peak"]) {
    await until(async () =>
      near(numberIn(await page.locator(".figure", { hasText: name }).locator("b").innerText()), -23, 0.11),
    );
  }
});

test("a bus's highest peak stays until it is pressed, also from another screen", async (t) => {
  const bank = 'buses.guns = {}\nevents.shot = { play = "a.wav", bus = "guns", volume_db = 12, loop = true }';
  const here = project(t, { "bank.toml": bank, "a.wav": steady(0.5) });
  const { page } = await here.studio();
  await press(page, "Play");
  await shows(field(page, "Output peak"), /\d dBFS/);
  await shows(field(page, "Picked clips"), /a\.wav\s+\+12\.0 dB/);
  await press(page, "Stop");
  await hears(here.path("out.wav"), 0);
  await showScreen(page, "Mix");
  // Half of full scale is −6.02 dBFS.
  await shows(page.locator(".over").and(field(page, "guns peak")), /\+6\.0 dBFS/);
  await until(async () => {
    await press(page, "guns peak");
    return (await field(page, "guns peak").innerText()).startsWith("−");
  });
  assert.equal(await page.locator(".over").and(field(page, "guns peak")).count(), 0);
});

test("a setting whose default depends on another is not shown as off", async (t) => {
  const bank = `buses.master.effects = [{ type = "compressor", threshold_db = -20 }, { type = "limiter" }]
events.hum.play = "a.wav"`;
  const { page } = await project(t, { "bank.toml": bank, "a.wav": steady(0.5) }).studio();
  await showScreen(page, "Mix");
  const isUndecided = (name) => field(page, name).evaluate((box) => box.indeterminate);
  assert.deepEqual([await isUndecided("effects 1 link"), await isUndecided("effects 2 true peak")], [true, false]);
});
