//! Everything that is playing, as plain data.
//!
//! A post's way: `intake` holds it until its moment, `posting` admits it, its tree of parts runs, and `settling`
//! gives it voices. On any one frame, commands come before the steps of running plays.

mod cell;
mod control;
mod groups;
mod intake;
mod limits;
mod lookahead;
mod music;
mod posting;
mod ranking;
mod salvage;
mod selecting;
mod settling;
mod shadows;
mod table;
mod takeover;
mod turns;
mod values;

use cuewire_dsp::{Frame, SampleRate};
use cuewire_model::bank::{Bank, MAX_NODES_PER_POST};
use cuewire_model::notice::Reason;
use cuewire_model::space::Rooms;
use cuewire_model::tempo::Tempo;
use cuewire_model::{Capacities, Handle, Id, clone_in_place};
use serde::{Deserialize, Serialize};

use self::intake::Intake;
use self::limits::Limits;
use self::ranking::Ranking;
pub use self::salvage::Salvage;
use self::selecting::Running;
use self::settling::Settling;
use self::table::PlayTable;
use self::turns::Turns;
use crate::bus_controls::BusControls;
use crate::overflow::{Limit, Overflows};
pub use crate::play::{
    BANK_SLOTS, BankUse, Banks, GainList, Outlets, PlayGain, PlayheadReading, PlayheadWriter, Playheads,
};
use crate::play::{Environment, Queues, play_slots};
use crate::store::{self, PlayIndex};
pub use crate::time::{RAMP_SECONDS, Timeline};
pub use crate::tree::{MusicReading, SpanReading};
use crate::tree::{Parts, StepBudget, Tree};

/// How full a player is.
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
}

/// See the module's description. Each cell is [`begin_cell`](Self::begin_cell), any number of
/// [`take`](Self::take), and [`end_cell`](Self::end_cell); none of them allocates.
#[derive(Debug, Serialize, Deserialize)]
pub struct Player {
    capacities: Capacities,
    env: Environment,
    plays: PlayTable,
    parts: Parts,
    queues: Queues,
    intake: Intake,
    limits: Limits,
    running: Running,
    ranking: Ranking,
    turns: Turns,
    banks: BankUse,
    /// Running loops have yet to move to the newest bank.
    has_new_bank: bool,
    virtual_plays: u32,
    overflows: Overflows,
    /// See [`Self::is_stuck`].
    stuck: bool,
    #[serde(skip)]
    quota: StepBudget,
    #[serde(skip)]
    settling: Settling,
    /// Plays, while they are worked on one by one. Work on one may stack up a further batch.
    #[serde(skip)]
    batches: Vec<PlayIndex>,
    /// See [`Self::last_worked_on`].
    #[serde(skip)]
    worked_on: Option<PlayIndex>,
    /// See [`Self::music`].
    #[serde(skip)]
    music: Option<MusicReading>,
}

clone_in_place!(Player { capacities, env, plays, parts, queues, intake, limits, running, ranking, turns, banks, has_new_bank, virtual_plays, overflows, stuck; quota, settling, batches, worked_on, music });

impl Player {
    /// Names the serialized form. It changes with any change to this crate.
    pub const LAYOUT: &str = env!("CUEWIRE_PLAYER_LAYOUT");

    /// An empty player whose grid starts at `start`.
    pub fn new(rate: SampleRate, capacities: &Capacities, start: Frame, bank: &Bank) -> Self {
        let mut player = Self {
            capacities: *capacities,
            env: Environment::new(rate, capacities, start),
            plays: PlayTable::default(),
            parts: Parts::default(),
            queues: Queues::default(),
            intake: Intake::default(),
            limits: Limits::new(rate),
            running: Running::default(),
            ranking: Ranking::default(),
            turns: Turns::default(),
            banks: BankUse::default(),
            has_new_bank: false,
            virtual_plays: 0,
            overflows: Overflows::default(),
            stuck: false,
            quota: StepBudget::default(),
            settling: Settling::default(),
            batches: Vec::new(),
            worked_on: None,
            music: None,
        };
        player.reserve();
        player.env.buses.adopt(bank);
        player
    }

    /// Makes the room that the capacities ask for. A clone or a deserialized player needs this before it runs.
    pub fn reserve(&mut self) {
        let (capacities, plays) = (&self.capacities, play_slots(&self.capacities));
        self.env.reserve(capacities);
        self.plays.reserve(plays);
        self.parts.reserve(capacities);
        self.queues.reserve(plays);
        self.intake.reserve(capacities);
        self.limits.reserve(plays);
        self.running.reserve(capacities);
        self.ranking.reserve(capacities);
        self.turns.reserve(capacities);
        self.settling.reserve(capacities);
        store::reserve(&mut self.batches, 2 * plays);
    }

    /// Readies a deserialized player to run on a fresh mixer, if it is the one that was expected.
    ///
    /// Nonsense in it can still end in a failed bounds check or in [`Self::is_stuck`], but not in an endless loop.
    pub fn restored(mut self, rate: SampleRate, capacities: &Capacities, cell: Frame) -> Option<Self> {
        let (timing, buses) = (&self.env.timing, &self.env.buses);
        let reaches_master = |slot| buses.ancestry(slot).last().is_none_or(|top| buses.parent(top).is_none());
        let fits = (timing.rate(), self.capacities, timing.cell(), timing.now())
            == (rate, *capacities, cell, cell)
            && usize::from(self.banks.newest()) < BANK_SLOTS
            && (0..=u16::MAX).all(reaches_master);
        fits.then(|| {
            self.reserve();
            self
        })
    }

    /// Starts every sounding play's voices again, on a fresh mixer. Call it between cells.
    pub fn restart_voices(&mut self, out: &mut Outlets<'_>) {
        self.for_plays(
            |player, plays| plays.extend(player.ranking.sounding().iter()),
            |player, play| player.tree(play, out).restart_voices(),
        );
    }

    /// Becomes a copy, with no mixer, of a player of the same capacities. Call it between cells. It does not
    /// allocate.
    pub fn copy_from(&mut self, other: &Self) {
        self.clone_from(other);
        self.ranking.sounding().iter().for_each(|&play| self.parts.forget_slots(&self.plays[play]));
    }

    /// Goes on from where a player with no mixer stands, between cells and at the same one. Voices that are in the
    /// same place play on, and the rest are crossfaded. `corrected` is left with this one's old state.
    pub fn take_over(&mut self, corrected: &mut Self, out: &mut Outlets<'_>) {
        std::mem::swap(self, corrected);
        takeover::carry_on(corrected, self, out);
    }

    /// Whether a cell's work once failed to come to an end, and was broken off.
    pub fn is_stuck(&self) -> bool {
        self.stuck
    }

    /// How many slots the mixer needs: voices fade out beside those that took their place.
    pub fn mixer_slots(capacities: &Capacities) -> usize {
        2 * capacities.voices as usize + MAX_NODES_PER_POST
    }

    /// The first frame of the next cell.
    pub fn cell(&self) -> Frame {
        self.env.timing.cell()
    }

    /// Whether a post is running or waits for its moment.
    pub fn has(&self, handle: Handle) -> bool {
        self.plays.find(handle).is_some()
    }

    /// The controls of the mix.
    pub fn bus_controls(&self) -> &BusControls {
        &self.env.buses
    }

    /// The rooms and portals.
    pub fn rooms(&self) -> &Rooms {
        self.env.world.rooms()
    }

    /// Session time against frames.
    pub fn timeline(&self) -> Timeline {
        *self.env.timing.timeline()
    }

    /// The musical grid, if a tempo has been set.
    pub fn tempo(&self) -> Option<Tempo> {
        self.env.timing.tempo().copied()
    }

    /// Where the leading music stood at the end of the last cell.
    pub fn music(&self) -> Option<MusicReading> {
        self.music
    }

    /// A global parameter, with the states' offsets, at the end of the last cell.
    pub fn parameter(&self, id: Id, bank: &Bank) -> f32 {
        let value = self.env.globals.value(id, self.cell(), bank) + self.env.buses.parameter_offset(id);
        bank.parameters.get(id).map_or(value, |parameter| parameter.clamp(value))
    }

    /// How full it is.
    pub fn counts(&self) -> Counts {
        Counts {
            voices: self.ranking.voices(),
            plays: self.plays.count() as u32,
            virtual_plays: self.virtual_plays,
            scheduled: (self.plays.waiting().len() + self.intake.scheduled()) as u32,
            emitters: self.env.emitters.count() as u32,
            nodes: self.parts.count() as u32,
        }
    }

    /// What has found no room.
    pub fn overflows(&self) -> Overflows {
        let mut all = self.overflows;
        all.add_all(self.parts.overflows());
        all.add(Limit::Cooldowns, self.limits.cooldowns.missed());
        self.env.buses.count_overflows(&mut all);
        all
    }

    /// The slots of the banks that it needs, the newest first.
    pub fn bank_slots(&self) -> impl Iterator<Item = u8> {
        let newest = self.banks.newest();
        let in_use = move |&slot: &u8| slot != newest && self.banks.has_plays(slot);
        std::iter::once(newest).chain((0..BANK_SLOTS as u8).filter(in_use))
    }

    /// A slot for a new version of the bank. If all are in use, the plays of the one whose most important play
    /// matters least are stolen. Call it between cells, or right after [`Self::begin_cell`].
    pub fn vacant_bank_slot(&mut self, out: &mut Outlets<'_>) -> u8 {
        let mut scores = [None; BANK_SLOTS];
        for play in self.ranking.running().map(|play| &self.plays[play]) {
            let score = &mut scores[usize::from(play.source.bank)];
            *score = (*score).max(Some(play.importance.score().to_bits()));
        }
        let oldest_first =
            (1..BANK_SLOTS).map(|later| (usize::from(self.banks.newest()) + later) % BANK_SLOTS);
        let slot = oldest_first.min_by_key(|&slot| scores[slot]).unwrap_or_default() as u8;
        self.for_plays(
            |player, plays| {
                plays.extend(player.ranking.running().filter(|&play| player.plays[play].source.bank == slot))
            },
            |player, play| {
                player.overflows.add(Limit::BankVersions, true);
                player.finish(play, Some(Reason::Stolen), out);
            },
        );
        slot
    }

    /// Makes new posts use the bank that has been put in `slot`, and from the next cell the loops that can.
    pub fn adopt_bank(&mut self, slot: u8, banks: &Banks) {
        self.has_new_bank = true;
        self.banks.adopt(slot);
        self.env.buses.adopt(banks.get(slot));
        self.ranking.recount(&self.env.buses);
    }

    #[inline(always)]
    fn tree<'a, 'o>(&'a mut self, index: PlayIndex, out: &'a mut Outlets<'o>) -> Tree<'a, 'o> {
        self.worked_on = Some(index);
        Tree::new((index, &mut self.plays[index]), &mut self.parts, &mut self.queues, &self.env, out)
    }

    /// Calls `each` for the plays that `gather` lists, unless an earlier call has ended them.
    fn for_plays(
        &mut self,
        gather: impl FnOnce(&Self, &mut Vec<PlayIndex>),
        mut each: impl FnMut(&mut Self, PlayIndex),
    ) {
        let (first, mut batches) = (self.batches.len(), std::mem::take(&mut self.batches));
        gather(self, &mut batches);
        self.batches = batches;
        for place in first..self.batches.len() {
            let play = self.batches[place];
            if !self.plays[play].progress.is_over {
                each(self, play);
            }
        }
        self.batches.truncate(first);
    }

    fn hold_voices(&mut self, index: PlayIndex, voices: u32) {
        self.ranking.hold(index, &mut self.plays[index], voices, &self.env);
    }

    /// Fades out a play's voices. It keeps its time.
    fn take_voices(&mut self, index: PlayIndex, out: &mut Outlets<'_>) {
        if self.plays[index].voicing.voices > 0 {
            self.tree(index, out).silence();
            self.hold_voices(index, 0);
        }
    }
}

impl AsRef<BankUse> for Player {
    fn as_ref(&self) -> &BankUse {
        &self.banks
    }
}
