// In a page: records what an engine plays.

const WORKLET = `registerProcessor("tap", class extends AudioWorkletProcessor {
  blocks = [];
  constructor() {
    super();
    this.port.onmessage = () => this.port.postMessage(this.blocks.splice(0));
  }
  process([planes]) {
    this.blocks.push(Float32Array.from({ length: 256 }, (_, at) => (planes[at % 2] ?? planes[0])?.[at >> 1] ?? 0));
    return true;
  }
});`;

export const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

/** Gives a function for the stereo samples since its last call. */
export async function tap({ node }) {
  await node.context.audioWorklet.addModule(URL.createObjectURL(new Blob([WORKLET], { type: "text/javascript" })));
  const recorder = new AudioWorkletNode(node.context, "tap");
  node.connect(recorder).connect(node.context.destination);
  return async () => {
    recorder.port.postMessage(null);
    const { data } = await new Promise((resolve) => (recorder.port.onmessage = resolve));
    const samples = new Float32Array(256 * data.length);
    data.forEach((block, index) => samples.set(block, 256 * index));
    return samples;
  };
}

export async function until(what, found) {
  for (let tries = 0; tries < 1500; tries++) {
    const value = await found();
    if (value) return value;
    await sleep(0.02);
  }
  throw new Error(`gave up waiting for ${what}`);
}
