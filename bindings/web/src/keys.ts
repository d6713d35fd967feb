// JavaScript spells `volumeDb` what the engine spells `volume_db`.

/** Their keys are the bank's own names. */
const NAMED = ["parameters", "switches"];
/** Deeper than any call or answer, and a bound for an object that holds itself. */
const DEEPEST = 8;

function finite(value: unknown, key: string): number {
  if (typeof value === "number" && Number.isFinite(value)) return value;
  throw new RangeError(`\`${key}\` must be a finite number, not ${typeof value === "number" ? value : typeof value}`);
}

function respelt(value: unknown, key: string, spell: (key: string) => string, depth: number): unknown {
  // JSON would turn NaN into null, which for some keys means their default.
  if (typeof value === "number" || typeof value === "bigint") return finite(value, key);
  if (typeof value !== "object" || value === null) return value;
  if (depth > DEEPEST) throw new RangeError(`\`${key}\` is nested too deeply`);
  if (Symbol.iterator in value) return Array.from(value as Iterable<unknown>, (item) => respelt(item, key, spell, depth + 1));
  const entry = ([name, item]: [string, unknown]) => [NAMED.includes(key) ? name : spell(name), respelt(item, name, spell, depth + 1)];
  return Object.fromEntries(Object.entries(value).map(entry)) as unknown;
}

export function camelCase(key: string): string {
  return key.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
}

export function forEngine(keys: object): unknown {
  return respelt(keys, "", (key) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`), 0);
}

export function fromEngine(answer: unknown): unknown {
  return respelt(answer, "", camelCase, 0);
}

// The places in a pose's floats, as in `../engine/modules/player/bulk.rs`.
const POSE = { position: [0, 3], velocity: [3, 3], forward: [6, 3], up: [9, 3], rotation: [12, 4] } as Record<string, [number, number]>;
const [TELEPORT, POSE_FLOATS] = [16, 17];

/** Takes samples and poses out of a call's keys, since as text they would hold up the worklet. NaN stands for absent. */
export function withoutBulk(verb: string, keys: Record<string, unknown>): [keys: object, floats?: Float32Array] {
  if (verb === "push") {
    const { samples } = keys;
    if (!(samples instanceof Float32Array || Array.isArray(samples))) throw new TypeError("`samples` must be a Float32Array");
    return [{ ...keys, samples: [] }, new Float32Array(samples as number[])];
  }
  if (verb !== "emitters") return [keys];
  const all = keys.emitters as Record<string, unknown>[];
  const floats = new Float32Array(all.length * POSE_FLOATS).fill(NaN);
  all.forEach((pose, index) => {
    for (const key in pose) {
      const [value, place] = [pose[key] as number[] | undefined, POSE[key]];
      if (key === "emitter" || value === undefined) continue;
      if (key === "teleport") floats[index * POSE_FLOATS + TELEPORT] = Number(value);
      else if (!place) throw new TypeError(`a pose has no \`${key}\``);
      else if (value.length !== place[1]) throw new TypeError(`\`${key}\` must be ${place[1]} numbers`);
      else for (let at = 0; at < place[1]; at++) floats[index * POSE_FLOATS + place[0] + at] = finite(value[at], key);
    }
  });
  return [{ ...keys, emitters: all.map((pose) => pose.emitter) }, floats];
}
