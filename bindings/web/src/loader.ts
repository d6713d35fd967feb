// Fetches and decodes a bank, and hands it to the worklet. The worker ends afterwards, which frees its memory.

import { download } from "./download.js";
import { type Load, nextMessage, type Text, textOf } from "./messages.js";
import { type Bytes, Failure, type Host, Module } from "./module.js";
import type { Streams } from "./streamer.js";
import type { Bank } from "./types.js";

export type Loaded = { bank: Bank } | { error: string };

/** It waits, since the module cannot. */
export function fetchNow(url: () => URL): [status: number, bytes: Bytes] {
  const request = new XMLHttpRequest();
  const failure = (text: string): [number, Bytes] => [request.status, new TextEncoder().encode(text)];
  try {
    request.open("GET", url(), false);
    request.responseType = "arraybuffer";
    request.send();
  } catch (error) {
    return failure(String(error));
  }
  if (request.status !== 200) return failure(`the server answered ${request.status} ${request.statusText}`);
  // A server for development answers any wrong path with its index.
  if (request.getResponseHeader("content-type")?.startsWith("text/html")) return [404, new Uint8Array()];
  return [200, new Uint8Array(request.response as ArrayBuffer)];
}

/** What the game names is a URL, and what a bank names is a path. Tidying one leaves its scheme a single slash. */
function urlOf(path: string, { files, base }: Load): URL {
  const escaped = path.replace(/[#?]|%(?![\da-f]{2})/gi, encodeURIComponent).replace(/^(https?:)\/+/, "$1//");
  return new URL(files.includes(path) ? path : escaped, base);
}

async function hand(port: MessagePort, message: unknown, moved: Bytes[]): Promise<void> {
  port.postMessage(message, moved.map((bytes) => bytes.buffer));
  const refusal = await nextMessage<Text | undefined>(port);
  if (refusal) throw new Failure(refusal, false);
}

export async function load(request: Load): Promise<Loaded> {
  const parts: Bytes[] = [];
  const streams: Streams = [await nextMessage<Bytes>(request.player), []];
  const fetched = new Map<string, [number, Bytes]>();
  let described = "";
  const host: Host = {
    fetch(name) {
      const path = textOf(name);
      const file = fetched.get(path) ?? fetchNow(() => urlOf(path, request));
      fetched.set(path, file);
      return file;
    },
    emit(kind, bytes, number) {
      if (kind === "part") parts.push(bytes);
      else if (kind === "file") streams[1].push([bytes, number]);
      else described = textOf(bytes);
    },
  };
  try {
    const { files, language } = request;
    const recipe = new TextEncoder().encode(JSON.stringify({ files, language, held: textOf(streams[0]) }));
    new Module(request.compiled, host).call("load", recipe);
    if (!described) new Module(await download(request.compiler), host).call("load", recipe);
    await hand(request.streamer, streams, streams[1].map(([file]) => file));
    for (const part of parts) await hand(request.player, part, [part]);
    return { bank: JSON.parse(described) as Bank };
  } catch (error) {
    return { error: error instanceof Failure ? textOf(error.text) : String(error) };
  }
}
