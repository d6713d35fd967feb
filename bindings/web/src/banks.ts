// Changes the engine's bank, one change at a time.

import type { Connection } from "./connection.js";
import type { Loaded } from "./loader.js";
import { listen, type ToWorker } from "./messages.js";
import type { Bank } from "./types.js";

interface Recipe {
  files: string[];
  language: string | undefined;
}

export function startWorker(): Worker {
  return new Worker(new URL("./worker.js", import.meta.url), { type: "module", name: "cuewire" });
}

export function tell(worker: Worker, message: ToWorker, ...ports: MessagePort[]): void {
  worker.postMessage(message, ports);
}

export class Banks {
  current: Bank = { events: [], languages: [], warnings: [], fingerprint: "" };
  #recipe: Recipe;
  #last: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly compiled: WebAssembly.Module,
    private readonly connection: Connection,
    private readonly streamer: Worker,
    language: string | undefined,
  ) {
    this.#recipe = { files: [], language };
  }

  /** After a failure the old bank plays on. */
  change(edit: (recipe: Recipe) => Partial<Recipe>): Promise<Bank> {
    const done = this.#last.then(async () => {
      const recipe = { ...this.#recipe, ...edit(this.#recipe) };
      [this.current, this.#recipe] = [await this.#load(recipe), recipe];
      return this.current;
    });
    this.#last = done.catch(() => {});
    return done;
  }

  async #load(recipe: Recipe): Promise<Bank> {
    const [loader, toPlayer, toStreamer] = [startWorker(), new MessageChannel(), new MessageChannel()];
    const loaded = new Promise<Loaded>((resolve) => {
      listen(loader, resolve);
      loader.onerror = (event) => resolve({ error: event.message || "cannot start worker.js" });
    });
    this.connection.flush();
    this.connection.send({ type: "load", loader: toPlayer.port1 }, [toPlayer.port1]);
    tell(this.streamer, { type: "take_streams", port: toStreamer.port1 }, toStreamer.port1);
    const [player, streamer] = [toPlayer.port2, toStreamer.port2];
    const [compiler, base] = [new URL("./compiler.wasm", import.meta.url).href, document.baseURI];
    tell(loader, { type: "load", compiled: this.compiled, compiler, ...recipe, base, player, streamer }, player, streamer);
    const result = await Promise.race([loaded, this.connection.stopped]).finally(() => loader.terminate());
    if ("error" in result) throw new Error(result.error);
    return result.bank;
  }
}
