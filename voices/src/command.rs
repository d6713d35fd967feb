//! The one vocabulary in which the game, the bridge and a recording speak to the audio thread.
//!
//! Commands are plain data. Whoever makes one has checked that its numbers are finite.

use arrayvec::ArrayVec;
use cuewire_dsp::{Cents, Decibels, Frame, SessionTime};
use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::desk::DeskChange;
use crate::notice::{Origin, Reason};
use crate::space::{BodyChange, WorldChange};
use crate::tempo::{Quantize, Tempo};
use crate::{EmitterId, Handle, Id, Owner};

/// The most parameters on one play or one emitter, and also the most switches.
pub const MAX_VALUES: usize = 8;
/// The most picks that a post carries. Further containers draw from its seed alone.
pub const MAX_PICKS: usize = 12;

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
    /// The first line at or after this frame, or after the next to be mixed if that is later. With no tempo a
    /// post is refused, and anything else does not wait.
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
    Desk(DeskChange),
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

/// Where a value is kept. A play looks in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Scope {
    /// On one post.
    Play(Handle),
    /// On an emitter.
    Emitter(EmitterId),
    /// For everything.
    Global,
}

/// Everything that decides what a post sounds like, given the bank.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Post {
    /// Its identity here. A post whose handle is playing already takes that play's place, with a crossfade.
    pub handle: Handle,
    /// What it plays.
    pub event: Id,
    /// Keys every draw.
    pub seed: u64,
    /// The poster's choices in containers that remember.
    pub picks: Picks,
    /// What it follows.
    pub emitter: Option<EmitterId>,
    /// Where it is, if it has no emitter or until that has been placed. With neither, it plays in 2D.
    pub position: Option<Vec3>,
    /// Added to the event's level.
    pub volume: Decibels,
    /// Added to the event's pitch.
    pub pitch: Cents,
    /// Parameters of its own.
    pub parameters: ArrayVec<(Id, f32), MAX_VALUES>,
    /// Switches of its own, as group and value.
    pub switches: ArrayVec<(Id, Id), MAX_VALUES>,
    /// It starts as if posted this many frames before its moment.
    pub age: u64,
    /// What it does if its moment has passed.
    pub late: Late,
    /// Where it came from. Posts from a snapshot skip the actions, other than plays, that are due already.
    pub origin: Origin,
    /// Whose it is.
    pub owner: Owner,
    /// What feeds its event's live clip. Without it that clip ends as it starts.
    pub live: Option<LiveSlot>,
}

/// Where the audio thread finds a live source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LiveSlot {
    /// Less than [`Capacities::live_sources`](crate::Capacities::live_sources).
    pub slot: u16,
    /// From 1 to 8.
    pub channels: u8,
}

impl LiveSlot {
    /// The length of the looping clip that stands for a live source.
    pub const FRAMES: u64 = 1 << 30;

    /// The place of that clip among those for every slot and number of channels.
    pub fn index(self) -> usize {
        usize::from(self.slot) * cuewire_dsp::MAX_CHANNELS + usize::from(self.channels.saturating_sub(1))
    }
}

impl Post {
    /// A local post with nothing of its own.
    pub fn new(handle: Handle, event: Id, seed: u64) -> Self {
        Self {
            handle,
            event,
            seed,
            picks: Picks::new(),
            emitter: None,
            position: None,
            volume: Decibels(0.0),
            pitch: Cents(0.0),
            parameters: ArrayVec::new(),
            switches: ArrayVec::new(),
            age: 0,
            late: Late::default(),
            origin: Origin::Local,
            owner: Owner::Local,
            live: None,
        }
    }
}

/// In the order of the poster's walk through the event.
pub type Picks = ArrayVec<Picked, MAX_PICKS>;

/// One choice. A value out of range is ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Picked {
    /// A place in the event's [`choosers`](crate::bank::Event::choosers).
    pub chooser: u8,
    /// A place among that container's children.
    pub child: u8,
}

/// See [`Post::late`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Late {
    /// It plays from its start.
    #[default]
    FromStart,
    /// It starts at the age that it would have.
    Elapsed,
    /// It is refused.
    Skip,
    /// As `Elapsed`, for a play that a rollback brings back: it has passed its limits, and its actions that were
    /// due have been carried out.
    Returns,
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
