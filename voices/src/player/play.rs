//! One post, from its arrival to its end.

use cuewire_dsp::{Cents, Frame, SessionTime};
use cuewire_model::command::{Late, Picks, Post};
use cuewire_model::notice::{Origin, Reason};
use cuewire_model::tempo::Quantize;
use cuewire_model::variation::Visits;
use cuewire_model::{EmitterId, Handle, Id, Owner};
use serde::{Deserialize, Serialize};

use super::fade::Fade;
use super::store::List;
use super::values::Values;
use crate::space::Body;

/// Fields that ranking and a moving voice read come first, to share cache lines.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[repr(C)]
pub(super) struct Play {
    /// Its importance.
    pub score: f32,
    /// The gain at which it would be heard.
    pub audibility: f32,
    /// The gain of its loudest clip in 3D, and of its loudest in 2D.
    pub loudest: [f32; 2],
    /// What space leaves of it.
    pub reach: f32,
    /// Its reach if the game had not blocked it; 0 in 2D.
    pub exposure: f32,
    pub distance: f32,
    /// What its priority multiplies its audibility by.
    pub weight: f32,
    /// Its clips that need a voice.
    pub clips: u32,
    /// The voices that it holds.
    pub voices: u32,
    pub event_index: u32,
    pub bus: u16,
    pub bank: u8,
    /// Why it has no voice, as the game was last told.
    pub silence: Option<Reason>,
    pub parts: List,
    pub emitter: Option<u32>,
    /// The grid point of its last refresh.
    pub refreshed: Frame,
    /// The frame at which its own clock read 0, wrapping.
    pub zero: u64,
    /// Where its clock stands while it is paused.
    pub paused_at: Option<i64>,
    /// Doppler's speed ratio, or the timeline's trim if it is locked.
    pub drift: f64,
    /// The post's volume.
    pub level: Fade,
    /// It is refreshed at every grid point until this frame.
    pub restless_until: Frame,
    pub alive: bool,
    /// It has history left to work through, and makes no sound meanwhile.
    pub behind: bool,
    /// Some part follows a parameter.
    pub reads_parameters: bool,
    pub reads_distance: bool,
    /// Its parts' settings must be worked out again.
    pub out_of_tune: bool,
    /// Some clip has more than one fade under way, which the mixer is given cell by cell.
    pub fades_overlap: bool,
    /// Some voice has had a send.
    pub has_sends: bool,
    pub body_is_moving: bool,
    /// The game has been told that it started.
    pub started: bool,
    /// It takes the place of a play with the same handle.
    pub replaces: bool,
    pub paused_itself: bool,
    pub paused_by_bus: bool,
    /// The session time of its age 0, if it follows session time.
    pub locked: Option<SessionTime>,
    pub stopping: Option<Reason>,
    pub handle: Handle,
    pub emitter_id: Option<EmitterId>,
    /// Its place among all commands.
    pub sequence: u64,
    /// The frame on which it last got its voices.
    pub sounded: Frame,
    /// The frame of its age 0, which may be before the clock's start.
    pub posted: i128,
    /// Frames of age that it has at its moment.
    pub age: u64,
    pub late: Late,
    /// A grid line that it waits for next.
    pub line: Option<Quantize>,
    /// How many of its event's actions have touched anything but itself.
    pub acted: u8,
    pub event: Id,
    pub origin: Origin,
    pub owner: Owner,
    pub seed: u64,
    pub pitch: Cents,
    pub live: Option<cuewire_model::command::LiveSlot>,
    /// Where it is, unless a placed emitter says.
    pub body: Body,
    pub picks: Picks,
    pub visits: Visits,
    pub values: Values,
}

impl Play {
    pub fn new(post: &Post, sequence: u64) -> Self {
        Self {
            score: 0.0,
            audibility: 0.0,
            loudest: [0.0; 2],
            reach: 1.0,
            exposure: 0.0,
            distance: 0.0,
            weight: 1.0,
            clips: 0,
            voices: 0,
            event_index: 0,
            bus: 0,
            bank: 0,
            silence: None,
            parts: List::EMPTY,
            emitter: None,
            refreshed: Frame::NEVER,
            zero: 0,
            paused_at: None,
            drift: 1.0,
            level: Fade::steady(post.volume.gain()),
            restless_until: Frame(0),
            alive: true,
            behind: false,
            reads_parameters: false,
            reads_distance: false,
            out_of_tune: false,
            fades_overlap: false,
            has_sends: false,
            body_is_moving: false,
            started: false,
            replaces: false,
            paused_itself: false,
            paused_by_bus: false,
            locked: None,
            stopping: None,
            handle: post.handle,
            emitter_id: post.emitter,
            sequence,
            sounded: Frame::NEVER,
            posted: 0,
            age: post.age,
            late: post.late,
            line: None,
            acted: 0,
            event: post.event,
            origin: post.origin,
            owner: post.owner,
            seed: post.seed,
            pitch: post.pitch,
            live: post.live,
            body: post.position.map_or_else(Body::default, Body::at),
            picks: post.picks.clone(),
            visits: Visits::default(),
            values: Values::of(post),
        }
    }

    /// Its own clock at a frame of the engine's.
    #[inline]
    pub fn time(&self, frame: Frame) -> i64 {
        self.paused_at.unwrap_or(frame.0.wrapping_sub(self.zero) as i64)
    }

    /// Whether it stands for a play that had begun already.
    pub fn was_admitted(&self) -> bool {
        self.replaces || self.late == Late::Returns
    }

    /// Whether it can have voices.
    #[inline]
    pub fn is_live(&self) -> bool {
        self.paused_at.is_none() && !self.behind
    }
}
