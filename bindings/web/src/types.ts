/** One post. It needs no freeing, and once the play is over it touches nothing. */
export type Play = string;

/** A name of the game's choosing for an emitter of this machine, or an entity's network id. */
export type Emitter = string | number;

export type Vector = readonly [x: number, y: number, z: number];

/** The bank that posts use. */
export interface Bank {
  events: string[];
  /** The first is the default. */
  languages: string[];
  /** What is probably not as its author meant it, by file and line. */
  warnings: string[];
  /** A hash of its definitions, which peers compare on joining. */
  fingerprint: string;
}

/** Something that has happened. Later releases may add kinds. */
export type Notice =
  | {
      notice: "play";
      play: Play;
      event: string;
      frame: number;
      origin: "local" | "network" | "snapshot";
      what: "started" | "looped" | "marker" | "silent" | "audible" | "finished" | "refused";
      /** The marker's name, or the reason. */
      detail?: string | null;
    }
  | { notice: "beat"; frame: number; bar: number; beat: number }
  | {
      /** A point in the music, told ahead of its `time`, which is a session time. */
      notice: "music";
      play: Play;
      event: string;
      frame: number;
      time: number;
      segment: string;
      bar: number;
      beat: number;
      what: "transition" | "segment" | "bar" | "beat" | "marker";
      /** The value that a transition leads to, or the marker's name. */
      detail?: string;
    }
  | { notice: "subtitle"; play: Play; event: string; frame: number; time: number; text: string }
  | { notice: "rejected"; play: Play; event: string; why: string }
  | { notice: "stream_failed"; message: string }
  | {
      notice: "session";
      what:
        | "joined"
        | "snapshot_applied"
        | "retrying"
        | "lingering"
        | "ended"
        | "bank_mismatch"
        | "unknown_addressee"
        | "ownership"
        | "peer_joined"
        | "peer_ready"
        | "peer_left_scene"
        | "peer_disconnected"
        | "snapshot_started"
        | "snapshot_sent";
      peer?: number;
      name?: string;
      scene?: string | null;
      event?: string;
      addressee?: string;
      entity?: number;
      owned?: boolean;
      cause?: string;
    };

export interface Status {
  frame: number;
  plays: number;
  voices: number;
  virtualPlays: number;
  emitters: number;
  streamUnderruns: number;
  recentPosts: { play: Play; event: string; frame: number; origin: string; heard: boolean; over: boolean; reason: string | null }[];
  gains: PlayGains[];
  [more: string]: unknown;
}

export interface Meter {
  peakDb: number | null;
  rmsDb: number | null;
  faults: number;
  gainReductionDb: number;
}

/** Each gain between a play's loudest clip and the output. */
export interface PlayGains {
  play: Play;
  event: string;
  gains: { name: string; volumeDb: number }[];
  totalDb: number;
}

export interface MusicPosition {
  play: Play;
  event: string;
  /** The value that it is at, or that a bridge leads to. */
  value: string;
  segment: string;
  bar: number;
  beat: number;
  tempo: number;
  beatsPerBar: number;
}

export interface Time {
  /** The next frame to be mixed. */
  frame: number;
  /** The session time that is being heard, in seconds. */
  sessionTime: number;
  musicalTime: { bar: number; beat: number; tempo: number; beatsPerBar: number } | null;
}

export interface SessionStatus {
  phase: "offline" | "connecting" | "joined" | "reconnecting" | "hosting";
  peer: number | null;
  peers: { peer: number; name: string; roundTrip: number; loss: number; bytesSent: number; bytesReceived: number }[];
  clockError: number | null;
  warnings: string[];
  [more: string]: unknown;
}

export interface NetworkedLoop {
  play: Play;
  event: string;
  owner: number;
  entity: number | null;
}

export interface LiveStatus {
  buffered: number;
  trimPpm: number;
  underruns: number;
  refusedFrames: number;
}
