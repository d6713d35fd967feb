// What the server sends.

export type Vector = [number, number, number];

export interface Problem {
  file: string;
  line: number | null;
  severity: "error" | "warning";
  message: string;
  suggestion: string | null;
}

export interface Summary {
  revision: number;
  unsaved: string[];
  conflicts: string[];
  can_undo: boolean;
  can_redo: boolean;
  fault: string | null;
  problems: Problem[];
  unheard: string | null;
}

export interface Post {
  play: string;
  event: string;
  origin: string | null;
  start: number;
  end: number | null;
  heard: boolean;
  reason: string | null;
  clips: string[];
  gains: { list: { name: string; volume_db: number | null }[]; total_db: number } | null;
}

export interface RunningPlay {
  play: string;
  event: string;
  outdated: boolean;
  clips: [name: string, seconds: number][];
  position: Vector | null;
  range: [number, number] | null;
  path: Vector[];
}

export interface Bus {
  name: string;
  parent: string | null;
  peak_db: number | null;
  rms_db: number | null;
  gain_reduction_db: number;
  gains_db: Record<string, number | null>;
}

export interface World {
  listeners: { position: Vector; forward: Vector }[];
  rooms: { name: string; position: Vector; radius: number | null; half_sides: [Vector, Vector, Vector] | null }[];
  portals: { name: string; position: Vector; radius: number; openness: number }[];
}

export interface MusicalTime {
  bar: number;
  beat: number;
  tempo: number;
  beats_per_bar: number;
}

export interface Peer {
  peer: number;
  name: string;
  round_trip: number;
  loss: number;
  clock_error: number | null;
  bytes_sent: number;
  bytes_received: number;
}

export interface Session {
  phase: string;
  peer: number | null;
  time: number | null;
  clock_error: number | null;
  peers: Peer[];
  posts_received: number;
  posts_rejected: number;
  warnings: string[];
}

export interface Engine {
  time: number;
  rate_hz: number;
  channels: number;
  read_only?: boolean;
  status: { voices: number; plays: number; virtual_plays: number; load: number; overflows: { limit: string }[] };
  output: { playing: boolean; problem: string | null; name: string; latency_ms: number; xruns: number } | null;
  plays: RunningPlay[];
  buses: Bus[];
  map: World;
  axes: [Vector, Vector, Vector];
  music: (MusicalTime & { event: string; value: string; segment: string }) | null;
  tempo: MusicalTime | null;
  session?: Session;
  loops?: { event: string; owner: number; entity: number | null }[];
}

export type Point = [time: number, voices: number, virtualPlays: number, load: number, xruns: number];

export interface Controls {
  parameters: Record<string, number>;
  switches: Record<string, string>;
  states: Record<string, string | null>;
  solos: Record<string, boolean>;
}

export interface Waveform {
  seconds: number;
  rate_hz: number;
  channels: number;
  streamed: boolean;
  loop: [number, number] | null;
  markers: [name: string, seconds: number][];
  peaks: [low: number, high: number][];
}

export interface Hearing {
  heard: number | null;
  spans: [number, number][];
  origin: string | null;
  why_not: string | null;
}

export interface PeerReport {
  rate_hz: number;
  connected: [number, number][];
  datagrams: number;
  datagrams_lost: number;
  wire_bytes_down: number;
  clock: { error_ms: number | null };
  music?: { segment: string; from: number; until: number }[];
}

export interface Report {
  seconds: number;
  seed: number;
  channels: number;
  peers: Record<string, PeerReport>;
  posts: { at: number; by: string; event: string; peers: Record<string, Hearing> }[];
}
