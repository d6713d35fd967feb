// JavaScript spells `volumeDb` what the engine spells `volume_db`.

/** Their keys are the bank's own names. */
const NAMED = ["parameters", "switches"];

function respelt(value: unknown, key: string, spell: (key: string) => string): unknown {
  // JSON would turn it into null, which for some keys means their default.
  if (typeof value === "number" && !Number.isFinite(value)) throw new RangeError(`\`${key}\` must be finite, not ${value}`);
  if (typeof value !== "object" || value === null) return value;
  if (Symbol.iterator in value) return Array.from(value as Iterable<unknown>, (item) => respelt(item, key, spell));
  const entries = Object.entries(value);
  return Object.fromEntries(entries.map(([name, item]) => [NAMED.includes(key) ? name : spell(name), respelt(item, name, spell)]));
}

export function forEngine(keys: object): unknown {
  return respelt(keys, "", (key) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`));
}

export function fromEngine(answer: unknown): unknown {
  return respelt(answer, "", (key) => key.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase()));
}
