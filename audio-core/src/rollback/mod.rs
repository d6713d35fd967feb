//! Rollback on the audio thread: a wrong past is put right by playing it again.
//!
//! Every command goes into a log. The game [edits](Edit) that when it learns what really happened, a player with
//! no mixer runs through the edited log, and the live player takes the result over. So nothing here knows what a
//! command means, and the outcome is that of a machine that never mispredicted.

mod edits;
mod endings;
mod log;
mod resimulation;
mod trailing;

use cuewire_dsp::Frame;
use cuewire_model::bank::Bank;
use cuewire_model::command::{Command, Timed};
use cuewire_model::rollback::{Edit, EntryId};
use cuewire_voices::player::{Outlets, Player};
use rtrb::{Consumer, Producer, RingBuffer};
use serde::{Deserialize, Serialize};

use self::edits::Edits;
use self::log::Entry;
use self::resimulation::Resimulation;
use crate::Setup;

/// The log reaches back this many seconds at most, so that a resimulation is short and old banks are freed.
const LONGEST: f64 = 60.0;

/// The way by which an engine gets its memory for rollback, so that a game with no ticks pays nothing.
pub struct RollbackPort {
    setup: Setup,
    ring: Option<Producer<Box<Rollback>>>,
}

impl std::fmt::Debug for RollbackPort {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("RollbackPort").finish_non_exhaustive()
    }
}

impl RollbackPort {
    pub(crate) fn new(setup: Setup) -> (Self, Consumer<Box<Rollback>>) {
        let (ring, arriving) = RingBuffer::new(1);
        (Self { setup, ring: Some(ring) }, arriving)
    }

    /// Call it before sending the first [`Edit`]. The first call allocates.
    pub fn prepare(&mut self, bank: &Bank) {
        if let Some(mut ring) = self.ring.take() {
            let _ = ring.push(Rollback::new(&self.setup, bank));
        }
    }
}

/// The ticks that may yet be rolled back.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct OpenTicks {
    /// The cell in which the oldest began.
    since: Frame,
    /// The newest, and its cell.
    newest: (EntryId, Frame),
}

/// What a checkpoint holds of a rollback. `P` is a player or a reference to one.
#[derive(Serialize, Deserialize)]
pub struct SavedRollback<P>(Option<OpenTicks>, resimulation::Saved<P>);

/// Stands between the queues and the live player. Each cell is any number of [`take`](Self::take), then
/// [`correct`](Self::correct), and then the live player runs with [`hand_out`](Self::hand_out). None allocates.
pub(crate) struct Rollback {
    past: Resimulation,
    edits: Edits,
    open: Option<OpenTicks>,
    /// What the next command is.
    tag: Option<Edit>,
    /// A cell, and how many of its commands the live player has been given.
    handed_out: (Frame, usize),
    longest_frames: u64,
    missed: u64,
}

impl Rollback {
    /// Allocates three players and the log.
    pub fn new(setup: &Setup, bank: &Bank) -> Box<Self> {
        Box::new(Self {
            past: Resimulation::new(setup, bank),
            edits: Edits::new(setup.capacities.history.max(setup.capacities.commands) as usize),
            open: None,
            tag: None,
            handed_out: (Frame::NEVER, 0),
            longest_frames: setup.rate.frames(LONGEST),
            missed: 0,
        })
    }

    /// Whether a player that is given these commands needs one.
    pub(crate) fn is_needed_by<'a>(commands: impl IntoIterator<Item = &'a Timed>) -> bool {
        commands.into_iter().any(|timed| matches!(timed.command, Command::Rollback(_)))
    }

    /// Takes a command of the cell that the live player is about to run.
    pub(crate) fn take(&mut self, timed: &Timed, live: &Player, out: &mut Outlets<'_>) {
        let now = live.cell();
        let id = match (&timed.command, self.tag.take()) {
            (&Command::Rollback(tag @ (Edit::Tag(_) | Edit::Insert { .. })), _) => {
                return self.tag = Some(tag);
            }
            (&Command::Rollback(Edit::Tick(id)), _) => {
                self.open =
                    Some(OpenTicks { since: self.open.map_or(now, |open| open.since), newest: (id, now) });
                Some(id)
            }
            (&Command::Rollback(edit), _) | (_, Some(edit @ Edit::Insert { .. })) => {
                if self.edits.is_full() {
                    self.make_edits(usize::MAX, live, out);
                }
                return self.edits.push(edit, timed, now);
            }
            (_, Some(Edit::Tag(id))) => Some(id),
            _ => None,
        };
        self.past.make_room(live, out);
        self.missed += u64::from(self.past.push(Entry { cell: now, id, timed: timed.clone() }).is_none());
    }

    /// Does a cell's share of resimulating, and lets the live player take over a correction that is ready.
    pub(crate) fn correct(&mut self, live: &mut Player, out: &mut Outlets<'_>) {
        let now = live.cell();
        if !self.past.is_correcting() {
            self.make_edits(self.edits.due(now), live, out);
        }
        let oldest = Frame(now.0.saturating_sub(self.longest_frames));
        self.open = self.open.filter(|open| open.newest.1 >= oldest);
        if self.open.is_none() && self.is_settled() {
            self.past.forget(live);
        } else {
            self.past.advance(self.open.map_or(now, |open| open.since.max(oldest)), live, out);
        }
    }

    fn make_edits(&mut self, count: usize, live: &Player, out: &mut Outlets<'_>) {
        let made = self.edits.make(count, &mut self.past, live, out);
        self.missed += made.missed;
        let (Some(first), log) = (made.confirmed_before, self.past.log()) else { return };
        self.open = self.open.filter(|open| first <= open.newest.0).map(|open| OpenTicks {
            since: log.find(first).map_or(open.since, |tick| log.get(tick).cell),
            ..open
        });
    }

    /// Gives the live player its commands for a cell.
    pub(crate) fn hand_out(&mut self, cell: Frame, mut take: impl FnMut(&Timed)) {
        let log = self.past.log();
        for (count, (_, entry)) in log.after(log.last_before(cell)).enumerate() {
            self.handed_out = (cell, count + 1);
            take(&entry.timed);
        }
    }

    /// Those of a cell that it has not been given, as after a panic.
    pub(crate) fn not_handed_out(&self, cell: Frame) -> impl Iterator<Item = &Timed> {
        let (log, given) = (self.past.log(), if self.handed_out.0 == cell { self.handed_out.1 } else { 0 });
        log.after(log.last_before(cell)).skip(given).map(|(_, entry)| &entry.timed)
    }

    /// Call it when the live player has taken on a bank. If a trailing player needed that slot, the past is forgotten.
    pub(crate) fn note_bank(&mut self, slot: u8, live: &Player) {
        self.past.note_bank(slot, live);
    }

    /// The slots whose banks must be kept, although the live player may have done with them.
    pub(crate) fn bank_slots(&self) -> impl Iterator<Item = u8> {
        self.past.bank_slots()
    }

    /// Whether a slot is one of those.
    pub(crate) fn needs(rollback: &Option<Box<Self>>, slot: u8) -> bool {
        rollback.iter().flat_map(|rollback| rollback.bank_slots()).any(|needed| needed == slot)
    }

    /// Commands that could not be taken back or put in, because the log had let go of them or had no room.
    pub(crate) fn missed(&self) -> u64 {
        self.missed
    }

    /// Whether no correction is under way.
    pub(crate) fn is_settled(&self) -> bool {
        !self.past.is_correcting() && self.edits.is_empty()
    }

    /// None while no past is kept. It must be settled.
    pub(crate) fn save(&self) -> Option<SavedRollback<&Player>> {
        Some(SavedRollback(self.open, self.past.save()?))
    }

    /// None if what was saved cannot be this player's past.
    pub(crate) fn restored(
        SavedRollback(open, past): SavedRollback<Player>,
        setup: &Setup,
        bank: &Bank,
        live: &Player,
    ) -> Option<Box<Self>> {
        let mut rollback = Self::new(setup, bank);
        let oldest = Frame(live.cell().0.saturating_sub(2 * rollback.longest_frames));
        rollback.past.restore(past, oldest, setup, live)?;
        rollback.open = open;
        Some(rollback)
    }
}
