// What the page, the worklet and the workers say to each other.

import type { ARRIVALS, Bytes } from "./module.js";

/** The worklet's errors are UTF-8 where they come from the module. */
export type Text = Bytes | string;

export function textOf(text: Text): string {
  return typeof text === "string" ? text : new TextDecoder().decode(text);
}

export interface WorkletOptions {
  compiled: WebAssembly.Module;
  settings: Bytes;
  channels: number;
}

export type ToWorklet =
  | { type: "workers"; streamer: MessagePort; ticks: MessagePort }
  // `link` is for the session that these calls start. Floats follow the text.
  | { type: "calls"; bytes: Bytes; textBytes: number; link?: MessagePort }
  | { type: "random"; bytes: Bytes }
  // `heardAt` is `Date.now()` when the context's time 0 was heard.
  | { type: "clock"; isRunning: boolean; heardAt: number | undefined; latency: number }
  | { type: "load"; loader: MessagePort }
  | { type: "close" };

export type FromWorklet =
  | { type: "started" | "wants_random" | "closed" }
  | { type: "report"; bytes: Bytes }
  | { type: "failed"; text: Text; isFatal: boolean };

export type ToWorker =
  | { type: "stream"; compiled: WebAssembly.Module; port: MessagePort }
  | { type: "take_streams"; port: MessagePort }
  | { type: "tick"; port: MessagePort }
  | { type: "connect"; url: string; port: MessagePort }
  | Load;

export interface Load {
  type: "load";
  compiled: WebAssembly.Module;
  /** The URL of the module that can load any bank. */
  compiler: string;
  files: string[];
  language: string | undefined;
  /** What the files' URLs are relative to. */
  base: string;
  player: MessagePort;
  streamer: MessagePort;
}

/** From whatever carries a session to the worklet. `at` is `Date.now()` when it happened. */
export interface Arrival {
  kind: (typeof ARRIVALS)[number];
  connection: number;
  bytes?: Uint8Array;
  at: number;
}

/** The other way. After `end` the link is not used again. */
export interface Departure {
  kind: "connect" | "reliable" | "unreliable" | "disconnect" | "end";
  connection: number;
  bytes: Bytes;
}

export function listen<T>(port: { onmessage: ((event: MessageEvent) => void) | null }, take: (message: T) => void): void {
  port.onmessage = (event) => take(event.data as T);
}

export function nextMessage<T>(port: MessagePort): Promise<T> {
  return new Promise((resolve) => listen(port, resolve));
}
