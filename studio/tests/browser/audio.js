// Sounds whose levels are known, and what the program made of them.

import { readFileSync } from "node:fs";

import { near, until } from "./rig.js";

export const RATE = 48_000;
export const gain = (decibels) => 10 ** (decibels / 20);

/** A stereo WAV file of floats, with `sample(time)` in both channels. */
export function wav(seconds, sample, channels = 2) {
  const samples = Float32Array.from({ length: seconds * RATE * channels }, (_, at) =>
    sample(Math.floor(at / channels) / RATE),
  );
  const header = Buffer.from("RIFF....WAVEfmt ....................data....");
  const [bytes, frame] = [samples.byteLength, 4 * channels];
  Object.entries({ 4: 36 + bytes, 16: 16, 24: RATE, 28: RATE * frame, 40: bytes }).forEach(([at, value]) =>
    header.writeUInt32LE(value, +at),
  );
  Object.entries({ 20: 3, 22: channels, 32: frame, 34: 32 }).forEach(([at, value]) => header.writeUInt16LE(value, +at));
  return Buffer.concat([header, Buffer.from(samples.buffer)]);
}

/** Every sample is `level`, so any sample of the output shows the gain. */
export const steady = (level, seconds = 0.25, channels = 2) => wav(seconds, () => level, channels);

/** The interleaved samples of a stereo file, which may still be growing. */
export function samplesOf(path) {
  const bytes = readFileSync(path);
  const start = bytes.indexOf("data") + 8;
  return new Float32Array(new Uint8Array(bytes.subarray(start, bytes.length - ((bytes.length - start) % 8))).buffer);
}

/** Waits until the newest 20 ms of a growing file stand at these levels. */
export function hears(path, left, right = left) {
  return until(() => {
    const newest = samplesOf(path).subarray(-RATE / 25);
    near(newest.length, RATE / 25, 0);
    newest.forEach((sample, at) => near(sample, at % 2 ? right : left, 5e-4));
  });
}
