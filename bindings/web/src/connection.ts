// The page's line to the worklet: calls go out in batches, and answers and notices come back.

import { forEngine, fromEngine } from "./keys.js";
import { type FromWorklet, listen, textOf, type ToWorklet } from "./messages.js";
import type { Notice } from "./types.js";

const RANDOM_BYTES = 65_536;

interface Report {
  notices: unknown[];
  answers: { id: number | null; value?: unknown; error?: string }[];
}

interface Waiting {
  resolve(value: unknown): void;
  reject(error: Error): void;
}

export class Connection {
  onNotice: (notice: Notice) => void = () => {};
  onError: (error: Error) => void = () => {};
  readonly started: Promise<unknown>;
  /** Rejected when the engine has stopped, for whatever is waiting then. */
  readonly stopped: Promise<never>;
  readonly #port: MessagePort;
  readonly #waiting = new Map<number | string, Waiting>();
  #calls: [verb: string, keys: unknown, id: number | null][] = [];
  #lastId = 0;
  #end: Error | undefined;

  constructor(port: MessagePort) {
    this.#port = port;
    this.started = this.#await("started");
    this.stopped = this.#await("stopped") as Promise<never>;
    this.stopped.catch(() => {});
    listen<FromWorklet>(port, (message) => this.#take(message));
    this.#take({ type: "wants_random" });
  }

  #await(id: number | string): Promise<unknown> {
    return new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }));
  }

  #settle(id: number | string): Waiting | undefined {
    const waiting = this.#waiting.get(id);
    this.#waiting.delete(id);
    return waiting;
  }

  #take(message: FromWorklet): void {
    if (message.type === "wants_random") {
      this.send({ type: "random", bytes: crypto.getRandomValues(new Uint8Array(RANDOM_BYTES)) });
    } else if (message.type === "failed") {
      const error = new Error(textOf(message.text));
      if (message.isFatal) this.end(error);
      this.onError(error);
    } else if (message.type === "report") {
      const { notices, answers } = JSON.parse(textOf(message.bytes)) as Report;
      for (const { id, value, error } of answers) {
        if (id === null) this.onError(new Error(error));
        else if (error === undefined) this.#settle(id)?.resolve(fromEngine(value));
        else this.#settle(id)?.reject(new Error(error));
      }
      for (const notice of notices) this.onNotice(fromEngine(notice) as Notice);
    } else {
      this.#settle(message.type)?.resolve(undefined);
    }
  }

  send(message: ToWorklet, moved: Transferable[] = []): void {
    this.#port.postMessage(message, moved);
  }

  /** What one task of the page calls is sent together, and so lands on one frame. */
  call(verb: string, keys: object, id: number | null = null): void {
    if (this.#end) throw this.#end;
    if (this.#calls.push([verb, forEngine(keys), id]) === 1) queueMicrotask(() => this.flush());
  }

  /** With a `link`, the call starts a session over it. */
  async ask(verb: string, keys: object, link?: MessagePort): Promise<unknown> {
    if (link) this.flush();
    this.call(verb, keys, ++this.#lastId);
    if (link) this.flush(link);
    return this.#await(this.#lastId);
  }

  flush(link?: MessagePort): void {
    if (this.#calls.length === 0) return;
    // Half of a surrogate pair would spoil the whole batch.
    const text = JSON.stringify(this.#calls).replace(/\\\\|\\ud[89a-f]../g, (found) => (found.length > 2 ? "\ufffd" : found));
    const bytes = new TextEncoder().encode(text);
    this.#calls = [];
    this.send({ type: "calls", bytes, link }, link ? [bytes.buffer, link] : [bytes.buffer]);
  }

  /** Leaves any session, and stops the worklet. */
  async close(isReachable: boolean): Promise<void> {
    if (!this.#end && isReachable) {
      this.call("leave", { leave: true });
      this.flush();
      this.send({ type: "close" });
      await this.#await("closed").catch(() => {});
    }
    this.end(new Error("the engine has been closed"));
  }

  end(cause: Error): void {
    this.#end ??= cause;
    for (const waiting of this.#waiting.values()) waiting.reject(this.#end);
    this.#waiting.clear();
  }
}
