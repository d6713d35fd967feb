// The engine's present and recent past. The page asks when it is ready for more, so nothing piles up behind it.

import { Signal } from "../lib/signal.js";
import { ask, explain } from "./api.js";

/** @import { Controls, Engine, Point, Post, RunningPlay, Summary, World } from "./types.js" */
/** @typedef {{ time: number, map: World, plays: RunningPlay[] }} Moment */

const [PAUSE_MS, RETRY_MS, PATIENCE_MS] = [50, 500, 4000];
const [KEPT_SECONDS, MOST_POSTS, MOMENT_SECONDS, PLAYS_IN_A_MOMENT] = [600, 20_000, 0.25, 96];

export const live = {
  isConnected: true,
  /** @type {string | null} Why the server cannot read the engine. */
  trouble: null,
  /** @type {string | null} */
  socket: null,
  /** @type {Engine | null} */
  engine: null,
  /** @type {Summary} */
  summary: {
    revision: 0,
    unsaved: [],
    conflicts: [],
    can_undo: false,
    can_redo: false,
    fault: null,
    problems: [],
    unheard: null,
  },
  /** @type {Controls} */
  controls: { parameters: {}, switches: {}, states: {}, solos: {} },
  /** @type {Record<string, number | null>} */
  loudness: {},
  progress: 0,
  cursor: { run: 0, time: 0, post: 0 },
  /** @type {Point[]} */
  points: [],
  /** @type {Map<string, Post>} */
  posts: new Map(),
  /** @type {Moment[]} */
  moments: [],
  /** The last refusal that has no field to stand beside. */
  complaint: "",
};
export const liveChanged = new Signal();

export async function followEngine() {
  for (;;) {
    try {
      take(await ask("live", { cursor: live.cursor }, AbortSignal.timeout(PATIENCE_MS)));
    } catch {
      live.isConnected = false;
    }
    liveChanged.send();
    await new Promise((resolve) => setTimeout(resolve, live.isConnected && !document.hidden ? PAUSE_MS : RETRY_MS));
  }
}

/** @param {Omit<typeof live, "posts"> & { posts: Post[], engine: Engine }} news */
function take({ points, posts, summary, ...present }) {
  if (present.cursor.run !== live.cursor.run) Object.assign(live, { points: [], posts: new Map(), moments: [] });
  Object.assign(live, present, { isConnected: true });
  if (summary.revision >= live.summary.revision) live.summary = summary;

  const { time, map, plays } = present.engine;
  points.forEach((point) => live.points.push(point));
  posts.forEach((post) => live.posts.set(post.play, post));
  const last = live.moments.at(-1);
  if (!last || time >= last.time + MOMENT_SECONDS) {
    const placed = plays.filter(({ position }) => position).slice(0, PLAYS_IN_A_MOMENT);
    const isSame = last && JSON.stringify(last.map) === JSON.stringify(map);
    live.moments.push({ time, map: isSame ? last.map : map, plays: placed });
  }
  live.points.splice(
    0,
    live.points.findIndex(([at]) => at > time - KEPT_SECONDS),
  );
  live.moments.splice(
    0,
    live.moments.findIndex((moment) => moment.time > time - KEPT_SECONDS),
  );
  for (const post of live.posts.values()) {
    if (live.posts.size <= MOST_POSTS) break;
    if (post.end !== null) live.posts.delete(post.play);
  }
}

/** @param {string} complaint */
export function complain(complaint) {
  live.complaint = complaint;
  liveChanged.send();
}

/** @type {Promise<unknown>} */
let lastControl = Promise.resolve();

/**
 * Makes a call to the engine, after those before it.
 * @param {string} kind
 * @returns {Promise<{ play: string | null } | void>}
 */
export function control(kind, details = {}) {
  const send = () => ask("control", { [kind]: details }).catch((error) => complain(explain(error)));
  return (lastControl = lastControl.then(send));
}
