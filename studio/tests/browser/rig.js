// The real program and Chromium, on loopback and in folders of their own.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { after, before } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { chromium } from "playwright-core";

const PATIENCE_MS = 30_000;
const PROGRAM = process.env.CUEWIRE_PROGRAM;
let browser;

before(async () => {
  const executablePath =
    process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  browser = await chromium.launch({
    executablePath,
    args: ["--disable-gpu", "--disable-quic", "--disable-audio-output"],
  });
});
after(() => browser.close());

/** Tries `check` until it neither throws nor gives `false`. */
export async function until(check) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(40)) {
    try {
      const found = await check();
      assert.notEqual(found, false, `never true: ${check}`);
      return found;
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export function near(value, expected, tolerance) {
  assert.ok(Math.abs(value - expected) <= tolerance, `${value} is not within ${tolerance} of ${expected}`);
}

/** The first number in a text that the page shows. */
export const numberIn = (text) => Number(/-?\d+(\.\d+)?/.exec(text.replace("−", "-"))?.[0]);

/** A folder with these files, and the programs that run in it. All of it goes when the test ends. */
export function project(t, files, { largestFileBlocks = "unlimited" } = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "studio-")));
  const [children, pages, faults] = [[], [], []];
  const path = (name) => join(folder, name);
  const write = (name, content) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), content);
  };
  Object.entries(files).forEach(([name, content]) => write(name, content));

  async function stop(child, signal) {
    if (child.exitCode === null && child.signalCode === null && child.kill(signal)) await once(child, "exit");
  }
  t.after(async () => {
    await Promise.all(pages.map((page) => page.context().close()));
    await Promise.all(children.map((child) => stop(child, "SIGKILL")));
    rmSync(folder, { recursive: true });
    assert.deepEqual(faults, []);
  });

  /** Starts a command that goes on running, and gives its first line. */
  async function start(...args) {
    const script = `trap "" XFSZ; ulimit -f ${largestFileBlocks}; exec "$0" "$@" --json`;
    const child = spawn("sh", ["-c", script, PROGRAM, ...args], { cwd: folder, stdio: ["ignore", "pipe", "ignore"] });
    children.push(child);
    const [line] = await Promise.race([once(createInterface(child.stdout), "line"), once(child, "close")]);
    const said = JSON.parse(line);
    assert.ok(said && !said.error, `${args}: ${line}`);
    return { ...said, stop: (signal = "SIGINT") => stop(child, signal) };
  }

  /** Any error in the page, and any request to another site, fails the test. */
  async function visit(url) {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
    pages.push(page);
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
    page.on(
      "request",
      (request) => new URL(request.url()).origin !== new URL(url).origin && faults.push(request.url()),
    );
    await page.goto(url);
    await page.locator("[role=treeitem], .welcome").first().waitFor();
    return page;
  }

  return {
    path,
    write,
    start,
    visit,
    read: (name) => readFileSync(path(name), "utf8"),
    run: (...args) => JSON.parse(execFileSync(PROGRAM, [...args, "--json"], { cwd: folder, encoding: "utf8" })),

    /** By default it plays `bank.toml` into `out.wav`. */
    async studio(...args) {
      const studio = await start("studio", ...(args.length ? args : ["bank.toml", "--output", "out.wav"]));
      return { studio, page: await visit(studio.url) };
    },
  };
}

export const field = (scope, name) => scope.getByLabel(name, { exact: true });
export const press = (scope, name) => scope.getByRole("button", { name, exact: true }).click();
export const showScreen = (page, name) => page.getByRole("tab", { name }).click();

export async function enter(scope, name, text) {
  await scope.locator("input[type=text]:visible").and(field(scope, name)).fill(text);
  await (scope.page?.() ?? scope).keyboard.press("Enter");
}

export async function choose(page, name) {
  await field(page, "Search").fill(name);
  await field(page, "Names").getByText(name, { exact: true }).first().click();
}

export async function save(page) {
  await press(page, "Save");
  await until(async () => !(await page.locator(".bank-name").textContent()).includes("unsaved"));
}

/** Waits for the page to show such text there. */
export const shows = (locator, pattern) => until(async () => assert.match(await locator.innerText(), pattern));
