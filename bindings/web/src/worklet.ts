// The engine's place: on the browser's audio thread.

import { type Arrival, type Departure, type FromWorklet, listen, type ToWorklet, type WorkletOptions } from "./messages.js";
import { ARRIVALS, type Bytes, Failure, Module, type Output } from "./module.js";

declare const sampleRate: number, currentTime: number;
declare class AudioWorkletProcessor {
  readonly port: MessagePort;
}
declare function registerProcessor(name: string, processor: unknown): void;

const CELL = 128;
const FEW_RANDOM_BYTES = 16_384;
// All in milliseconds.
const CELL_TIME = (CELL / sampleRate) * 1000;
const TICK = 20;
const LONGEST_CATCH_UP = 200;
const LONGEST_LATENCY = 2000;

class Processor extends AudioWorkletProcessor {
  #module: Module | undefined;
  readonly #channels: number;
  #samples = new Float32Array();
  #cell = 0;
  #random: Uint8Array = new Uint8Array();
  #streamer: MessagePort | undefined;
  #loader: MessagePort | undefined;
  #link: MessagePort | undefined;
  #nextLink: MessagePort | undefined;
  #clock: Extract<ToWorklet, { type: "clock" }> = { type: "clock", isRunning: true, heardAt: undefined, latency: 0 };
  #lastNow = 0;
  /** How far the wall clock has been set back. */
  #setBack = 0;
  #renderedUntil = 0;

  constructor({ processorOptions: options }: { processorOptions: WorkletOptions }) {
    super();
    this.#channels = options.channels;
    const module = new Module(options.compiled, {
      emit: (kind, bytes, number) => this.#passOn(kind, bytes, number),
      random: (into) => this.#takeRandom(into),
    });
    try {
      module.call("start", options.settings);
      this.#module = module;
      this.#tell({ type: "started" });
    } catch (error) {
      this.#tell({ type: "failed", text: (error as Failure).text, isFatal: true });
    }
    listen<ToWorklet>(this.port, (message) => this.#take(message));
  }

  #tell(message: FromWorklet): void {
    this.port.postMessage(message);
  }

  #now(): number {
    const now = Date.now() + this.#setBack;
    this.#setBack += Math.max(0, this.#lastNow - now);
    return (this.#lastNow = Math.max(this.#lastNow, now));
  }

  /** A failure goes to the page, unless the caller has a place for it. */
  #call(name: string, input?: Uint8Array, a?: number, b?: number, c?: number, failed?: (failure: Failure) => void): number {
    try {
      return this.#module?.call(name, input, this.#now(), a, b, c) ?? 0;
    } catch (error) {
      const failure = error as Failure;
      if (failure.isFatal) this.#stop();
      if (failed && !failure.isFatal) failed(failure);
      else this.#tell({ type: "failed", text: failure.text, isFatal: failure.isFatal });
      return 0;
    }
  }

  #stop(): void {
    this.#module = undefined;
    this.#endLink(this.#link);
  }

  #endLink(link: MessagePort | undefined): void {
    link?.postMessage({ kind: "end", connection: 0, bytes: new Uint8Array() } satisfies Departure);
    link?.close();
  }

  #take(message: ToWorklet): void {
    switch (message.type) {
      case "workers":
        this.#streamer = message.streamer;
        listen<Bytes>(message.streamer, (page) => this.#call("take_page", page));
        return listen(message.ticks, () => this.#keepTime());
      case "calls":
        this.#nextLink = message.link;
        this.#call("call", message.bytes, message.textBytes);
        return this.#endLink(this.#nextLink);
      case "random":
        this.#random = message.bytes;
        return;
      case "clock":
        this.#clock = message;
        return;
      case "load":
        return this.#load(message.loader);
      case "close":
        this.#stop();
        return this.#tell({ type: "closed" });
    }
  }

  /** The loader sends a part only when the last has been answered, so a render never waits behind more than one. */
  #load(loader: MessagePort): void {
    this.#loader?.close();
    this.#loader = loader;
    listen<Bytes>(loader, (part) => {
      let refusal;
      this.#call("take_part", part, 0, 0, 0, (failure) => (refusal = failure.text));
      loader.postMessage(refusal);
    });
    this.#call("begin_bank");
  }

  #passOn(kind: Output, bytes: Bytes, connection: number): void {
    switch (kind) {
      case "json":
        return this.#tell({ type: "report", bytes });
      case "orders":
        return this.#streamer?.postMessage([bytes, this.#cell]);
      case "held":
        return this.#loader?.postMessage(bytes);
      case "session":
        this.#endLink(this.#link);
        [this.#link, this.#nextLink] = [this.#nextLink, undefined];
        return this.#link && listen<Arrival>(this.#link, (arrival) => this.#deliver(arrival));
      case "connect":
      case "reliable":
      case "unreliable":
      case "disconnect":
        return this.#link?.postMessage({ kind, connection, bytes } satisfies Departure);
    }
  }

  #deliver({ kind, connection, bytes, at }: Arrival): void {
    this.#call("deliver", bytes, ARRIVALS.indexOf(kind), connection, Date.now() - at);
  }

  #takeRandom(into: Uint8Array): boolean {
    if (this.#random.length < FEW_RANDOM_BYTES) this.#tell({ type: "wants_random" });
    if (this.#random.length < into.length) return false;
    into.set(this.#random.subarray(0, into.length));
    this.#random = this.#random.subarray(into.length);
    return true;
  }

  #render(latency: number): number {
    this.#cell += 1;
    return this.#call("render", undefined, latency);
  }

  /** A context that waits for a click renders nothing, but plays and sessions have to go on. */
  #keepTime(): void {
    const now = this.#now();
    if (this.#clock.isRunning || !this.#module) return;
    this.#renderedUntil = Math.max(this.#renderedUntil, now - LONGEST_CATCH_UP);
    for (; this.#renderedUntil < now + 2 * TICK; this.#renderedUntil += CELL_TIME) {
      this.#render(this.#renderedUntil - now);
    }
  }

  process(_: unknown, [output = []]: Float32Array[][]): boolean {
    // The page's word is a little old, and is wrong for a moment after a pause.
    const measured = (this.#clock.heardAt ?? -Infinity) + currentTime * 1000 - Date.now();
    const latency = measured > -TICK && measured < LONGEST_LATENCY ? measured : this.#clock.latency;
    const start = this.#render(latency);
    this.#renderedUntil = this.#lastNow + latency + CELL_TIME;
    if (!this.#module || !start) return this.#module !== undefined;
    // A view is emptied when the memory grows.
    if (this.#samples.length === 0) this.#samples = new Float32Array(this.#module.memory.buffer, start, CELL * this.#channels);
    const samples = this.#samples;
    for (let channel = 0; channel < output.length; channel++) {
      const plane = output[channel] as Float32Array;
      for (let frame = 0; frame < CELL; frame++) plane[frame] = samples[frame * this.#channels + channel] as number;
    }
    return true;
  }
}

registerProcessor("cuewire", Processor);
