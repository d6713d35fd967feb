// The page's line to the worklet: calls go out in batches, and answers and notices come back.

import { camelCase, forEngine, fromEngine, withoutBulk } from "./keys.js";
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

/** It begins with the verb. Elsewhere, only a list of keys is sure to hold none of the bank's names. */
function errorOf(text = ""): Error {
  return new Error(text.includes(": unknown field `") ? camelCase(text) : text.replace(/^\w+/, camelCase));
}

export class Connection {
  onNotice: (notice: Notice) => void = () => {};
  onError: (error: Error) => void = () => {};
  readonly started: Promise<unknown>;
  /** Rejected when the engine has stopped, for whatever is waiting then. */
  readonly stopped: Promise<never>;
  readonly #port: MessagePort;
  readonly #waiting = new Map<number | string, Waiting>();
  /** Each as JSON. */
  #calls: string[] = [];
  #floats: Float32Array[] = [];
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
        if (id === null) this.onError(errorOf(error));
        else if (error === undefined) this.#settle(id)?.resolve(fromEngine(value));
        else this.#settle(id)?.reject(errorOf(error));
      }
      for (const notice of notices) this.onNotice(fromEngine(notice) as Notice);
    } else {
      this.#settle(message.type)?.resolve(undefined);
    }
  }

  send(message: ToWorklet, moved: Transferable[] = []): void {
    this.#port.postMessage(message, moved);
  }

  /** Calls with no `await` between them are sent together, and so land on one frame. */
  call(verb: string, keys: object, id: number | null = null): void {
    if (this.#end) throw this.#end;
    if ("at" in keys || "by" in keys) throw new TypeError("`at` and `by` are for scenes; a later moment is `start`");
    const [rest, floats] = withoutBulk(verb, keys as Record<string, unknown>);
    const text = JSON.stringify([verb, forEngine(rest), id, floats?.length ?? 0]);
    if (floats) this.#floats.push(floats);
    if (this.#calls.push(text) === 1) queueMicrotask(() => this.flush());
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
    const text = `[${this.#calls.join()}]`.replace(/\\\\|\\ud[89a-f]../g, (found) => (found.length > 2 ? "\ufffd" : found));
    const parts = [new TextEncoder().encode(text), ...this.#floats.map(({ buffer }) => new Uint8Array(buffer))];
    const bytes = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
    parts.reduce((at, part) => (bytes.set(part, at), at + part.length), 0);
    [this.#calls, this.#floats] = [[], []];
    this.send({ type: "calls", bytes, textBytes: parts[0]?.length ?? 0, link }, link ? [bytes.buffer, link] : [bytes.buffer]);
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
