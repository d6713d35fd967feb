//! The tag of each variant and the order of each type's fields.

use cuewire_dsp::{Cents, Decibels, Frame, SessionTime};
use glam::{Quat, Vec3};

use super::field::{enums, recorded_as, structs};
use super::{Field, Listing, sanity};
use crate::Owner;
use crate::bank::Envelope;
use crate::command::{Admission, ClockFix, Command, Late, LiveSlot, Picked, Plays, Post, Scope, Timed, When};
use crate::history::{Change, Changed, Control};
use crate::mix::MixChange;
use crate::notice::{Origin, Reason};
use crate::rollback::{Edit, EntryId, Place};
use crate::space::{
    BodyChange, Combine, Hop, Muffling, Physics, Portal, Pose, PositionSet, Room, RoomShape, WorldChange,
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
    Change { age, what };
    GridPlace { beats, bpm, beats_per_bar } where sanity::grid_place;
    Post { handle, event, seed, picks, emitter, position, volume, pitch, parameters, switches, age, late, origin, owner, live; admission } where sanity::post;
    Place { after, frame };
    Picked { chooser, child };
    LiveSlot { slot, channels } where sanity::live;
    ClockFix { frame, time, skew, jump };
    Tempo { earlier, newest };
    Grid { start, first_beat, first_bar, bpm, beats_per_bar } where sanity::grid;
    Envelope { attack, hold, release } where sanity::envelope;
    PositionSet { slot, turn };
    Muffling { volume, low_pass_hz } where sanity::muffling;
    Physics { speed_of_sound, doppler_scale, doppler_limit, occlusion, obstruction } where sanity::physics;
    Room { centre, shape, reverb, walls };
    Portal { position, radius, rooms, openness, closed };
}

enums! {
    When {
        0 => Now,
        1 => Frame(frame),
        2 => Session(time),
        3 => Line(frame, line),
    }
    Command where sanity::command {
        0 => Post(post),
        1 => Stop { plays, fade },
        2 => Cancel(handle, reason),
        3 => Pause(plays),
        4 => Resume(plays),
        5 => SetVolume { handle, volume, fade },
        6 => SetPitch(handle, pitch),
        7 => SetPosition(handle, position),
        8 => SetOwner(handle, owner),
        9 => SetParameter { scope, parameter, value, glide },
        10 => SetSwitch { scope, group, value, at_once },
        11 => Unset(scope, name),
        12 => Emitter(emitter, change),
        13 => DestroyEmitter(emitter),
        14 => World(change),
        15 => Mix as "Desk" (change),
        16 => SetTempo { bpm, beats_per_bar },
        17 => AdoptTempo(tempo),
        18 => Clock(fix),
        20 => History(handle, change),
        21 => Retrace { handle, age, at },
        30 => Rollback(edit),
        31 => Start(handle),
    }
    Edit {
        0 => Tick(id),
        1 => Tag(id),
        2 => Insert { id, place, is_new },
        3 => Move(id, place),
        4 => Retract { id, play },
        5 => Disown(id),
        6 => Correct,
        7 => Confirm(id),
    }
    Admission {
        0 => Local,
        1 => Session,
        2 => Phantom,
    }
    Changed {
        0 => Volume { from, to, seconds },
        1 => Glide { control, from, to, seconds },
        2 => Switch { group, from, to, forgotten, place },
        3 => Stop { fade, equal_power },
    }
    Control {
        0 => Pitch,
        1 => Parameter(parameter),
        2 => Offset(parameter),
    }
    Plays {
        0 => Handle(handle),
        1 => Event(event),
        2 => Emitter(emitter),
        3 => Bus(bus),
        4 => All,
    }
    Scope {
        0 => Play(handle),
        1 => Emitter(emitter),
        2 => Global,
    }
    Quantize where sanity::quantize {
        0 => Beat,
        1 => Bar,
        2 => Beats(beats),
    }
    Late {
        0 => FromStart,
        1 => Elapsed,
        2 => Skip,
        3 => Returns,
    }
    Origin {
        0 => Local,
        1 => Network,
        2 => Snapshot,
    }
    Owner {
        0 => Local,
        1 => Server,
        2 => Peer(peer),
    }
    Reason {
        0 => Stopped,
        1 => Cooldown,
        2 => Limit,
        3 => Stolen,
        4 => Virtual,
        5 => OutOfRange,
        6 => Inaudible,
        7 => PausedBus,
        8 => Full,
        9 => Late,
        10 => NoTempo,
        11 => UnknownEvent,
        12 => Rejected,
        13 => RolledBack,
    }
    MixChange {
        0 => Volume { bus, volume, fade },
        1 => PlayerVolume(bus, volume),
        2 => Mute(bus, muted),
        3 => Solo(bus, soloed),
        4 => State { group, state, at_once },
        5 => Duck { bus, depth, envelope },
        6 => ClearTails(bus),
        7 => Transition { group, from, to, elapsed },
    }
    BodyChange {
        0 => Move(pose),
        1 => Teleport(pose),
        2 => Occlusion(amount),
        3 => Obstruction(amount),
        4 => Positions(set),
    }
    Combine {
        0 => Sources,
        1 => Directions,
    }
    WorldChange {
        0 => Listener { index, pose, distance_from, teleport },
        1 => RemoveListener(index),
        2 => Physics(physics),
        3 => Room(slot, room),
        4 => Portal(slot, portal),
        5 => Path { listener, portal, next },
        6 => Positions { set, count, first, positions },
    }
    Hop {
        0 => Nowhere,
        1 => Listener,
        2 => Portal(slot),
    }
    RoomShape {
        0 => Box { half_size, to_local },
        1 => Sphere(radius),
    }
}

/// In the place of a command's tag: an [`Admission`] and then the post that has it.
const ADMITTED: u8 = 19;

impl Field for Timed {
    fn write(&self, out: &mut Vec<u8>) {
        self.when.write(out);
        match &self.command {
            Command::Post(post) if post.admission != Admission::Local => {
                out.push(ADMITTED);
                post.admission.write(out);
                post.write(out);
            }
            command => command.write(out),
        }
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        let when = When::read(input)?;
        let Some(rest) = input.strip_prefix(&[ADMITTED]) else {
            return Some(Self { when, command: Command::read(input)? });
        };
        *input = rest;
        let admission = Admission::read(input)?;
        Some(Self { when, command: Command::Post(Post { admission, ..Post::read(input)? }) })
    }

    fn show(&self, listing: &mut Listing<'_>) {
        listing.group(|listing| {
            listing.item("when", &self.when);
            listing.item("command", &self.command);
        });
    }
}

/// Poses are most of a recording, so one that has no velocity or no turn leaves it out.
struct ShortPose {
    position: Vec3,
    velocity: Option<Vec3>,
    orientation: Option<Quat>,
}

structs! {
    ShortPose { position, velocity, orientation };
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
