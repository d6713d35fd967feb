// Written by `./x generate`, from the cues. Do not edit.

import type { Emitter, LiveStatus, Meter, MusicPosition, NetworkedLoop, Play, PlayGains, SessionStatus, Status, Time, Vector } from "./types.js";

/** When a call takes effect. */
export interface Timing {
  /** The session time at which it takes effect, in seconds. */
  start?: number;
  /** It waits for the next "beat", the next "bar", or the next multiple of this many beats. */
  quantize?: "beat" | "bar" | number;
  /** The tick of the game's simulation that it belongs to, so that it can be rolled back. */
  tick?: number;
}

export interface Capacities {
  /** 128 by default, with 256 voices. */
  buses?: number;
  /** 4096 by default, with 256 voices. */
  commands?: number;
  /** 2048 by default, with 256 voices. */
  emitters?: number;
  /** 8192 by default, with 256 voices. */
  history?: number;
  /** 64 by default, with 256 voices. */
  liveSources?: number;
  /** 8192 by default, with 256 voices. */
  nodes?: number;
  /** 8192 by default, with 256 voices. */
  notices?: number;
  /** 2048 by default, with 256 voices. */
  plays?: number;
  /** 64 by default, with 256 voices. */
  positionSets?: number;
  /** 256 by default. */
  rooms?: number;
  /** 2048 by default, with 256 voices. */
  scheduled?: number;
  /** 96 by default, with 256 voices. */
  streams?: number;
  /** 1024 by default, with 256 voices. */
  values?: number;
  /** 256 by default. */
  voices?: number;
}

export interface PostOptions extends Timing {
  /** It starts where it would be had it been posted this many seconds earlier. */
  age?: number;
  /** How many keyed posts of its kind came before it. */
  count?: number;
  /** The emitter that it follows. */
  emitter?: Emitter;
  /** Whether each machine draws its own variation, in place of what the event says. */
  independent?: boolean;
  /** The game's own identity for it. */
  key?: {
    /** Whatever made the sound, by any number that all machines agree on. */
    emitter?: number;
    /** Tells apart posts that share the tick and the emitter. */
    ordinal?: number;
    /** The simulation tick on which it happened. */
    tick: number;
  };
  /** A networked loop: the server keeps it, for joiners, until it is stopped. */
  lasting?: boolean;
  /** Parameters of its own, by name. */
  parameters?: Readonly<Record<string, number>>;
  /** Added to the event's pitch. */
  pitchCents?: number;
  /** Where it is, if it has no emitter or until that has been placed. */
  position?: Vector;
  /** The scene (a level) that it belongs to. */
  scene?: string;
  /** Switches of its own, by name. */
  switches?: Readonly<Record<string, string>>;
  /** Who hears it: "local", "all", a list of peers, { allBut: PEER } or { group: NAME }. */
  to?: "local" | "all" | ReadonlyArray<string> | {
    allBut: string;
  } | {
    group: string;
  };
  /** Added to the event's level. */
  volumeDb?: number;
}

export interface StopOptions extends Timing {
  /** Seconds that it takes; 0 for the event's own fade. */
  fade?: number;
}

export interface StopEventOptions extends Timing {
  /** Seconds that it takes; 0 for the event's own fade. */
  fade?: number;
}

export interface StopEmitterOptions extends Timing {
  /** Seconds that it takes; 0 for the event's own fade. */
  fade?: number;
}

export interface StopBusOptions extends Timing {
  /** Seconds that it takes; 0 for the event's own fade. */
  fade?: number;
}

export interface StopAllOptions extends Timing {
  /** Seconds that it takes; 0 for the event's own fade. */
  fade?: number;
}

export interface VolumeOptions extends Timing {
  /** Seconds that the change takes; 0 for the shortest that does not click. */
  fade?: number;
}

export interface ParameterOptions extends Timing {
  /** The emitter to set it on. */
  emitter?: Emitter;
  /** Seconds that the change takes, in place of the parameter's own rise or fall. */
  glide?: number;
  /** The post to set it on. */
  play?: string;
}

export interface SwitchOptions extends Timing {
  /** The emitter to set it on. */
  emitter?: Emitter;
  /** The post to set it on. */
  play?: string;
}

export interface UnsetOptions extends Timing {
  /** The emitter to forget it on. */
  emitter?: Emitter;
  /** The post to forget it on. */
  play?: string;
}

export interface TempoOptions extends Timing {
  /** The metre; 4 by default. */
  beatsPerBar?: number;
}

export interface BusVolumeOptions extends Timing {
  /** Seconds that the change takes. */
  fade?: number;
}

export interface BusSpeedOptions extends Timing {
  /** Seconds that the change takes. */
  fade?: number;
}

export interface DuckOptions extends Timing {
  /** Seconds to go down; 0.05 by default. */
  attack?: number;
  /** Seconds that it stays down; 1 by default. */
  hold?: number;
  /** Seconds to come back; 0.5 by default. */
  release?: number;
}

export interface EmitterOptions extends Timing {
  /** The direction that it faces. */
  forward?: Vector;
  /** Its orientation as a quaternion, x, y, z and w, in place of `forward` and `up`. */
  rotation?: readonly [number, number, number, number];
  /** It gets there with no sweep. */
  teleport?: boolean;
  /** The direction of its top. */
  up?: Vector;
  /** Units a second, for Doppler. */
  velocity?: Vector;
}

export interface PositionsOptions extends Timing {
  /** "sources" (the default), whose powers add up, or "directions" of one source. */
  combine?: "sources" | "directions";
}

export interface ListenerOptions extends Timing {
  /** Distance is measured from here, while panning follows the listener. */
  distanceFrom?: Vector;
  /** The direction that it faces. */
  forward?: Vector;
  /** Which listener of a split screen it is. */
  index?: number;
  /** Its orientation as a quaternion, x, y, z and w, in place of `forward` and `up`. */
  rotation?: readonly [number, number, number, number];
  /** It gets there with no sweep. */
  teleport?: boolean;
  /** The direction of its top. */
  up?: Vector;
  /** Units a second, for Doppler. */
  velocity?: Vector;
}

export interface CoordinatesOptions extends Timing {
  /** 1 by default; 100 for centimetres. */
  unitsPerMetre?: number;
}

export interface DopplerOptions extends Timing {
  /** The greatest shift either way; 1,200 by default. */
  limitCents?: number;
  /** Metres a second; 343 by default. */
  speedOfSound?: number;
}

export interface MeshOptions {
  /** The direction that it faces. */
  forward?: Vector;
  /** Where its origin is. */
  position?: Vector;
  /** Its orientation as a quaternion, x, y, z and w, in place of `forward` and `up`. */
  rotation?: readonly [number, number, number, number];
  /** What each of its walls does to a sound's level; −24 by default. */
  transmissionDb?: number;
  /** The cutoff of what passes through it; 500 by default. */
  transmissionLowPassHz?: number;
  /** For each, three indices into `vertices`, which count from 0. */
  triangles?: ReadonlyArray<Vector>;
  /** The direction of its top. */
  up?: Vector;
  /** The corners of its triangles. */
  vertices?: ReadonlyArray<Vector>;
}

export interface RoomOptions extends Timing {
  /** An event that plays while a listener is in it. */
  ambience?: string;
  /** The direction that a box faces. */
  forward?: Vector;
  /** The radius of a sphere, in place of `size`. */
  radius?: number;
  /** The bus that 3D sounds in it are sent to. */
  reverb?: string;
  /** The level of that send. */
  reverbDb?: number;
  /** Its orientation as a quaternion, x, y, z and w, in place of `forward` and `up`. */
  rotation?: readonly [number, number, number, number];
  /** The sides of a box. */
  size?: Vector;
  /** The direction of its top. */
  up?: Vector;
  /** What its walls do to a sound's level; −40 by default. */
  wallsDb?: number;
  /** The cutoff of what passes its walls; 300 by default. */
  wallsLowPassHz?: number;
}

export interface PortalOptions extends Timing {
  /** What it does to a sound's level while closed; −24 by default. */
  closedDb?: number;
  /** The cutoff of what passes while it is closed; 500 by default. */
  closedLowPassHz?: number;
  /** From 0, closed, to 1, the default. */
  openness?: number;
  /** A metre by default. */
  width?: number;
}

export interface HostOptions {
  /** Opposite corners of the box in which positions are whole centimetres. */
  bounds?: readonly [Vector, Vector];
  /** The most payload that each peer is sent a second. */
  budgetBytesPerSecond?: number;
  /** 3D sounds go only to peers within their range. */
  culling?: boolean;
  /** With culling, how far an entity's moves and values go when no sound on it goes further. */
  entityRange?: number;
  /** The session key, as a passphrase. */
  key?: string;
  /** How many entities a client may claim. */
  maxClaimsPerPeer?: number;
  /** The most seconds by which a slow peer can push scheduled posts out. */
  maxLead?: number;
  /** The loops and pending posts that one client may have. */
  maxLoopsPerPeer?: number;
  /** The messages that one client may send a second. */
  maxMessageRateHz?: number;
  /** The most clients at once. */
  maxPeers?: number;
  /** A one-shot older than this many seconds is dropped. */
  maxPostAge?: number;
  /** The greatest distance from a client's listener to a sound that it posts. */
  maxPostDistance?: number;
  /** The posts that one client may make a second. */
  maxPostRateHz?: number;
  /** The most voices that one peer is sent at once. */
  maxTalkers?: number;
  /** True carries on the session that this machine is in or lingers in. False keeps any client from doing so later. */
  migrate?: boolean;
  /** What its own player can be addressed by, besides "server". */
  name?: string;
  /** Anyone who can reach the address may join, with no key. */
  open?: boolean;
  /** How many more times each unreliable post is sent. */
  repeats?: number;
  /** False forbids voice chat. */
  voiceChat?: boolean;
}

export interface JoinOptions {
  /** Seconds in which the server must answer a predicted loop. */
  confirmTime?: number;
  /** The session key, as a passphrase. */
  key?: string;
  /** Seconds for which others' loops play on after the server is lost. */
  linger?: number;
  /** A one-shot older than this many seconds is dropped. */
  maxPostAge?: number;
  /** It follows the session that it is in, lingers in or hosts to a new host. */
  migrate?: boolean;
  /** What this machine calls itself. */
  name?: string;
  /** How many more times each unreliable post is sent. */
  repeats?: number;
  /** When to try again. */
  retry?: "never" | "when_lost" | "always";
  /** For the server's admission hook. */
  ticket?: string;
}

export interface PostLiveOptions extends Timing {
  /** Seconds that are kept in hand; 0.06 by default. */
  buffer?: number;
  /** 1 by default. */
  channels?: number;
  /** Its speed is trimmed to follow the clock that makes the samples; true by default. */
  driftCorrection?: boolean;
  /** The emitter that it follows. */
  emitter?: Emitter;
  /** Where it is, if it has no emitter or until that has been placed. */
  position?: Vector;
  /** Added to the event's level. */
  volumeDb?: number;
}

/** The calls of an engine. Those with no `await` between them land on one frame. */
export abstract class Calls {
  /** @internal */
  protected abstract call(verb: string, keys: object): void;
  /** @internal */
  protected abstract ask<T>(verb: string, keys: object, part?: string): Promise<T>;
  /** @internal */
  protected abstract begin(verb: string, keys: object): Play;

  /**
   * Plays an event.
   * @param event The event.
   */
  post(event: string, options: PostOptions = {}): Play {
    return this.begin("post", { ...options, post: event });
  }

  /**
   * Stops a post.
   */
  stop(play: Play, options: StopOptions = {}): void {
    this.call("stop", { ...options, stop: play });
  }

  /**
   * Stops every play of this event.
   */
  stopEvent(event: string, options: StopEventOptions = {}): void {
    this.call("stop_event", { ...options, stopEvent: event });
  }

  /**
   * Stops every play on this emitter.
   */
  stopEmitter(emitter: Emitter, options: StopEmitterOptions = {}): void {
    this.call("stop_emitter", { ...options, stopEmitter: emitter });
  }

  /**
   * Stops every play on this bus or under it.
   */
  stopBus(bus: string, options: StopBusOptions = {}): void {
    this.call("stop_bus", { ...options, stopBus: bus });
  }

  /**
   * Stops every play.
   */
  stopAll(options: StopAllOptions = {}): void {
    this.call("stop_all", { ...options, stopAll: true });
  }

  /**
   * Pauses a post.
   */
  pause(play: Play, options: Timing = {}): void {
    this.call("pause", { ...options, pause: play });
  }

  /**
   * Pauses every play of this event.
   */
  pauseEvent(event: string, options: Timing = {}): void {
    this.call("pause_event", { ...options, pauseEvent: event });
  }

  /**
   * Pauses every play on this emitter.
   */
  pauseEmitter(emitter: Emitter, options: Timing = {}): void {
    this.call("pause_emitter", { ...options, pauseEmitter: emitter });
  }

  /**
   * Pauses every play on this bus or under it.
   */
  pauseBus(bus: string, options: Timing = {}): void {
    this.call("pause_bus", { ...options, pauseBus: bus });
  }

  /**
   * Pauses every play.
   */
  pauseAll(options: Timing = {}): void {
    this.call("pause_all", { ...options, pauseAll: true });
  }

  /**
   * Resumes a post.
   */
  resume(play: Play, options: Timing = {}): void {
    this.call("resume", { ...options, resume: play });
  }

  /**
   * Resumes every play of this event.
   */
  resumeEvent(event: string, options: Timing = {}): void {
    this.call("resume_event", { ...options, resumeEvent: event });
  }

  /**
   * Resumes every play on this emitter.
   */
  resumeEmitter(emitter: Emitter, options: Timing = {}): void {
    this.call("resume_emitter", { ...options, resumeEmitter: emitter });
  }

  /**
   * Resumes every play on this bus or under it.
   */
  resumeBus(bus: string, options: Timing = {}): void {
    this.call("resume_bus", { ...options, resumeBus: bus });
  }

  /**
   * Resumes every play.
   */
  resumeAll(options: Timing = {}): void {
    this.call("resume_all", { ...options, resumeAll: true });
  }

  /**
   * Replaces the volume that a post carried.
   * @param play The post.
   * @param volumeDb Its new volume.
   */
  setVolume(play: Play, volumeDb: number, options: VolumeOptions = {}): void {
    this.call("volume", { ...options, volume: play, volumeDb });
  }

  /**
   * Replaces the pitch that a post carried.
   * @param play The post.
   * @param pitchCents Its new pitch.
   */
  setPitch(play: Play, pitchCents: number, options: Timing = {}): void {
    this.call("pitch", { ...options, pitch: play, pitchCents });
  }

  /**
   * Sets a parameter: globally, or on one post or emitter.
   * @param name The parameter.
   * @param value Its new value.
   */
  setParameter(name: string, value: number, options: ParameterOptions = {}): void {
    this.call("parameter", { ...options, parameter: name, value });
  }

  /**
   * Sets a switch: globally, or on one post or emitter.
   * @param name The switch.
   * @param value Its new value.
   */
  setSwitch(name: string, value: string, options: SwitchOptions = {}): void {
    this.call("switch", { ...options, switch: name, value });
  }

  /**
   * Forgets a parameter or a switch in one scope, so that the next scope out gives its value.
   * @param name The parameter or switch.
   */
  unset(name: string, options: UnsetOptions = {}): void {
    this.call("unset", { ...options, unset: name });
  }

  /**
   * Sets the tempo: the first at once, a later one on the next bar.
   * @param bpm Beats a minute.
   */
  setTempo(bpm: number, options: TempoOptions = {}): void {
    this.call("tempo", { ...options, tempo: bpm });
  }

  /**
   * Moves a bus's fader.
   * @param bus The bus.
   * @param volumeDb Its new level, in place of the bank's.
   */
  setBusVolume(bus: string, volumeDb: number, options: BusVolumeOptions = {}): void {
    this.call("bus_volume", { ...options, busVolume: bus, volumeDb });
  }

  /**
   * Sets how fast the plays on and under a bus run.
   * @param bus The bus.
   * @param speed Their speed and pitch, where 1 is normal.
   */
  setBusSpeed(bus: string, speed: number, options: BusSpeedOptions = {}): void {
    this.call("bus_speed", { ...options, busSpeed: bus, speed });
  }

  /**
   * Sets the player's own volume for a bus, which nothing else changes.
   * @param bus The bus.
   * @param volumeDb The level, added to the fader's.
   */
  setPlayerVolume(bus: string, volumeDb: number, options: Timing = {}): void {
    this.call("player_volume", { ...options, playerVolume: bus, volumeDb });
  }

  /**
   * Mutes a bus, or stops muting it.
   * @param bus The bus.
   * @param on False to stop.
   */
  setMute(bus: string, on: boolean, options: Timing = {}): void {
    this.call("mute", { ...options, mute: bus, on });
  }

  /**
   * Solos a bus, or stops soloing it.
   * @param bus The bus.
   * @param on False to stop.
   */
  setSolo(bus: string, on: boolean, options: Timing = {}): void {
    this.call("solo", { ...options, solo: bus, on });
  }

  /**
   * Puts a state group in a state.
   * @param group The group.
   * @param value Its new state.
   */
  setState(group: string, value: string, options: Timing = {}): void {
    this.call("state", { ...options, state: group, value });
  }

  /**
   * Puts a state group in no state.
   * @param group The group.
   */
  leaveState(group: string, options: Timing = {}): void {
    this.call("leave_state", { ...options, leaveState: group });
  }

  /**
   * Lowers a bus once, and brings it back.
   * @param bus The bus.
   * @param volumeDb How far down it goes.
   */
  duck(bus: string, volumeDb: number, options: DuckOptions = {}): void {
    this.call("duck", { ...options, duck: bus, volumeDb });
  }

  /**
   * Fades out the reverb and echoes of a bus and those under it.
   * @param bus The bus; `master` for all.
   */
  clearTails(bus: string, options: Timing = {}): void {
    this.call("clear_tails", { ...options, clearTails: bus });
  }

  /**
   * Asks for a bus's level.
   * @param bus The bus.
   */
  meter(bus: string): Promise<Meter> {
    return this.ask("meter", { meter: bus });
  }

  /**
   * Places an emitter. Keys that are left out go back to their defaults.
   * @param emitter The emitter: a name, or an entity's network id.
   * @param position Where it is.
   */
  setEmitter(emitter: Emitter, position: Vector, options: EmitterOptions = {}): void {
    this.call("emitter", { ...options, emitter, position });
  }

  /**
   * Places several emitters on one frame.
   * @param emitters Each with the keys of an `emitter` cue.
   */
  setEmitters(emitters: ReadonlyArray<{
    /** The emitter: a name, or an entity's network id. */
    emitter: Emitter;
    /** The direction that it faces. */
    forward?: Vector;
    /** Where it is. */
    position: Vector;
    /** Its orientation as a quaternion, x, y, z and w, in place of `forward` and `up`. */
    rotation?: readonly [number, number, number, number];
    /** It gets there with no sweep. */
    teleport?: boolean;
    /** The direction of its top. */
    up?: Vector;
    /** Units a second, for Doppler. */
    velocity?: Vector;
  }>, options: Timing = {}): void {
    this.call("emitters", { ...options, emitters });
  }

  /**
   * Ends an emitter. Its plays do as their events' `onDestroy` says.
   * @param emitter The emitter.
   */
  destroyEmitter(emitter: Emitter, options: Timing = {}): void {
    this.call("destroy_emitter", { ...options, destroyEmitter: emitter });
  }

  /**
   * Moves a post that follows no emitter.
   * @param play The post.
   * @param position Where it goes.
   */
  setPosition(play: Play, position: Vector, options: Timing = {}): void {
    this.call("position", { ...options, play, position });
  }

  /**
   * Makes an emitter sound from several positions, on one voice.
   * @param emitter The emitter.
   * @param positions Up to 64. With none, it sounds from its own position again.
   */
  setPositions(emitter: Emitter, positions: ReadonlyArray<Vector>, options: PositionsOptions = {}): void {
    this.call("positions", { ...options, emitter, positions });
  }

  /**
   * Places a listener. Keys that are left out go back to their defaults.
   * @param position Where it is.
   */
  setListener(position: Vector, options: ListenerOptions = {}): void {
    this.call("listener", { ...options, listener: position });
  }

  /**
   * Removes a listener.
   * @param index Its index.
   */
  removeListener(index: number, options: Timing = {}): void {
    this.call("remove_listener", { ...options, removeListener: index });
  }

  /**
   * Says how to read all later positions, sizes, velocities and orientations.
   * @param axes Which way the axes point.
   */
  setCoordinates(axes: "right_handed_y_up" | "left_handed_y_up" | "right_handed_z_up" | "left_handed_z_up", options: CoordinatesOptions = {}): void {
    this.call("coordinates", { ...options, coordinates: axes });
  }

  /**
   * Replaces the Doppler settings.
   * @param scale Multiplies every velocity; 0 for no shift.
   */
  setDoppler(scale: number, options: DopplerOptions = {}): void {
    this.call("doppler", { ...options, doppler: scale });
  }

  /**
   * Says how far all of an emitter's sound is blocked.
   * @param emitter The emitter.
   * @param value From 0 to 1.
   */
  setOcclusion(emitter: Emitter, value: number, options: Timing = {}): void {
    this.call("occlusion", { ...options, occlusion: emitter, value });
  }

  /**
   * Says how far an emitter's direct sound is blocked.
   * @param emitter The emitter.
   * @param value From 0 to 1.
   */
  setObstruction(emitter: Emitter, value: number, options: Timing = {}): void {
    this.call("obstruction", { ...options, obstruction: emitter, value });
  }

  /**
   * Says what an occlusion of 1 does.
   * @param volumeDb The change of level; no more than 0.
   * @param lowPassHz The cutoff.
   */
  setFullOcclusion(volumeDb: number, lowPassHz: number, options: Timing = {}): void {
    this.call("full_occlusion", { ...options, fullOcclusion: true, volumeDb, lowPassHz });
  }

  /**
   * Says what an obstruction of 1 does.
   * @param volumeDb The change of level; no more than 0.
   * @param lowPassHz The cutoff.
   */
  setFullObstruction(volumeDb: number, lowPassHz: number, options: Timing = {}): void {
    this.call("full_obstruction", { ...options, fullObstruction: true, volumeDb, lowPassHz });
  }

  /**
   * Asks which emitters are worth a ray now.
   * @param budget How many at most.
   */
  rays(budget: number): Promise<Emitter[]> {
    return this.ask("rays", { rays: budget }, "rays");
  }

  /**
   * Says whether a binaural engine mixes for headphones, or for a pair of speakers.
   * @param on It is true at first.
   */
  setBinaural(on: boolean, options: Timing = {}): void {
    this.call("binaural", { ...options, binaural: on });
  }

  /**
   * Adds a mesh, or replaces the one of this name. With neither triangles nor a file it moves or changes that one.
   */
  setMesh(name: string, options: MeshOptions = {}): void {
    this.call("mesh", { ...options, mesh: name });
  }

  /**
   * Removes a mesh.
   */
  removeMesh(name: string): void {
    this.call("remove_mesh", { removeMesh: name });
  }

  /**
   * Adds a room, or replaces the one of this name.
   * @param position Its middle.
   */
  setRoom(name: string, position: Vector, options: RoomOptions = {}): void {
    this.call("room", { ...options, room: name, position });
  }

  /**
   * Removes a room, with its portals and its ambience.
   */
  removeRoom(name: string, options: Timing = {}): void {
    this.call("remove_room", { ...options, removeRoom: name });
  }

  /**
   * Adds a portal, or replaces the one of this name.
   * @param position Its middle.
   * @param rooms The two rooms that it joins, or the one that it opens to the outdoors.
   */
  setPortal(name: string, position: Vector, rooms: ReadonlyArray<string>, options: PortalOptions = {}): void {
    this.call("portal", { ...options, portal: name, position, rooms });
  }

  /**
   * Opens or closes a portal.
   * @param portal The portal.
   * @param value From 0, closed, to 1.
   */
  setOpenness(portal: string, value: number, options: Timing = {}): void {
    this.call("openness", { ...options, openness: portal, value });
  }

  /**
   * Removes a portal, leaving a wall.
   */
  removePortal(name: string, options: Timing = {}): void {
    this.call("remove_portal", { ...options, removePortal: name });
  }

  /**
   * Leaves the session, or ends it on the server.
   */
  leave(): void {
    this.call("leave", { leave: true });
  }

  /**
   * Asks for peers, round trips, bytes, counts and warnings.
   */
  sessionStatus(): Promise<SessionStatus> {
    return this.ask("session_status", { sessionStatus: true });
  }

  /**
   * Asks for the networked loops.
   */
  sessionLoops(): Promise<NetworkedLoop[]> {
    return this.ask("session_loops", { sessionLoops: true }, "loops");
  }

  /**
   * Says that this machine is ready in a scene (a level).
   * @param scene The scene.
   */
  enterScene(scene: string, options: Timing = {}): void {
    this.call("enter_scene", { ...options, enterScene: scene });
  }

  /**
   * Stops a scene's sounds here, and gets no more of them.
   * @param scene The scene.
   */
  leaveScene(scene: string, options: Timing = {}): void {
    this.call("leave_scene", { ...options, leaveScene: scene });
  }

  /**
   * Sends an entity's moves to the other machines.
   * @param entity The entity's network id.
   * @param on False to stop.
   */
  publish(entity: number, on: boolean, options: Timing = {}): void {
    this.call("publish", { ...options, publish: entity, on });
  }

  /**
   * Asks to own an entity that has no owner.
   * @param entity The entity's network id.
   */
  claim(entity: number, options: Timing = {}): void {
    this.call("claim", { ...options, claim: entity });
  }

  /**
   * On the server: gives an entity an owner.
   * @param entity The entity's network id.
   * @param peer Its new owner; null for none.
   */
  setOwner(entity: number, peer: string | number | null, options: Timing = {}): void {
    this.call("owner", { ...options, owner: entity, peer });
  }

  /**
   * On the server: keeps an entity from a peer.
   * @param entity The entity's network id.
   * @param from The peer.
   * @param on False to show it again.
   */
  hide(entity: number, from: string | number, on: boolean, options: Timing = {}): void {
    this.call("hide", { ...options, hide: entity, from, on });
  }

  /**
   * On the server: puts a peer in a group.
   * @param peer The peer.
   * @param group The group.
   */
  addToGroup(peer: string | number, group: string, options: Timing = {}): void {
    this.call("add_to_group", { ...options, peer, addToGroup: group });
  }

  /**
   * On the server: takes a peer out of a group.
   * @param peer The peer.
   * @param group The group.
   */
  removeFromGroup(peer: string | number, group: string, options: Timing = {}): void {
    this.call("remove_from_group", { ...options, peer, removeFromGroup: group });
  }

  /**
   * On the server: says where a peer hears from, in place of what it reports.
   * @param peer The peer.
   * @param positions Up to four. With none, its reports count again.
   */
  setPeerListeners(peer: string | number, positions: ReadonlyArray<Vector>, options: Timing = {}): void {
    this.call("peer_listeners", { ...options, peerListeners: peer, positions });
  }

  /**
   * On the server: ends a peer's connection.
   * @param peer The peer.
   * @param reason What it is told.
   */
  kick(peer: string | number, reason: string, options: Timing = {}): void {
    this.call("kick", { ...options, kick: peer, reason });
  }

  /**
   * Plays other machines' ordinary posts a fixed time after they were made.
   * @param seconds Seconds; 0 for on arrival.
   */
  setPlayoutDelay(seconds: number, options: Timing = {}): void {
    this.call("playout_delay", { ...options, playoutDelay: seconds });
  }

  /**
   * Says how much output latency the device does not report.
   * @param seconds Seconds.
   */
  setLatencyOffset(seconds: number, options: Timing = {}): void {
    this.call("latency_offset", { ...options, latencyOffset: seconds });
  }

  /**
   * Measures the session's clock afresh, and brings back others' loops that were stopped here alone.
   */
  resync(options: Timing = {}): void {
    this.call("resync", { ...options, resync: true });
  }

  /**
   * Gives the session the game's own network time.
   * @param seconds Seconds, as of this call.
   */
  supplyTime(seconds: number, options: Timing = {}): void {
    this.call("supply_time", { ...options, supplyTime: seconds });
  }

  /**
   * Posts an event that plays "@live", to be fed by `push`.
   * @param event The event.
   * @param rateHz The rate of its samples.
   */
  postLive(event: string, rateHz: number, options: PostLiveOptions = {}): Play {
    return this.begin("post_live", { ...options, postLive: event, rateHz });
  }

  /**
   * Feeds a live source.
   * @param samples Whole, interleaved frames.
   */
  push(source: Play, samples: readonly number[] | Float32Array, options: Timing = {}): void {
    this.call("push", { ...options, push: source, samples });
  }

  /**
   * Asks for a live source's buffer, trim and faults.
   */
  liveStatus(source: Play): Promise<LiveStatus> {
    return this.ask("live_status", { liveStatus: source });
  }

  /**
   * Ends a live source. What has been pushed plays out.
   */
  endLive(source: Play, options: Timing = {}): void {
    this.call("end_live", { ...options, endLive: source });
  }

  /**
   * Begins a tick in which nothing else happens.
   * @param tick The tick.
   */
  beginTick(tick: number, options: Timing = {}): void {
    this.call("begin_tick", { ...options, beginTick: tick });
  }

  /**
   * Goes back to the start of a tick. The cues that follow, each with its `tick`, are the resimulation.
   * @param tick The first tick to be resimulated.
   */
  rollBack(tick: number, options: Timing = {}): void {
    this.call("roll_back", { ...options, rollBack: tick });
  }

  /**
   * Ends a rollback, and puts right what came out differently.
   */
  endRollback(options: Timing = {}): void {
    this.call("end_rollback", { ...options, endRollback: true });
  }

  /**
   * Says that a tick and those before it will not be rolled back.
   * @param tick The last of them.
   */
  confirmTick(tick: number, options: Timing = {}): void {
    this.call("confirm_tick", { ...options, confirmTick: tick });
  }

  /**
   * Confirms every tick, so that a new match can count from any number.
   */
  forgetTicks(options: Timing = {}): void {
    this.call("forget_ticks", { ...options, forgetTicks: true });
  }

  /**
   * Sets how far a rollback may move a sound that then plays on untouched.
   * @param ticks In ticks; 2 until it is set.
   */
  setRollbackTolerance(ticks: number, options: Timing = {}): void {
    this.call("rollback_tolerance", { ...options, rollbackTolerance: ticks });
  }

  /**
   * Asks for counts and recent posts.
   */
  status(): Promise<Status> {
    return this.ask("status", { status: true });
  }

  /**
   * Asks how far a post has got.
   * @param play The post.
   */
  playhead(play: Play): Promise<number | null> {
    return this.ask("playhead", { playhead: play }, "playhead");
  }

  /**
   * Asks for each gain between a post's clip and the output.
   * @param play The post.
   */
  gains(play: Play): Promise<PlayGains | null> {
    return this.ask("gains", { gains: play }, "gains");
  }

  /**
   * Asks where the newest music stands.
   */
  musicPosition(): Promise<MusicPosition | null> {
    return this.ask("music_position", { musicPosition: true }, "musicPosition");
  }

  /**
   * Asks for the frame, the session time and the place in the music.
   */
  time(): Promise<Time> {
    return this.ask("time", { time: true });
  }
}
