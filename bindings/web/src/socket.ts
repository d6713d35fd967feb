// Carries a client's session over a WebSocket to a relay.

import { type Arrival, type Departure, listen } from "./messages.js";

// Milliseconds, as over UDP.
const CONNECT_TIME = 4000;
const SILENCE = 6000;
/** Beyond these many bytes unsent, an unreliable message is dropped, and a reliable one ends the connection. */
const BACKED_UP = 16 * 1024;
const FULL = 1024 * 1024;

export function carryOver(url: string, link: MessagePort): void {
  let socket: WebSocket | undefined;
  let deadline: number | undefined;
  let connection = 0;

  const tell = (kind: Arrival["kind"], bytes?: Uint8Array): void =>
    link.postMessage({ kind, connection, bytes, at: Date.now() } satisfies Arrival);

  function hangUp(kind?: Arrival["kind"]): void {
    clearTimeout(deadline);
    if (socket) socket.onopen = socket.onmessage = socket.onclose = null;
    socket?.close();
    socket = undefined;
    if (kind) tell(kind);
  }

  function expect(within: number, otherwise: Arrival["kind"], onClose: Arrival["kind"]): void {
    clearTimeout(deadline);
    deadline = setTimeout(() => hangUp(otherwise), within);
    if (socket) socket.onclose = () => hangUp(onClose);
  }

  function connect(): void {
    hangUp();
    connection += 1;
    try {
      socket = new WebSocket(url);
    } catch (error) {
      // As for ws:// from a page that came over HTTPS.
      reportError(error);
      return tell("unreachable");
    }
    socket.binaryType = "arraybuffer";
    expect(CONNECT_TIME, "unreachable", "unreachable");
    socket.onopen = () => {
      expect(SILENCE, "timed_out", "closed");
      tell("connected");
    };
    socket.onmessage = ({ data }) => {
      if (!(data instanceof ArrayBuffer)) return hangUp("closed");
      expect(SILENCE, "timed_out", "closed");
      const bytes = new Uint8Array(data);
      tell(bytes[0] === 1 ? "unreliable" : "reliable", bytes.subarray(1));
    };
  }

  listen<Departure>(link, ({ kind, bytes, connection: to }) => {
    if (kind === "connect") return connect();
    if (kind === "end") return hangUp();
    if (to !== connection || socket?.readyState !== WebSocket.OPEN) return;
    if (kind === "disconnect") return hangUp();
    if (socket.bufferedAmount > FULL) return hangUp("timed_out");
    if (kind === "unreliable" && socket.bufferedAmount > BACKED_UP) return;
    const framed = new Uint8Array(bytes.length + 1);
    framed[0] = Number(kind === "unreliable");
    framed.set(bytes, 1);
    socket.send(framed);
  });
}
