//! The tag and label of each variant, and the order and labels of each type's fields. Posts and commands have their own.

use cuewire_dsp::{Cents, Decibels, Frame, SessionTime};
use glam::{Quat, Vec3};

use super::sanity;
use crate::Owner;
use crate::bank::Envelope;
use crate::command::{Admission, ClockFix, Late, LiveSlot, Picked, Plays, Scope, Timed, When};
use crate::encoding::{Field, Listing, enums, recorded_as, structs};
use crate::history::{Change, Changed, Control};
use crate::mix::MixChange;
use crate::music::{Bookmark, Exit, Run, ScoreItem};
use crate::notice::{Origin, Reason};
use crate::rollback::{Edit, EntryId, Place};
use crate::space::{
    BodyChange, Combine, Hop, Muffling, Physics, Portal, Pose, PositionSet, Room, RoomShape, Shadow,
    WorldChange,
};
use crate::tempo::{Grid, GridPlace, Quantize, Tempo};

recorded_as! {
    Frame as u64: |frame| frame.0, |frame| Some(Frame(frame));
    SessionTime as i64: |time| time.0, |time| Some(SessionTime(time));
    EntryId as u64: |id| id.0, |id| Some(EntryId(id));
    Decibels as f32: |level| level.0, |level| Some(Decibels(level));
    Cents as f32: |pitch| pitch.0, |pitch| Some(Cents(pitch));
}

structs! {
    Change { "age": age, "what": what };
    GridPlace { "beats": beats, "bpm": bpm, "beats_per_bar": beats_per_bar } where sanity::grid_place;
    Run {
        "number": number,
        "draws": draws,
        "value": value,
        "bridge": bridge,
        "from": from,
        "entry": entry,
        "zero": zero,
        "fade_in": fade_in,
        "exit": exit
    };
    Exit { "at": at, "fade": fade };
    Bookmark { "value": value, "draws": draws, "position": position };
    Timed { "when": when, "command": command };
    Place { "after": after, "frame": frame };
    Picked { "chooser": chooser, "child": child };
    LiveSlot { "slot": slot, "channels": channels } where sanity::live;
    ClockFix { "frame": frame, "time": time, "skew": skew, "jump": jump };
    Tempo { "earlier": earlier, "newest": newest };
    Grid {
        "start": start,
        "first_beat": first_beat,
        "first_bar": first_bar,
        "bpm": bpm,
        "beats_per_bar": beats_per_bar
    } where sanity::grid;
    Envelope { "attack": attack, "hold": hold, "release": release } where sanity::envelope;
    PositionSet { "slot": slot, "turn": turn };
    Muffling { "volume": volume, "low_pass_hz": low_pass_hz } where sanity::muffling;
    Physics {
        "speed_of_sound": speed_of_sound,
        "doppler_scale": doppler_scale,
        "doppler_limit": doppler_limit,
        "occlusion": occlusion,
        "obstruction": obstruction
    } where sanity::physics;
    Shadow { "volume": volume, "octaves": octaves, "shift": shift } where sanity::shadow;
    Room { "centre": centre, "shape": shape, "reverb": reverb, "walls": walls };
    Portal { "position": position, "radius": radius, "rooms": rooms, "openness": openness, "closed": closed };
}

enums! {
    When [4] {
        0 "now" => Now,
        1 "frame" => Frame(frame),
        2 "session" => Session(time),
        3 "line" => Line(frame, line),
    }
    Edit [0] {
        0 "tick" => Tick(id),
        1 "tag" => Tag(id),
        2 "insert" => Insert { "id": id, "place": place, "is_new": is_new },
        3 "move" => Move(id, place),
        4 "retract" => Retract { "id": id, "play": play },
        5 "disown" => Disown(id),
        6 "correct" => Correct,
        7 "confirm" => Confirm(id),
    }
    Admission [0] {
        0 "local" => Local,
        1 "session" => Session,
        2 "phantom" => Phantom,
    }
    Changed [0] {
        0 "volume" => Volume { "from": from, "to": to, "seconds": seconds },
        1 "glide" => Glide { "control": control, "from": from, "to": to, "seconds": seconds },
        2 "switch" => Switch {
            "group": group,
            "from": from,
            "to": to,
            "forgotten": forgotten,
            "place": place
        },
        3 "stop" => Stop { "fade": fade, "equal_power": equal_power },
    }
    ScoreItem [0] {
        0 "run" => Run(run),
        1 "bookmark" => Bookmark(bookmark),
    }
    Control [0] {
        0 "pitch" => Pitch,
        1 "parameter" => Parameter(parameter),
        2 "offset" => Offset(parameter),
    }
    Plays [5] {
        0 "handle" => Handle(handle),
        1 "event" => Event(event),
        2 "emitter" => Emitter(emitter),
        3 "bus" => Bus(bus),
        4 "all" => All,
    }
    Scope [3] {
        0 "play" => Play(handle),
        1 "emitter" => Emitter(emitter),
        2 "global" => Global,
    }
    Quantize [3] where sanity::quantize {
        0 "beat" => Beat,
        1 "bar" => Bar,
        2 "beats" => Beats(beats),
    }
    Late [4] {
        0 "from_start" => FromStart,
        1 "elapsed" => Elapsed,
        2 "skip" => Skip,
        3 "returns" => Returns,
    }
    Origin [3] {
        0 "local" => Local,
        1 "network" => Network,
        2 "snapshot" => Snapshot,
    }
    Owner [3] {
        0 "local" => Local,
        1 "server" => Server,
        2 "peer" => Peer(peer),
    }
    Reason [14] {
        0 "stopped" => Stopped,
        1 "cooldown" => Cooldown,
        2 "limit" => Limit,
        3 "stolen" => Stolen,
        4 "virtual" => Virtual,
        5 "out_of_range" => OutOfRange,
        6 "inaudible" => Inaudible,
        7 "paused_bus" => PausedBus,
        8 "full" => Full,
        9 "late" => Late,
        10 "no_tempo" => NoTempo,
        11 "unknown_event" => UnknownEvent,
        12 "rejected" => Rejected,
        13 "rolled_back" => RolledBack,
        14 "chance" => Chance,
        15 "queue_timeout" => QueueTimeout,
    }
    MixChange [7] {
        0 "volume" => Volume { "bus": bus, "volume": volume, "fade": fade },
        1 "player_volume" => PlayerVolume(bus, volume),
        2 "mute" => Mute(bus, muted),
        3 "solo" => Solo(bus, soloed),
        4 "state" => State { "group": group, "state": state, "at_once": at_once },
        5 "duck" => Duck { "bus": bus, "depth": depth, "envelope": envelope },
        6 "clear_tails" => ClearTails(bus),
        7 "transition" => Transition { "group": group, "from": from, "to": to, "elapsed": elapsed },
        8 "speed" => Speed { "bus": bus, "speed": speed, "fade": fade },
    }
    BodyChange [5] {
        0 "move" => Move(pose),
        1 "teleport" => Teleport(pose),
        2 "occlusion" => Occlusion(amount),
        3 "obstruction" => Obstruction(amount),
        4 "positions" => Positions(set),
    }
    Combine [2] {
        0 "sources" => Sources,
        1 "directions" => Directions,
    }
    WorldChange [7] {
        0 "listener" => Listener {
            "index": index,
            "pose": pose,
            "distance_from": distance_from,
            "teleport": teleport
        },
        1 "remove_listener" => RemoveListener(index),
        2 "physics" => Physics(physics),
        3 "room" => Room(slot, room),
        4 "portal" => Portal(slot, portal),
        5 "path" => Path { "listener": listener, "portal": portal, "next": next },
        6 "positions" => Positions { "set": set, "count": count, "first": first, "positions": positions },
        7 "room_name" => RoomName(slot, name),
        8 "binaural" => Binaural(is_on),
    }
    Hop [3] {
        0 "nowhere" => Nowhere,
        1 "listener" => Listener,
        2 "portal" => Portal(slot),
    }
    RoomShape [2] {
        0 "box" => Box { "half_size": half_size, "to_local": to_local },
        1 "sphere" => Sphere(radius),
    }
}

/// Poses are most of a recording, so one that has no velocity or no turn leaves it out.
struct ShortPose {
    position: Vec3,
    velocity: Option<Vec3>,
    orientation: Option<Quat>,
}

structs! {
    ShortPose { "position": position, "velocity": velocity, "orientation": orientation };
}

fn shortened(Pose { position, velocity, orientation }: Pose) -> ShortPose {
    let is_moving = velocity.to_array().map(f32::to_bits) != [0; 3];
    let is_turned = orientation.to_array().map(f32::to_bits) != Quat::IDENTITY.to_array().map(f32::to_bits);
    ShortPose {
        position,
        velocity: is_moving.then_some(velocity),
        orientation: is_turned.then_some(orientation),
    }
}

fn whole(ShortPose { position, velocity, orientation }: ShortPose) -> Option<Pose> {
    Some(Pose {
        position,
        velocity: velocity.unwrap_or_default(),
        orientation: orientation.unwrap_or_default(),
    })
}

recorded_as! {
    Pose as ShortPose: shortened, whole;
}
