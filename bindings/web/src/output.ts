// Keeps the worklet told of its context's state, and starts a context that waits for a click.

import type { ToWorklet } from "./messages.js";

const GESTURES = ["pointerdown", "pointerup", "keydown"];

export class Output {
  readonly #context: AudioContext;
  readonly #ending = new AbortController();
  readonly #timer: number;
  #isWanted = true;

  /** Once a context of the game's own has run, it is for the game to resume. */
  constructor(context: AudioContext, isOwn: boolean, send: (message: ToWorklet) => void) {
    this.#context = context;
    const { signal } = this.#ending;
    const tell = (): void => {
      const { contextTime = 0, performanceTime = 0 } = context.getOutputTimestamp();
      const heardAt = Date.now() - performance.now() + performanceTime - contextTime * 1000;
      const isRunning = context.state === "running";
      if (isRunning && !isOwn) this.#isWanted = false;
      const latency = (context.baseLatency + (context.outputLatency || 0)) * 1000;
      send({ type: "clock", isRunning, heardAt: isRunning && contextTime > 0 ? heardAt : undefined, latency });
    };
    const start = (): void => {
      if (this.#isWanted && context.state !== "running" && context.state !== "closed") void context.resume();
    };
    context.addEventListener("statechange", tell, { signal });
    for (const gesture of GESTURES) addEventListener(gesture, start, { signal, capture: true });
    this.#timer = setInterval(tell, 100);
    tell();
  }

  want(isWanted: boolean): Promise<void> {
    this.#isWanted = isWanted;
    return isWanted ? this.#context.resume() : this.#context.suspend();
  }

  close(): void {
    this.#ending.abort();
    clearInterval(this.#timer);
  }
}
