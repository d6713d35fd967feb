//! The one vocabulary in which the game, the bridge and a recording speak to the audio thread.
//!
//! Commands are plain data. Whoever makes one has checked that its numbers are finite.

use cuewire_dsp::{Cents, Decibels, Frame, SessionTime};
use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::encoding::{Field, Listing, enums};
use crate::history::Change;
pub use crate::id::Scope;
use crate::mix::MixChange;
use crate::music::ScoreItem;
use crate::notice::Reason;
pub use crate::post::{Admission, Late, LiveSlot, MAX_PICKS, MAX_VALUES, Picked, Picks, Post};
use crate::rollback::Edit;
use crate::space::{BodyChange, Shadow, WorldChange};
use crate::tempo::{Quantize, Tempo};
use crate::{EmitterId, Handle, Id, Owner};

/// A command with its moment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timed {
    /// When it takes effect.
    pub when: When,
    /// What it does.
    pub command: Command,
}

/// A moment. One that has passed means the next frame to be mixed, but see [`Post::late`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum When {
    /// The next frame to be mixed.
    #[default]
    Now,
    /// A frame of the DSP clock.
    Frame(Frame),
    /// The frame that leaves the speaker at this session time.
    Session(SessionTime),
    /// The first line at or after this frame, or after the next to be mixed if that is later: of the music that
    /// is playing, or else of the tempo. With neither a post is refused, and anything else does not wait.
    Line(Frame, Quantize),
}

/// What can be asked of an engine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Command {
    /// Plays an event.
    Post(Post),
    /// Stops plays and cancels what they have pending. All but [`Plays::All`] play their release sounds.
    Stop {
        /// Which.
        plays: Plays,
        /// Seconds; 0 for the event's own, or else the shortest that does not click.
        fade: f32,
    },
    /// Takes a post back: it fades out with no release sound, and the cooldown that it began is lifted.
    Cancel(Handle, Reason),
    /// Pauses plays. A paused bus also holds later posts, apart from any pause of their own.
    Pause(Plays),
    /// Undoes [`Self::Pause`] of the same kind.
    Resume(Plays),
    /// Replaces the volume that a post carried.
    SetVolume {
        /// Which.
        handle: Handle,
        /// The new level.
        volume: Decibels,
        /// Seconds; 0 for the shortest that does not click.
        fade: f32,
    },
    /// Replaces the pitch that a post carried.
    SetPitch(Handle, Cents),
    /// Moves a play that follows no emitter.
    SetPosition(Handle, Vec3),
    /// Hands a play to another owner.
    SetOwner(Handle, Owner),
    /// Sets a parameter.
    SetParameter {
        /// Where.
        scope: Scope,
        /// Which.
        parameter: Id,
        /// The new value.
        value: f32,
        /// Seconds that the change takes, in place of the parameter's own rise or fall.
        glide: Option<f32>,
    },
    /// Sets a switch.
    SetSwitch {
        /// Where.
        scope: Scope,
        /// Which.
        group: Id,
        /// The new value.
        value: Id,
        /// Running plays change now, without the container's fade or wait for the grid.
        at_once: bool,
    },
    /// Forgets a parameter or switch in one scope, so that the next scope out gives its value.
    Unset(Scope, Id),
    /// Changes an emitter, making it if it is new.
    Emitter(EmitterId, BodyChange),
    /// Destroys an emitter. Its plays do as their events say, and its id starts afresh.
    DestroyEmitter(EmitterId),
    /// Changes listeners or rooms.
    World(WorldChange),
    /// Changes buses or states.
    Mix(MixChange),
    /// Sets the local tempo: the first at once, a later one on the next bar.
    SetTempo {
        /// Beats a minute.
        bpm: f64,
        /// The metre.
        beats_per_bar: u32,
    },
    /// Takes the session's tempo.
    AdoptTempo(Option<Tempo>),
    /// Says where session time stands against the DSP clock.
    Clock(ClockFix),
    /// One change of a play's [`History`](crate::history::History), oldest first, for the [`Self::Post`] or
    /// [`Self::Retrace`] of that handle which follows. Its own moment is ignored.
    History(Handle, Change),
    /// The same for one item of its [`Score`](crate::music::Score).
    Score(Handle, ScoreItem),
    /// Moves a running play to the clips and offsets that its post and the history sent before this give. Its
    /// level, values and pause stay. What is in the right place already plays on; the rest is crossfaded.
    Retrace {
        /// Which.
        handle: Handle,
        /// Its age in seconds at `at`; or its age for as long as it is paused, if it is and is not locked.
        age: f64,
        /// A recent session time.
        at: SessionTime,
    },
    /// Edits the log of commands that rollbacks are played again from. The player itself ignores it.
    Rollback(Edit),
    /// Begins a post that waits, without waiting for its moment.
    Start(Handle),
    /// Says what geometry does to a play. One that has no voice takes it at once.
    Shadow {
        /// Which.
        handle: Handle,
        /// The loss.
        shadow: Shadow,
        /// Its cause is sudden, as a door that slams, and so it is not reached slowly.
        is_sudden: bool,
    },
}

/// A set of plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Plays {
    /// One post.
    Handle(Handle),
    /// Every play of an event.
    Event(Id),
    /// Every play on an emitter.
    Emitter(EmitterId),
    /// Every play on a bus or under it.
    Bus(Id),
    /// Every play.
    All,
}

/// The best present estimate of session time at the speaker. The engine steers towards it by a trim of at most
/// 500 ppm, or jumps, crossfading its locked plays, when it is over 3 ms away.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClockFix {
    /// A recent frame.
    pub frame: Frame,
    /// When it leaves the speaker.
    pub time: SessionTime,
    /// Session seconds per second of frames at the nominal rate, minus 1.
    pub skew: f64,
    /// Jump however small the error, as after an xrun.
    pub jump: bool,
}

/// What a command sets. Of two commands with one subject, the newer makes the older needless.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each is named after its command")]
pub enum Subject {
    /// With the bits of its fade.
    Stop(Plays, u32),
    Pause(Plays),
    Volume(Handle),
    Pitch(Handle),
    Position(Handle),
    Shadow(Handle),
    Parameter(Scope, Id),
    Switch(Scope, Id),
    /// With the change's key.
    Emitter(EmitterId, u32),
    World(u32),
    BusVolume(Id),
    BusSpeed(Id),
    PlayerVolume(Id),
    Mute(Id),
    Solo(Id),
    State(Id),
    /// With whether it jumps.
    Clock(bool),
}

impl Command {
    /// The one play that it is for, if it names one.
    pub fn handle(&self) -> Option<Handle> {
        match *self {
            Self::Stop { plays: Plays::Handle(handle), .. }
            | Self::Pause(Plays::Handle(handle))
            | Self::Resume(Plays::Handle(handle))
            | Self::Cancel(handle, _)
            | Self::SetVolume { handle, .. }
            | Self::SetPitch(handle, _)
            | Self::SetPosition(handle, _)
            | Self::Shadow { handle, .. }
            | Self::SetParameter { scope: Scope::Play(handle), .. }
            | Self::SetSwitch { scope: Scope::Play(handle), .. }
            | Self::Unset(Scope::Play(handle), _) => Some(handle),
            _ => None,
        }
    }

    /// None for a command that no other can stand in for.
    pub fn subject(&self) -> Option<Subject> {
        Some(match *self {
            Self::Stop { plays, fade } => Subject::Stop(plays, fade.to_bits()),
            Self::Pause(plays) | Self::Resume(plays) => Subject::Pause(plays),
            Self::SetVolume { handle, .. } => Subject::Volume(handle),
            Self::SetPitch(handle, _) => Subject::Pitch(handle),
            Self::SetPosition(handle, _) => Subject::Position(handle),
            Self::Shadow { handle, .. } => Subject::Shadow(handle),
            Self::SetParameter { scope, parameter, .. } => Subject::Parameter(scope, parameter),
            Self::SetSwitch { scope, group, .. } => Subject::Switch(scope, group),
            Self::Emitter(emitter, ref change) => Subject::Emitter(emitter, change.key()),
            Self::World(ref change) => Subject::World(change.key()),
            Self::Mix(MixChange::Volume { bus, .. }) => Subject::BusVolume(bus),
            Self::Mix(MixChange::Speed { bus, .. }) => Subject::BusSpeed(bus),
            Self::Mix(MixChange::PlayerVolume(bus, _)) => Subject::PlayerVolume(bus),
            Self::Mix(MixChange::Mute(bus, _)) => Subject::Mute(bus),
            Self::Mix(MixChange::Solo(bus, _)) => Subject::Solo(bus),
            Self::Mix(MixChange::State { group, .. }) => Subject::State(group),
            Self::Clock(fix) => Subject::Clock(fix.jump),
            _ => return None,
        })
    }
}

// How a recording holds it. A new command gets a new tag, and no tag or label ever changes.
enums! {
    Command [19] where is_possible {
        0 "post" => Post(post),
        1 "stop" => Stop { "plays": plays, "fade": fade },
        2 "cancel" => Cancel(handle, reason),
        3 "pause" => Pause(plays),
        4 "resume" => Resume(plays),
        5 "set_volume" => SetVolume { "handle": handle, "volume": volume, "fade": fade },
        6 "set_pitch" => SetPitch(handle, pitch),
        7 "set_position" => SetPosition(handle, position),
        8 "set_owner" => SetOwner(handle, owner),
        9 "set_parameter" => SetParameter {
            "scope": scope,
            "parameter": parameter,
            "value": value,
            "glide": glide
        },
        10 "set_switch" => SetSwitch { "scope": scope, "group": group, "value": value, "at_once": at_once },
        11 "unset" => Unset(scope, name),
        12 "emitter" => Emitter(emitter, change),
        13 "destroy_emitter" => DestroyEmitter(emitter),
        14 "world" => World(change),
        15 "desk" => Mix(change),
        16 "set_tempo" => SetTempo { "bpm": bpm, "beats_per_bar": beats_per_bar },
        17 "adopt_tempo" => AdoptTempo(tempo),
        18 "clock" => Clock(fix),
        20 "history" => History(handle, change),
        21 "retrace" => Retrace { "handle": handle, "age": age, "at": at },
        22 "score" => Score(handle, item),
        23 "shadow" => Shadow { "handle": handle, "shadow": shadow, "is_sudden": is_sudden },
        30 "rollback" => Rollback(edit),
        31 "start" => Start(handle),
    }
}

/// A recording is untrusted, so this refuses what no engine would have sent.
fn is_possible(command: &Command) -> bool {
    match *command {
        Command::Stop { fade, .. } | Command::SetVolume { fade, .. } => fade >= 0.0,
        Command::SetParameter { glide, .. } => glide.is_none_or(|glide| glide >= 0.0),
        Command::Score(_, item) => item.is_possible(),
        Command::Mix(MixChange::Speed { speed, fade, .. }) => {
            MixChange::SPEEDS.contains(&speed) && fade >= 0.0
        }
        Command::SetTempo { bpm, beats_per_bar } => Tempo::is_possible(bpm, beats_per_bar),
        _ => true,
    }
}
