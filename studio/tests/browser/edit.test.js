import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";

import { gain, hears, samplesOf, steady, wav } from "./audio.js";
import { choose, enter, field, press, project, save, shows, until } from "./rig.js";

const HUM = '\ufeff# Ours\r\n[events.hum]\r\nvolume_db  = 0.0 # tuned\r\nplay = "a.wav"\r\nloop = true\r\n';
const hum = (t, bank = HUM) => project(t, { "bank.toml": bank, "a.wav": steady(0.5) });

test("by keys alone a change is heard, undone, redone and saved in its place", async (t) => {
  const here = hum(t);
  const { page } = await here.studio();
  await page.keyboard.press("Space");
  await hears(here.path("out.wav"), 0.5);
  await until(async () => {
    await page.keyboard.press("Tab");
    return page.evaluate(() => document.activeElement.ariaLabel === "volume");
  });
  await page.keyboard.type("-6,5\n");
  await hears(here.path("out.wav"), 0.5 * gain(-6.5));
  await page.keyboard.press("Control+z");
  await hears(here.path("out.wav"), 0.5);
  await page.keyboard.press("Control+Shift+z");
  await until(async () => assert.equal(await field(page, "volume").inputValue(), "-6.5"));
  await page.keyboard.press("Shift+Tab");
  await page.keyboard.press("ArrowLeft");
  await hears(here.path("out.wav"), 0.5 * gain(-7));
  assert.equal(here.read("bank.toml"), HUM);
  await page.keyboard.press("Control+s");
  await until(() => assert.equal(here.read("bank.toml"), HUM.replace("0.0", "-7")));
});

test("a one-shot that is being auditioned takes a change and keeps its place", async (t) => {
  const here = project(t, {
    "bank.toml": 'events.line.play = "a.wav"',
    "a.wav": wav(90, (time) => (time < 1 ? 0.9 : 0.5)),
  });
  const { page } = await here.studio();
  await press(page, "Play");
  await hears(here.path("out.wav"), 0.5);
  await shows(field(page, "Picked clips"), /a\.wav/);
  await enter(page, "volume", "-20");
  await hears(here.path("out.wav"), 0.05);
  assert.ok(
    samplesOf(here.path("out.wav")).filter((sample) => Math.abs(sample - 0.09) < 1e-4).length < 100,
    "it began again",
  );
});

test("a bad value is refused beside its field", async (t) => {
  const here = hum(t);
  const { page } = await here.studio();
  for (const [name, typed, cause] of [
    ["bus", "mastr", /did you mean `master`/],
    ["volume", "60", /48/],
    ["low pass", "1,500", /not a number/],
  ]) {
    await enter(page, name, typed);
    await shows(
      page
        .locator(".row", { has: field(page, name) })
        .first()
        .getByRole("alert"),
      cause,
    );
    assert.equal(await field(field(page, "Inspector"), name).inputValue(), typed);
  }
  assert.ok(await page.getByRole("button", { name: "Save" }).isDisabled());
});

test("a curve's point is dragged while it plays, and one undo takes the drag back", async (t) => {
  const curve = (level) =>
    `parameters.p.range = [0, 1]\n${HUM.slice(1)}curves = [{ by = "p", volume_db = [[0, ${level}], [1.0, 0.0]] }]\r\n`;
  const here = hum(t, curve(-24));
  const { page } = await here.studio();
  await press(page, "Play");
  await hears(here.path("out.wav"), 0.5 * gain(-24));
  const [from, to] = await Promise.all([1, 2].map((n) => field(page, `curves 1 volume point ${n}`).boundingBox()));
  await page.mouse.move(from.x + from.width / 2, from.y + from.height / 2);
  await page.mouse.down();
  await page.mouse.move(from.x - 8, (from.y + to.y) / 2 + from.height / 2, { steps: 6 });
  await hears(here.path("out.wav"), 0.5 * gain(-12));
  await page.mouse.up();
  await save(page);
  assert.equal(here.read("bank.toml"), curve(-12));
  await press(page, "Undo");
  await hears(here.path("out.wav"), 0.5 * gain(-24));
});

test("an empty bank leads to a first event, whose container can grow and change", async (t) => {
  const sounds = { "fx/step_1.wav": steady(0.1), "fx/step_2.wav": steady(0.2), "other.wav": steady(0.4) };
  const here = project(t, { "bank.toml": "", ...sounds });
  const { page } = await here.studio();
  await press(page, "Make the first event…");
  await page.getByRole("option", { name: "other.wav" }).waitFor();
  await field(page, "Search files").fill("step");
  await press(page, "All shown");
  await press(page, "Create");
  await save(page);
  assert.equal(here.read("bank.toml"), '[events.step]\nshuffle = ["fx/step_1.wav", "fx/step_2.wav"]\n');

  await field(page, "Container").selectOption("layers");
  await shows(page.getByRole("tree"), /layers/);
  await press(page, "Add files…");
  await page.getByRole("option", { name: "other.wav" }).click();
  await press(page.getByRole("dialog"), "Add");
  await field(page, "loop").click();
  await shows(page.getByRole("tree"), /loop/);
  await press(page, "Play");
  await hears(here.path("out.wav"), 0.1 + 0.2 + 0.4);
  await page.getByRole("treeitem", { name: "step_2.wav" }).click();
  await press(field(page, "Inspector"), "Remove");
  await hears(here.path("out.wav"), 0.1 + 0.4);
  await save(page);
  assert.equal(here.read("bank.toml"), '[events.step]\nlayers = ["fx/step_1.wav", "other.wav"]\nloop = true\n');
});

test("music is made from files, and a pair of its values gets a transition", async (t) => {
  const head = 'switches.mood.values = ["calm", "fight"]\n';
  const here = project(t, { "bank.toml": head, "calm.wav": steady(0.2, 8), "fight.wav": steady(0.6, 8) });
  const { page } = await here.studio();
  await page.keyboard.press("n");
  await page.keyboard.type("score");
  await page.getByRole("dialog").getByRole("combobox", { name: "Container" }).selectOption("music");
  for (const name of ["calm.wav", "fight.wav"]) await page.getByRole("option", { name }).click();
  await press(page, "Create");
  await press(page, "calm to fight");
  await press(page, "Give it its own rule");
  const rules = field(page, "Transitions");
  await field(rules, "exit").selectOption("now");
  await shows(field(page, "calm to fight"), /now/);
  await enter(rules, "fade in", "0.25");
  await save(page);
  assert.match(
    here.read("bank.toml"),
    /\ntransitions = \[\n {4}\{ from = "calm", to = "fight", exit = "now", fade_in = 0.25 \},\n\]\n$/,
  );
  await press(page, "Play");
  await hears(here.path("out.wav"), 0.2);
  await field(field(page, "Audition"), "mood").selectOption("fight");
  await hears(here.path("out.wav"), 0.6);
});

test("an editor's change appears, and is merged with unsaved ones", async (t) => {
  const here = hum(t);
  const { page } = await here.studio();
  const theirs = `${HUM}\r\n[events.new]\r\nplay = "a.wav"\r\n`;
  here.write("bank.toml", theirs);
  await choose(page, "new");
  await enter(page, "pitch", "100");
  await shows(page.locator(".bank-name"), /unsaved/);
  here.write("bank.toml", theirs.replace("0.0", "-1"));
  await press(page, "Save");
  await shows(page.locator(".banners"), /was not saved/);
  assert.equal(here.read("bank.toml"), theirs.replace("0.0", "-1"));
  await press(page, "Merge my changes into it");
  await save(page);
  assert.equal(here.read("bank.toml"), `${theirs.replace("0.0", "-1")}pitch_cents = 100\r\n`);
});

test("a save that runs out of room leaves the file whole and the change in hand", async (t) => {
  const bank = `${HUM}# ${"long ".repeat(1000)}`;
  const here = project(t, { "bank.toml": bank, "a.wav": steady(0.5) }, { largestFileBlocks: 2 });
  const { page } = await here.studio("bank.toml", "--output", "null");
  await enter(page, "volume", "-6");
  await press(page, "Save");
  await shows(page.locator(".banners"), /`bank\.toml` was not saved: File too large/);
  assert.equal(here.read("bank.toml"), bank);
  assert.deepEqual(readdirSync(here.path("")).sort(), ["a.wav", "bank.toml"]);
  await shows(page.locator(".bank-name"), /unsaved/);
  await shows(page.getByRole("tree"), /−6 dB/);
});

test("every key of an event's schema has a field, and so has one that the page has never seen", async (t) => {
  const here = hum(t, `parameters.p.range = [0, 1]\n${HUM.slice(1)}`);
  const { page } = await here.studio();
  await page.route("**/api", async (route) => {
    if (!route.request().postDataJSON().schema) return route.fallback();
    const json = here.run("schema", "bank");
    json.definitions.Event.properties.shimmer_hz = { type: "number", minimum: 1, maximum: 100 };
    await route.fulfill({ json });
    await page.unroute("**/api");
  });
  await page.reload();
  const menu = field(page, "new setting");
  await menu.waitFor();
  const keys = await menu.evaluate(({ options }) => [...options].map(({ value }) => value).filter(Boolean));
  assert.ok(keys.length > 60);
  for (const key of keys) {
    await page.evaluate((key) => {
      document.querySelector("[aria-label='new setting']").value = key;
      document.querySelector("[aria-label='add setting']").click();
    }, key);
    await until(() => page.evaluate((key) => Boolean(document.querySelector(`[data-key^='["${key}"']`)), key));
  }
  await shows(page.locator(".row", { has: field(page, "shimmer") }), /Hz/);
});

test("an event is duplicated under a free name, without its id", async (t) => {
  const bank = '[events.hum]\nplay = "a.wav"\nid = 7\nloop = true\n';
  const here = hum(t, bank);
  const { page } = await here.studio();
  await press(page, "Duplicate…");
  await page.keyboard.type("hum\n");
  await shows(page.getByRole("dialog").getByRole("alert"), /is taken/);
  await page.keyboard.type("_far\n");
  await shows(field(page, "Structure"), /^hum_far/);
  await save(page);
  assert.equal(here.read("bank.toml"), `${bank}\n[events.hum_far]\nplay = "a.wav"\nloop = true\n`);
});

test("the setting that has the keys, or is about to be added, is explained as the schema does", async (t) => {
  const here = hum(t);
  const { page } = await here.studio();
  const schema = JSON.stringify(here.run("schema", "bank")).replaceAll("`", "");
  const explains = (label) =>
    until(async () => {
      const text = await page.getByRole("note", { name: "Meaning" }).textContent();
      assert.ok(text.startsWith(`${label} `) && schema.includes(JSON.stringify(text.slice(label.length + 1))), text);
    });
  await field(page, "priority").focus();
  await explains("priority");
  await field(page, "new setting").selectOption("cooldown");
  await explains("cooldown");
});
