//! One post from its arrival to its end, and what it reads and drives.

mod banks;
mod clock;
mod detail;
mod emitters;
mod environment;
mod gains;
mod importance;
mod level;
mod outlets;
mod playheads;
mod queues;
mod values;

pub use banks::{BANK_SLOTS, BankUse, Banks};
pub use clock::PlayClock;
use cuewire_dsp::Frame;
use cuewire_model::Capacities;
use cuewire_model::command::{Late, Post};
use cuewire_model::notice::Reason;
use cuewire_model::rules::Identity;
use cuewire_model::tempo::Quantize;
use cuewire_model::variation::Visits;
pub use detail::PlayDetail;
pub use environment::Environment;
pub use gains::{GainList, PlayGain};
pub use importance::Importance;
pub use level::Level;
pub use outlets::Outlets;
pub use playheads::{PlayheadReading, PlayheadWriter, Playheads};
pub use queues::Queues;
use serde::{Deserialize, Serialize};
pub use values::{Glide, ValueTable, Values};

use crate::space::{Body, SmoothedShadow};
use crate::store::{EmitterIndex, EventIndex, List, PartIndex, ReplayIndex};

/// Running plays, those that wait, and one that is arriving.
pub fn play_slots(capacities: &Capacities) -> usize {
    capacities.plays as usize + capacities.scheduled as usize + 1
}

/// What ranking and a moving voice read comes first, to share cache lines.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[repr(C)]
pub struct Play {
    pub importance: Importance,
    pub voicing: Voicing,
    pub source: Source,
    pub parts: List<PartIndex>,
    pub emitter: Option<EmitterIndex>,
    pub refresh: Refresh,
    pub progress: Progress,
    pub clock: PlayClock,
    pub level: Level,
    /// Its place among all commands.
    pub sequence: u64,
    /// The frame of its age 0, which may be before the clock's start.
    pub posted: i128,
    /// A grid line that it waits for next.
    pub line: Option<Quantize>,
    /// The history that it has yet to work through.
    pub replay: Option<ReplayIndex>,
    /// The parts that it had before it was retraced, which sound on until the new ones have caught up.
    pub former: List<PartIndex>,
    /// Where it is, unless a placed emitter says.
    pub body: Body,
    pub shade: SmoothedShadow,
    /// With its present pitch and owner, and no emitter once that is destroyed.
    pub post: Post,
    pub visits: Visits,
    pub values: Values,
}

/// Where a play that has begun comes from and goes to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    /// A place among the bank's events.
    pub event: EventIndex,
    pub bus: u16,
    pub bank: u8,
}

/// What a play asks of the mixer, and what it has.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Voicing {
    /// Its clips that need a voice.
    pub clips: u32,
    /// The voices that it holds.
    pub voices: u32,
    /// The frame on which it last got them.
    pub since: Frame,
    /// Why it has none, as the game was last told.
    pub silence: Option<Reason>,
    /// Some voice has had a send.
    pub has_sends: bool,
}

/// What keeps a play's settings changing.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Refresh {
    /// The grid point of its last refresh.
    pub last: Option<Frame>,
    /// It is refreshed at every grid point until this frame.
    pub until: Frame,
    /// Its parts' settings must be worked out again.
    pub out_of_tune: bool,
    pub reads_parameters: bool,
    pub reads_distance: bool,
    /// Some clip has more than one fade under way, which the mixer is given cell by cell.
    pub fades_overlap: bool,
    pub body_is_moving: bool,
    /// Geometry is in its way.
    pub is_shaded: bool,
    pub shade_is_moving: bool,
    /// It has had an ambisonic clip, which follows the listener even in 2D.
    pub has_bed: bool,
    /// Its clips are heard from places of their own.
    pub scatters: bool,
    /// A running switch container follows its room.
    pub reads_room: bool,
    /// It has run at another speed than 1, so its timers may need setting.
    pub was_paced: bool,
    /// Its timers are to glide to a new speed, as its clips do.
    pub pace_changed: bool,
}

/// How far a play has got.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Progress {
    pub is_over: bool,
    /// It has a past left to work through, and starts no voice meanwhile.
    pub behind: bool,
    /// The game has been told that it started.
    pub started: bool,
    /// It takes the place of a play with the same handle.
    pub replaces: bool,
    pub found_clip: bool,
    /// One of its sounds was left out by chance, or was silence.
    pub left_out: bool,
    /// It has a [`MusicState`](crate::tree::MusicState).
    pub has_score: bool,
    /// It is a stinger that has found its place in the music.
    pub has_line: bool,
    /// It waits in its event's queue, or has the turn.
    pub in_queue: bool,
    /// The game has been given its subtitle.
    pub subtitled: bool,
    /// A value or a speed that stays on this machine has changed it, so no shared history tells its whole past.
    pub has_own_past: bool,
    /// How many of its event's actions have touched anything but itself.
    pub acted: u8,
    pub stopping: Option<Reason>,
}

impl Play {
    pub fn new(post: &Post, sequence: u64) -> Self {
        Self {
            importance: Importance::default(),
            voicing: Voicing { clips: 0, voices: 0, since: Frame::NEVER, silence: None, has_sends: false },
            source: Source::default(),
            parts: List::EMPTY,
            emitter: None,
            refresh: Refresh::default(),
            progress: Progress::default(),
            clock: PlayClock::default(),
            level: Level::steady(post.volume.gain()),
            sequence,
            posted: 0,
            line: None,
            replay: None,
            former: List::EMPTY,
            body: post.position.map_or_else(Body::default, Body::at),
            shade: SmoothedShadow::CLEAR,
            post: post.clone(),
            visits: Visits::default(),
            values: Values::of(post),
        }
    }

    /// Lets go of its parts, history and voices, which are gone.
    pub fn forget_parts(&mut self) {
        (self.parts, self.former, self.replay, self.visits) =
            (List::EMPTY, List::EMPTY, None, Visits::default());
        (self.voicing.clips, self.voicing.voices, self.refresh.last) = (0, 0, None);
    }

    #[inline]
    pub fn identity(&self) -> Identity {
        Identity::of(&self.post)
    }

    /// Its shade, if that does anything.
    #[inline]
    pub fn shade(&self) -> Option<&SmoothedShadow> {
        self.refresh.is_shaded.then_some(&self.shade)
    }

    /// Takes a shade that has come to rest, or is about to move.
    pub fn set_shade(&mut self, shade: SmoothedShadow) {
        (self.shade, self.refresh.is_shaded) = (shade, shade.is_dark());
    }

    /// Whether it stands for a play that had begun already.
    pub fn was_admitted(&self) -> bool {
        self.progress.replaces || self.post.late == Late::Returns
    }

    /// Whether it can start voices.
    #[inline]
    pub fn is_live(&self) -> bool {
        !self.clock.is_paused() && !self.progress.behind
    }

    /// Whether its parts keep pace with the present.
    #[inline]
    pub fn is_moving_on(&self) -> bool {
        !self.clock.stands_still() && !self.progress.behind
    }

    /// Why it is not worth a voice.
    #[inline]
    pub fn unheard_because(&self) -> Option<Reason> {
        self.importance.unheard_because(self.voicing.silence.is_some())
    }
}
