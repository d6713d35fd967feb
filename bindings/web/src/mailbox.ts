import { type Arrival, type Departure, listen } from "./messages.js";

/** What a session asks of the game's netcode. Only a client is asked to connect. */
export type Outgoing =
  | { kind: "connect" }
  | { kind: "send"; connection: number; reliable: boolean; bytes: Uint8Array<ArrayBuffer> }
  | { kind: "disconnect"; connection: number };

/** What has happened in the game's netcode. `connection` is the game's own whole number for it. */
export type Incoming =
  | { kind: "connected" | "closed" | "timed_out" | "unreachable"; connection: number }
  | { kind: "received"; connection: number; reliable: boolean; bytes: Uint8Array };

/** Carries one session over the game's own netcode, such as WebRTC's data channels. */
export class Mailbox {
  readonly #channel = new MessageChannel();
  #isTaken = false;

  /** `carry` is called with each thing that is to be done. */
  constructor(carry: (outgoing: Outgoing) => void) {
    listen<Departure>(this.#channel.port1, ({ kind, connection, bytes }) => {
      if (kind === "end") this.#channel.port1.close();
      else if (kind === "connect") carry({ kind });
      else if (kind === "disconnect") carry({ kind, connection });
      else carry({ kind: "send", connection, reliable: kind === "reliable", bytes });
    });
  }

  /** Hands in what happened `age` seconds ago. */
  deliver(event: Incoming, age = 0): void {
    const arrival = { connection: event.connection, at: Date.now() - age * 1000 };
    const message: Arrival =
      event.kind === "received"
        ? { ...arrival, kind: event.reliable ? "reliable" : "unreliable", bytes: event.bytes.slice() }
        : { ...arrival, kind: event.kind };
    this.#channel.port1.postMessage(message);
  }

  /** @internal */
  takeLink(): MessagePort {
    if (this.#isTaken) throw new Error("this mailbox has been given to a session already; make another");
    this.#isTaken = true;
    return this.#channel.port2;
  }
}
