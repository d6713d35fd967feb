// Decodes the pages of streams as the worklet orders them.

import { listen, textOf } from "./messages.js";
import { type Bytes, type Failure, Module } from "./module.js";

/** The sounds that the player holds, and each new file with the length of the name before it. */
export type Streams = [held: Bytes, files: [Bytes, number][]];

export class Streamer {
  readonly #module: Module;

  constructor(compiled: WebAssembly.Module, player: MessagePort) {
    this.#module = new Module(compiled, { emit: (_, page) => player.postMessage(page, [page.buffer]) });
    listen<[Bytes, number]>(player, ([orders, cell]) => {
      try {
        this.#module.call("serve", orders, cell);
      } catch (error) {
        throw new Error(`streams have stopped: ${textOf((error as Failure).text)}`, { cause: error });
      }
    });
  }

  /** Answers with the cause of a failure, or with nothing. */
  takeFrom(loader: MessagePort): void {
    listen<Streams>(loader, ([held, files]) => {
      try {
        this.#module.call("keep_streams", held);
        for (const [file, nameBytes] of files) this.#module.call("add_stream", file, nameBytes);
        loader.postMessage(undefined);
      } catch (error) {
        loader.postMessage((error as Failure).text);
      }
    });
  }
}
