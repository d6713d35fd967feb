import assert from "node:assert/strict";
import { test } from "node:test";

import { gain, hears, steady, wav } from "./audio.js";
import { choose, enter, field, press, project, showScreen, shows, until } from "./rig.js";

test("10,000 events are searched, and only those in view are on the page", async (t) => {
  const events = Array.from(
    { length: 10_000 },
    (_, n) => `events.step_${n} = { play = "a.wav", loop = true, volume_db = ${-n / 1000} }`,
  );
  const here = project(t, { "bank.toml": events.join("\n"), "a.wav": steady(0.5) });
  const { page } = await here.studio();
  const rows = field(page, "Names").getByRole("option");
  await shows(field(page, "Browser"), /10,000/);
  assert.ok((await rows.count()) < 50);

  await page.keyboard.press("/");
  await page.keyboard.type("STEP 999");
  await shows(field(page, "Browser"), /19 of 10,000/);
  for (const key of ["Enter", "End", "Space"]) await page.keyboard.press(key);
  await hears(here.path("out.wav"), 0.5 * gain(-9.999));
});

test("a tree shows its containers, and its waveforms with loops, markers and bars", async (t) => {
  const bank = `
    clips."fx/long.wav" = { loop_points = [1, 3], markers.drop = 2.5 }
    sounds.verse = { play = "fx/long.wav", tempo = 120, bars = 2, stream = true }
    events.a.layers = ["verse", { shuffle = ["FX\\\\hit_*.wav"] }]`;
  const hits = { "fx/hit_10.wav": steady(0.1), "fx/hit_2.wav": steady(0.2) };
  const here = project(t, { "bank.toml": bank, "fx/long.wav": wav(8, (time) => (time < 6 ? 0 : 0.5)), ...hits });
  const { page } = await here.studio();
  const rows = await page
    .getByRole("treeitem")
    .evaluateAll((all) => all.map((row) => `${row.ariaLevel} ${row.querySelector(".title").textContent}`));
  assert.deepEqual(rows, ["1 layersa", "2 playverse", "3 long.wav", "2 shuffle", "3 hit_2.wav", "3 hit_10.wav"]);

  const picture = page.locator(".waveform canvas").first();
  const facts =
    "8.00 s, 48.0 kHz, 2 channels, streamed, loop from 1.000 s to 3.000 s, 2 bars at 120 BPM, marker drop at 2.500 s";
  await until(async () => assert.equal(await picture.getAttribute("title"), `fx/long.wav: ${facts}`));
  const inked = await picture.evaluate((canvas) =>
    [1, 2, 2.5, 4, 5.5, 7].map(
      (seconds) =>
        canvas.getContext("2d").getImageData(Math.round((seconds / 8) * canvas.width), 13, 1, 1).data[3] === 255,
    ),
  );
  // The loop, the second bar, the marker, the exit, silence and sound.
  assert.deepEqual(inked, [true, true, true, true, false, true]);
});

test("an audition follows its parameter and switch, and shows the clip that was picked", async (t) => {
  const bank = `
    parameters.speed.range = [0, 10]
    switches.surface.values = ["wood", "snow"]
    [events.step]
    by = "surface"
    switch = { wood = "wood.wav", snow = "snow.wav" }
    loop = true
    curves = [{ by = "speed", volume_db = [[0, 0], [10, -20]] }]`;
  const here = project(t, { "bank.toml": bank, "wood.wav": steady(0.5), "snow.wav": steady(0.2) });
  const { page } = await here.studio();
  const audition = field(page, "Audition");
  await field(audition, "surface").selectOption("snow");
  await press(page, "Play");
  await hears(here.path("out.wav"), 0.2);
  await shows(field(page, "Picked clips"), /^snow\.wav/);
  assert.match(await page.locator(".picked").innerText(), /snow\.wav/);
  await enter(audition, "speed", "3");
  await hears(here.path("out.wav"), 0.2 * gain(-6));
  await field(audition, "speed slider").press("End");
  await hears(here.path("out.wav"), 0.02);
  await press(page, "Stop");
  await hears(here.path("out.wav"), 0);
});

test("an audition is placed around the listener", async (t) => {
  const bank = `events.hum = { play = "a.wav", loop = true, range = [0, 50], attenuation = "linear" }`;
  const here = project(t, { "bank.toml": bank, "a.wav": steady(0.5, 0.25, 1) });
  const { page } = await here.studio();
  await press(page, "Play");
  for (const key of ["ArrowDown", "Shift+ArrowRight"]) await field(page, "Position").press(key);
  await shows(page.locator(".pad"), /10\.0 m at 90°/);
  await hears(here.path("out.wav"), 0, 0.5 * (1 - 10 / 50));
});

test("every clip of the newest post can be read, and a switch by room says what it follows", async (t) => {
  const names = ["first", "second", "third", "fourth"].map((name) => `the_${name}_layer.wav`);
  const bank = `events.shot = { by = "room", switch.hall = "@silence", default.layers = ${JSON.stringify(names)}, loop = true }`;
  const here = project(t, { "bank.toml": bank, ...Object.fromEntries(names.map((name) => [name, steady(0.1)])) });
  const { page } = await here.studio();
  await shows(field(page, "Audition"), /follows the room/);
  await press(page, "Play");
  const clips = field(page, "Picked clips").locator("span").first();
  await shows(clips, /(layer\.wav.*){4}/);
  assert.ok(await clips.evaluate((own) => own.scrollWidth <= own.clientWidth));
});

test("names stay text on every screen", async (t) => {
  const name = "<img src=x onerror=alert(1)>";
  const bank = `buses."${name}" = {}\nevents."${name}" = { play = "<b>.wav", bus = "${name}", loop = true }\nevents.__proto__.play = "<b>.wav"`;
  const here = project(t, { "bank.toml": bank, "<b>.wav": steady(0.5) });
  const { page } = await here.studio();
  await choose(page, "__proto__");
  await enter(page, "volume", "-3");
  await shows(page.getByRole("tree"), /__proto__\s+−3 dB/);
  await choose(page, name);
  await press(page, "Play");
  for (const screen of ["Events", "Mix", "Profile"]) {
    await showScreen(page, screen);
    await until(async () => (await page.getByRole("tabpanel").innerText()).includes(name));
  }
  assert.equal(await page.locator("main img").count(), 0);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 1280);
});
