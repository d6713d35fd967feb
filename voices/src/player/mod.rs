//! Everything that is playing, as plain data.
//!
//! A post becomes a *play*: a tree of *parts*, one for each container and clip that is running. Parts know by
//! arithmetic when they next have something to do, so a steady play costs nothing, with or without a voice, and a
//! play starts at an age by running through its history with no sound. The player tells the mixer what changes
//! and never reads it back.
//!
//! A post's way: `intake` → `posting` → `unfold` and `steps` → `ranking` → `voicing` → the mixer.

mod actions;
mod banks;
mod clips;
mod control;
mod emitters;
mod fade;
mod grid;
mod intake;
mod limits;
mod lookahead;
mod outlets;
mod part;
mod play;
mod playhead;
mod playheads;
mod posting;
mod ranking;
mod restore;
mod schedule;
mod steps;
mod store;
mod timeline;
mod timing;
mod tree;
mod tuning;
mod unfold;
mod values;
mod voicing;

use cuewire_dsp::{CELL, Frame, SampleRate};
use cuewire_model::bank::Bank;
use cuewire_model::space::Rooms;
use cuewire_model::tempo::Tempo;
use cuewire_model::{Capacities, EmitterId, Handle, SerialMap};
use serde::{Deserialize, Serialize};

pub use self::banks::{BANK_SLOTS, Banks};
use self::emitters::Emitter;
use self::intake::Scheduled;
use self::limits::Limits;
pub use self::outlets::Outlets;
use self::part::Part;
use self::play::Play;
pub use self::playheads::{PlayheadReading, Playheads};
use self::ranking::Ranking;
use self::schedule::Schedule;
use self::store::{Lists, Pool, Set};
use self::timeline::Servo;
pub use self::timeline::Timeline;
use self::values::Globals;
use crate::bus_controls::BusControls;
use crate::space::World;

/// The shortest change of level that does not click, in seconds.
pub const RAMP_SECONDS: f64 = 0.01;

/// How full the player is, and what it has had to drop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Clips that are audible.
    pub voices: u32,
    /// Plays that have begun or wait for their moment.
    pub plays: u32,
    /// Plays that keep time without a voice.
    pub virtual_plays: u32,
    /// Posts and commands that wait for their moment.
    pub scheduled: u32,
    /// Emitters.
    pub emitters: u32,
    /// Running clips and containers.
    pub nodes: u32,
    /// Values, emitters and steps that found no room.
    pub dropped: u64,
}

/// Running plays, those that wait, and one that is arriving.
fn play_slots(capacities: &Capacities) -> usize {
    capacities.plays as usize + capacities.scheduled as usize + 1
}

/// See the module's description. Each cell is [`begin_cell`](Self::begin_cell), any number of
/// [`take`](Self::take), and [`end_cell`](Self::end_cell); none of them allocates.
#[derive(Debug, Serialize, Deserialize)]
pub struct Player {
    rate: SampleRate,
    capacities: Capacities,
    /// [`RAMP_SECONDS`] in frames.
    ramp: u32,
    /// The first frame of the cell being prepared.
    cell: Frame,
    /// The frame in it whose events are being carried out.
    now: Frame,
    /// Commands taken so far.
    sequence: u64,

    plays: Pool<Play>,
    handles: SerialMap<Handle, u32>,
    /// Each play is in exactly one of these three.
    waiting: Set,
    sounding: Set,
    quiet: Set,
    /// Plays whose voices must be decided before time moves on.
    unsettled: Set,
    /// Plays to be refreshed at the next grid point.
    restless: Set,
    parts: Pool<Part>,
    part_links: Lists,

    emitters: Pool<Emitter>,
    emitter_ids: SerialMap<EmitterId, u32>,
    emitter_links: Lists,
    moving: Set,

    schedule: Schedule,
    scheduled: Pool<Scheduled>,
    servo: Servo,
    tempo: Option<Tempo>,
    /// The tempo is the session's.
    tempo_is_shared: bool,
    next_beat: u64,

    globals: Globals,
    limits: Limits,
    ranking: Ranking,
    bus_controls: BusControls,
    world: World,

    newest_bank: u8,
    bank_users: [u32; BANK_SLOTS],
    /// What is left of this cell's quota for working through histories.
    spare_steps: u32,
    virtual_plays: u32,
    dropped: u64,
    /// See [`Self::is_stuck`].
    stuck: bool,
    /// Plays, while they are worked on one by one.
    #[serde(skip)]
    batch: Vec<u32>,
}

impl Player {
    /// An empty player whose grid starts at `start`.
    pub fn new(rate: SampleRate, capacities: &Capacities, start: Frame, bank: &Bank) -> Self {
        let mut player = Self {
            rate,
            capacities: *capacities,
            ramp: (rate.frames(RAMP_SECONDS) as u32).max(CELL as u32),
            cell: start,
            now: start,
            sequence: 0,
            plays: Pool::default(),
            handles: SerialMap::default(),
            waiting: Set::default(),
            sounding: Set::default(),
            quiet: Set::default(),
            unsettled: Set::default(),
            restless: Set::default(),
            parts: Pool::default(),
            part_links: Lists::default(),
            emitters: Pool::default(),
            emitter_ids: SerialMap::default(),
            emitter_links: Lists::default(),
            moving: Set::default(),
            schedule: Schedule::default(),
            scheduled: Pool::default(),
            servo: Servo::new(start, rate),
            tempo: None,
            tempo_is_shared: false,
            next_beat: 0,
            globals: Globals::default(),
            limits: Limits::default(),
            ranking: Ranking::default(),
            bus_controls: BusControls::new(rate, capacities, start),
            world: World::new(rate, capacities),
            newest_bank: 0,
            bank_users: [0; BANK_SLOTS],
            spare_steps: 0,
            virtual_plays: 0,
            dropped: 0,
            stuck: false,
            batch: Vec::new(),
        };
        player.reserve();
        player.bus_controls.adopt(bank);
        player
    }

    /// Makes the room that the capacities ask for. A deserialized player needs this before it runs.
    pub fn reserve(&mut self) {
        let capacities = self.capacities;
        let (plays, nodes) = (play_slots(&capacities), capacities.nodes as usize);
        // A destroyed emitter keeps its slot for as long as a play is left on it.
        let emitters = capacities.emitters as usize + capacities.plays as usize;
        self.plays.reserve(plays);
        store::reserve_map(&mut self.handles, plays);
        for set in
            [&mut self.waiting, &mut self.sounding, &mut self.quiet, &mut self.unsettled, &mut self.restless]
        {
            set.reserve(plays);
        }
        self.parts.reserve(nodes);
        self.part_links.reserve(nodes);
        self.emitters.reserve(emitters);
        store::reserve_map(&mut self.emitter_ids, capacities.emitters as usize);
        self.emitter_links.reserve(plays);
        self.moving.reserve(emitters);
        self.schedule.reserve(plays);
        self.scheduled.reserve(capacities.scheduled as usize);
        self.globals.reserve(&capacities);
        self.limits.reserve(plays);
        self.ranking.reserve(&capacities);
        store::reserve(&mut self.batch, plays);
    }

    /// How many slots the mixer needs: voices fade out beside those that took their place.
    pub fn mixer_slots(capacities: &Capacities) -> usize {
        2 * capacities.voices as usize + cuewire_model::bank::MAX_NODES_PER_POST
    }

    /// The first frame of the next cell.
    pub fn cell(&self) -> Frame {
        self.cell
    }

    /// The controls of the mix.
    pub fn bus_controls(&self) -> &BusControls {
        &self.bus_controls
    }

    /// The rooms and portals.
    pub fn rooms(&self) -> &Rooms {
        self.world.rooms()
    }

    /// Session time against frames.
    pub fn timeline(&self) -> Timeline {
        self.servo.line
    }

    /// The musical grid, if a tempo has been set.
    pub fn tempo(&self) -> Option<Tempo> {
        self.tempo
    }

    /// How full it is.
    pub fn counts(&self) -> Counts {
        Counts {
            voices: self.ranking.voices(),
            plays: self.plays.len() as u32,
            virtual_plays: self.virtual_plays,
            scheduled: (self.waiting.len() + self.scheduled.len()) as u32,
            emitters: self.emitter_ids.len() as u32,
            nodes: self.parts.len() as u32,
            dropped: self.dropped,
        }
    }

    /// The place of the present frame in its cell.
    fn at(&self) -> usize {
        (self.now - self.cell) as usize
    }

    /// A length in frames, never so short as to click.
    fn fade_frames(&self, seconds: f64) -> u32 {
        self.rate.frames(seconds).clamp(self.ramp.into(), u32::MAX.into()) as u32
    }

    /// Calls `each` for the plays that `gather` lists, unless an earlier call has ended them.
    fn for_plays(&mut self, gather: impl FnOnce(&Self, &mut Vec<u32>), mut each: impl FnMut(&mut Self, u32)) {
        let mut batch = std::mem::take(&mut self.batch);
        gather(self, &mut batch);
        for &play in &batch {
            if self.plays[play].alive {
                each(self, play);
            }
        }
        batch.clear();
        self.batch = batch;
    }

    /// Plays that have begun.
    fn running(&self) -> impl Iterator<Item = u32> {
        self.sounding.iter().chain(self.quiet.iter()).copied()
    }
}
