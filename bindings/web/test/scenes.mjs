// `./x on web`: renders a scene or a recording in Chromium, with a module that has the feature `scenes`.

import { existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { rename, writeFile } from "node:fs/promises";
import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";

import { buildSync } from "esbuild";

import { launch, serve } from "./rig.mjs";

const WORKER = `
import { fetchNow } from "../src/loader.js";
import { textOf } from "../src/messages.js";
import { Module } from "../src/module.js";
onmessage = async ({ data: { base, name, paths } }) => {
  const [parts, result] = [[], {}];
  const module = new Module(await WebAssembly.compile(await (await fetch(base + "module")).arrayBuffer()), {
    fetch: (path) => fetchNow(() => new URL(base + textOf(path).split("/").map(encodeURIComponent).join("/"))),
    emit: (kind, bytes) => (kind === "file" ? parts.push(bytes) : (result.warnings = JSON.parse(textOf(bytes)))),
  });
  try {
    module.call(name, new TextEncoder().encode(JSON.stringify(paths)));
  } catch (failure) {
    result.error = textOf(failure.text);
  }
  postMessage({ ...result, parts });
};`;

const options = { output: { type: "string", short: "o" }, bank: { type: "string" } };
const { values, positionals } = parseArgs({ options, allowPositionals: true, strict: false });
const [module, command, file] = positionals;
const given = Object.keys(values).sort().join();
if (positionals.length !== 3 || given !== { render: "output", replay: "bank,output" }[command]) {
  console.error("usage: ./x on web render SCENE -o OUT.wav\n       ./x on web replay RECORDING --bank BANK -o OUT.wav");
  process.exit(2);
}

// A scene may name any file, so only this process's browser is told where they are served.
const prefix = `/${randomUUID()}/`;
const scratch = mkdtempSync(join(tmpdir(), "cuewire-"));

// The name `*.names` stands for a list of its folder.
function fileAt(path) {
  if (basename(path) !== "*.names" || !existsSync(dirname(path))) return path;
  const list = join(scratch, randomUUID());
  writeFileSync(list, JSON.stringify(readdirSync(dirname(path))));
  return list;
}

const site = await serve((path) => (path === `${prefix}module` ? module : path.startsWith(prefix) && fileAt(path.slice(prefix.length))));
const browser = await launch();
try {
  const page = await browser.newPage();
  await page.goto(`${site.url}/blank.html`);
  const stdin = { contents: WORKER, resolveDir: import.meta.dirname };
  const request = {
    code: buildSync({ stdin, bundle: true, write: false }).outputFiles[0].text,
    base: site.url + prefix,
    name: command === "render" ? "render_scene" : "replay",
    paths: [file, values.bank].filter(Boolean).map((path) => resolve(path)),
  };
  const { error, warnings, count } = await page.evaluate(async ({ code, ...request }) => {
    const worker = new Worker(URL.createObjectURL(new Blob([code], { type: "text/javascript" })));
    worker.postMessage(request);
    const { parts, ...result } = (await new Promise((resolve) => (worker.onmessage = resolve))).data;
    globalThis.parts = parts;
    return { ...result, count: parts.length };
  }, request);
  if (error) {
    console.error(error);
    process.exitCode = 1;
  } else {
    warnings.forEach((warning) => console.error(warning));
    const parts = [];
    while (parts.length < count) parts.push(Buffer.from(await page.evaluate(() => globalThis.parts.shift().toBase64()), "base64"));
    await writeFile(`${values.output}.part`, parts);
    await rename(`${values.output}.part`, values.output);
    console.log(`wrote ${values.output}`);
  }
} finally {
  await browser.close();
  site.close();
  rmSync(scratch, { recursive: true });
}
