// Paths into what a file says. Any name may be a key, `__proto__` too.

/** @typedef {any} Json */
/** @typedef {(string | number)[]} Path */

/** @param {Json} value */
export function isTable(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/**
 * @param {Json} root
 * @param {Path} path
 * @returns {Json}
 */
export function getIn(root, path) {
  return path.reduce((at, key) => (typeof at === "object" && at && Object.hasOwn(at, key) ? at[key] : undefined), root);
}

/**
 * A copy with that value, as the server makes it: `null` removes.
 * @param {Json} root
 * @param {Path} path
 * @param {Json} value
 * @returns {Json}
 */
export function withValue(root, [key, ...rest], value) {
  if (key === undefined) return value;
  const old = getIn(root, [key]);
  if (old === undefined && value === null) return root;
  const inner = withValue(old, rest, value);
  if (typeof key === "number") return (root ?? []).toSpliced(key, 1, ...(inner === null ? [] : [inner]));
  const copy = { ...root, [key]: inner };
  if (inner === null) delete copy[key];
  return copy;
}

/**
 * @param {Path} path
 * @param {Path} start
 */
export function startsWith(path, start) {
  return start.every((key, index) => path[index] === key);
}
