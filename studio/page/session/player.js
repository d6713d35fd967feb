// Plays what one peer of a simulation heard, in the browser. A change of peer keeps the place.

import { request } from "../state/api.js";

/** @import { Report } from "../state/types.js" */

/** @type {AudioContext | undefined} */
let context;

export class Player {
  /** @type {Map<string, AudioBuffer>} */
  #buffers = new Map();
  /** @type {AudioBufferSourceNode | null} */
  #source = null;
  /** The place while it stands, and while it plays, the place less the context's time. */
  #offset = 0;
  /** Counts starts and pauses, so that a start which waited for its samples sees that it is out of date. */
  #turn = 0;

  /** @param {Report} report */
  constructor(report) {
    this.report = report;
    this.peer = Object.keys(report.peers)[0] ?? "";
  }

  get isPlaying() {
    return this.#source !== null;
  }

  get seconds() {
    return Math.min(this.report.seconds, this.#offset + (this.#source?.context.currentTime ?? 0));
  }

  /** @param {string} peer */
  async #load(peer) {
    const known = this.#buffers.get(peer);
    if (known) return known;
    const samples = new Float32Array(await (await request("listen", { peer })).arrayBuffer());
    const { channels } = this.report;
    const length = Math.max(1, samples.length / channels);
    const buffer = new AudioBuffer({
      length,
      numberOfChannels: channels,
      sampleRate: this.report.peers[peer]?.rate_hz ?? 48_000,
    });
    for (let channel = 0; channel < channels; channel++) {
      const plane = buffer.getChannelData(channel);
      for (let frame = 0; frame < length; frame++) plane[frame] = samples[frame * channels + channel] ?? 0;
    }
    this.#buffers.set(peer, buffer);
    return buffer;
  }

  async play(peer = this.peer) {
    const turn = ++this.#turn;
    context ??= new AudioContext();
    const buffer = await this.#load((this.peer = peer));
    if (turn !== this.#turn) return;
    this.pause();
    const from = this.#offset < this.report.seconds ? this.#offset : 0;
    const source = new AudioBufferSourceNode(context, { buffer });
    source.connect(context.destination);
    source.onended = () => source === this.#source && this.seek(0, false);
    source.start(0, from);
    [this.#source, this.#offset] = [source, from - context.currentTime];
  }

  pause() {
    this.#offset = this.seconds;
    this.#source?.stop();
    this.#source = null;
    this.#turn++;
  }

  /** @param {number} seconds */
  seek(seconds, goesOn = this.isPlaying) {
    this.pause();
    this.#offset = seconds;
    if (goesOn) this.play();
  }
}
