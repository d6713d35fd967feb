// Chromium, a file server and a relay, all on loopback.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname } from "node:path";
import { createInterface } from "node:readline";

import { chromium } from "playwright-core";

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".mjs": "text/javascript" };

/** `locate` gives the file for a path, or nothing. There are no headers for cross-origin isolation. */
export async function serve(locate) {
  const asked = [];
  const server = createServer(async (request, response) => {
    asked.push(request.url);
    try {
      const path = decodeURIComponent(new URL(request.url, "http://localhost").pathname);
      if (path === "/blank.html") return response.setHeader("content-type", "text/html").end("<!doctype html><body>");
      if (path.split("/").includes("..")) throw new Error("it leads outside");
      const bytes = await readFile(locate(path === "/" ? "/index.html" : path));
      response.setHeader("content-type", TYPES[extname(path) || ".html"] ?? "application/octet-stream").end(bytes);
    } catch {
      response.writeHead(404).end();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}`, asked, close };
}

/** The installed example, and under /test this folder. */
export function serveSite() {
  return serve((path) => (path.startsWith("/test/") ? `${import.meta.dirname}/..${path}` : process.env.CUEWIRE_SITE + path));
}

export async function startRelay(bank, ...flags) {
  const addresses = ["--listen", "127.0.0.1:0", ...(flags.includes("--websocket") ? [] : ["--websocket", "127.0.0.1:0"])];
  const relay = spawn(process.env.CUEWIRE_PROGRAM, ["relay", bank, "--json", ...addresses, ...flags], { stdio: ["ignore", "pipe", "ignore"] });
  process.on("exit", () => relay.kill());
  const [line] = await Promise.race([once(createInterface(relay.stdout), "line"), once(relay, "exit")]);
  const { address, websocket } = JSON.parse(line);
  const close = async (signal) => relay.kill(signal) && once(relay, "exit");
  return { address, websocket, url: `ws://${websocket}`, close };
}

export function launch(...args) {
  const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  // A hidden tab is to be slowed as it is for a player.
  const ignoreDefaultArgs = ["--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows", "--disable-renderer-backgrounding"];
  return chromium.launch({ executablePath, ignoreDefaultArgs, args: ["--disable-gpu", "--disable-quic", "--disable-audio-output", ...args] });
}

/** Interleaved floats, after a plain header. */
export function wav(bytes, rate, channels) {
  const header = Buffer.from("RIFF....WAVEfmt ....................data....");
  for (const [at, value] of [[4, 36 + bytes.length], [16, 16], [24, rate], [28, rate * channels * 4], [40, bytes.length]]) {
    header.writeUInt32LE(value, at);
  }
  for (const [at, value] of [[20, 3], [22, channels], [32, channels * 4], [34, 32]]) header.writeUInt16LE(value, at);
  return Buffer.concat([header, bytes]);
}
