//! The log with the players that follow it: what the past was, and the work of playing it again.

use arrayvec::ArrayVec;
use cuewire_dsp::mix::Gains;
use cuewire_dsp::{CELL, Frame};
use cuewire_model::bank::Bank;
use cuewire_model::command::Post;
use cuewire_voices::player::{BANK_SLOTS, Outlets, Player};
use serde::{Deserialize, Serialize};

use super::endings::Endings;
use super::log::{Entry, Link, Log};
use super::trailing::{Adoption, TrailingPlayer};
use crate::Setup;
use crate::sender::queue_length;

/// Seconds behind the present at which a second trailing player is kept, if the first is further back than that.
const RECENT: f64 = 0.25;
/// The trailing players may do the work of this many cells with every voice in use, for each cell that is mixed.
const BUDGET: u32 = 16;
/// Cells that each trailing player runs even when that is spent, so that it gains on the live player.
const FEWEST_CELLS: u32 = 3;

/// The trailing players, from the one that is furthest back.
#[derive(Clone, Copy)]
enum Which {
    /// At the first cell of the log. It is idle while nothing can be rolled back.
    Base,
    /// A little behind the present, so that the usual rollback is short in a game that seldom confirms.
    Recent,
    /// On its way to the present with a correction.
    Scratch,
}
use Which::{Base, Recent, Scratch};

/// The trailing players and the log, for a checkpoint. `P` is a player or a reference to one.
#[derive(Serialize, Deserialize)]
pub(super) struct Saved<P> {
    base: P,
    recent: Option<P>,
    entries: Vec<Entry>,
    adoptions: ArrayVec<Adoption, BANK_SLOTS>,
}

pub(super) struct Resimulation {
    log: Log,
    /// Beyond this many entries the base moves on, whatever has been confirmed.
    longest_log: usize,
    adoptions: ArrayVec<Adoption, BANK_SLOTS>,
    trailing_players: [TrailingPlayer; 3],
    /// The log has been edited, and the live player is yet to take the result over.
    is_correcting: bool,
    endings: Endings,
    recent_frames: u64,
    budget: u32,
}

impl Resimulation {
    pub fn new(setup: &Setup, bank: &Bank) -> Self {
        let Setup { rate, capacities, start, .. } = *setup;
        let (history, commands) = (capacities.history as usize, capacities.commands as usize);
        // The commands in ticks, the ticks themselves, and a queue's worth of others.
        let longest_log = 2 * history + commands;
        Self {
            log: Log::new(longest_log + 2 * queue_length(commands)),
            longest_log,
            adoptions: ArrayVec::new(),
            trailing_players: std::array::from_fn(|_| {
                TrailingPlayer::new(Player::new(rate, &capacities, start, bank))
            }),
            is_correcting: false,
            endings: Endings::new(history + (capacities.plays + capacities.scheduled) as usize),
            recent_frames: rate.frames(RECENT).next_multiple_of(CELL as u64),
            budget: BUDGET * capacities.voices.max(256),
        }
    }

    pub fn log(&self) -> &Log {
        &self.log
    }

    /// The log, to be edited from this cell on. The base must be active, and not beyond it.
    pub fn edit(&mut self, cell: Frame, live: &Player) -> &mut Log {
        for trailing in self.trailing_players[1..].iter_mut().filter(|trailing| trailing.cell() > Some(cell))
        {
            trailing.stop();
        }
        self.is_correcting |= cell < live.cell();
        &mut self.log
    }

    pub fn is_correcting(&self) -> bool {
        self.is_correcting
    }

    /// See [`Endings::expect`].
    pub fn expect(&mut self, post: &Post) {
        self.endings.expect(post);
    }

    /// Keeps the past from now on, if it was not kept already. Gives the first cell that can be edited.
    pub fn keep(&mut self, live: &Player) -> Frame {
        self.trailing(Base).cell().unwrap_or_else(|| {
            self.log.remove_before(live.cell());
            self.trailing_players[Base as usize].start(live, None);
            live.cell()
        })
    }

    /// Keeps nothing from before the present cell.
    pub fn forget(&mut self, live: &Player) {
        self.trailing_players.iter_mut().for_each(TrailingPlayer::stop);
        self.log.remove_before(live.cell());
        self.adoptions.clear();
    }

    /// Moves the base on until the log has room for an entry, or holds only the present cell.
    pub fn make_room(&mut self, live: &Player, out: &Outlets<'_>) {
        while self.log.is_full() && self.trailing(Base).cell().is_some_and(|cell| cell < live.cell()) {
            self.run(Base, live, out);
        }
    }

    /// Follows the live player's taking on of a bank.
    pub fn note_bank(&mut self, slot: u8, live: &Player) {
        if self.trailing(Base).cell().is_some()
            && (self.bank_slots().any(|used| used == slot)
                || self.adoptions.try_push((live.cell(), slot)).is_err())
        {
            self.forget(live);
            self.keep(live);
        }
    }

    /// The slots of the banks that a trailing player uses or may come to use.
    pub fn bank_slots(&self) -> impl Iterator<Item = u8> {
        let of_base = self.trailing(Base).player().into_iter().flat_map(Player::bank_slots);
        of_base.chain(self.adoptions.iter().map(|adoption| adoption.1))
    }

    /// One cell's share of the work. Nothing before `floor` will be edited. When a correction reaches the present,
    /// the live player takes it over.
    pub fn advance(&mut self, floor: Frame, live: &mut Player, out: &mut Outlets<'_>) {
        if self.trailing_players.iter().filter_map(TrailingPlayer::player).any(Player::is_stuck) {
            self.forget(live);
        }
        self.keep(live);
        let (now, mut budget) = (live.cell(), self.budget);
        let is_too_long = |past: &Self| past.log.len() > past.longest_log;
        self.run_while(Base, &mut budget, live, out, |past, cell| cell < floor || is_too_long(past));
        let recent = Frame(now.0.saturating_sub(self.recent_frames));
        let [base, trailing, _] = &mut self.trailing_players;
        if floor >= recent || base.cell() >= Some(recent) {
            trailing.stop();
        } else if trailing.cell().is_none() {
            trailing.start_from(base);
        }
        self.run_while(Recent, &mut budget, live, out, |_, cell| cell < recent);
        if !self.is_correcting {
            return;
        }
        let [base, trailing, scratch] = &mut self.trailing_players;
        match (scratch.cell(), trailing.cell()) {
            (Some(_), _) => {}
            (None, Some(cell)) if cell < recent => return,
            (None, Some(_)) => scratch.start_from(trailing),
            (None, None) => scratch.start_from(base),
        }
        self.run_while(Scratch, &mut budget, live, out, |_, _| true);
        if self.trailing(Scratch).cell() == Some(now) {
            self.take_over(live, out);
        }
    }

    fn take_over(&mut self, live: &mut Player, out: &mut Outlets<'_>) {
        let Outlets { banks, mixer, panner, playheads, notices, gains } = out;
        let mut explained = |notice| notices(self.endings.explain(notice));
        let (mixer, playheads) = (mixer.as_deref_mut(), playheads.as_deref_mut());
        let mut explaining =
            Outlets { banks, mixer, panner, playheads, notices: &mut explained, gains: gains.clone() };
        live.take_over(self.trailing_players[Scratch as usize].finish(), &mut explaining);
        self.endings.report(live, out.notices);
        self.is_correcting = false;
    }

    fn trailing(&self, which: Which) -> &TrailingPlayer {
        &self.trailing_players[which as usize]
    }

    /// Runs a trailing player towards the present, for as long as its next cell is wanted and the budget lasts.
    fn run_while(
        &mut self,
        which: Which,
        budget: &mut u32,
        live: &Player,
        out: &Outlets<'_>,
        is_wanted: impl Fn(&Self, Frame) -> bool,
    ) {
        let mut cells = 0;
        while (*budget > 0 || cells < FEWEST_CELLS)
            && self.trailing(which).cell().is_some_and(|cell| cell < live.cell() && is_wanted(self, cell))
        {
            *budget = budget.saturating_sub(self.run(which, live, out));
            cells += 1;
        }
    }

    fn run(&mut self, which: Which, live: &Player, out: &Outlets<'_>) -> u32 {
        let Self { log, adoptions, trailing_players, is_correcting, endings, .. } = self;
        let mut notices = |notice| {
            if *is_correcting {
                endings.hear(notice, live);
            }
        };
        let (banks, panner) = (out.banks, out.panner);
        let mut silent = Outlets {
            banks,
            mixer: None,
            panner,
            playheads: None,
            notices: &mut notices,
            gains: Gains::SILENT,
        };
        let work = trailing_players[which as usize].run(log, adoptions, &mut silent);
        if let (Base, Some(cell)) = (which, trailing_players[Base as usize].cell()) {
            trailing_players.iter_mut().for_each(|trailing| trailing.let_go_before(cell, log));
            log.remove_before(cell);
            adoptions.retain(|adoption| adoption.0 >= cell);
        }
        work
    }

    /// Adds a command of the present cell.
    pub fn push(&mut self, entry: Entry) -> Option<Link> {
        self.log.push(entry)
    }

    /// None while no past is kept.
    pub fn save(&self) -> Option<Saved<&Player>> {
        Some(Saved {
            base: self.trailing(Base).player()?,
            recent: self.trailing(Recent).player(),
            entries: self.log.after(None).map(|(_, entry)| entry.clone()).collect(),
            adoptions: self.adoptions.clone(),
        })
    }

    /// None if what was saved cannot be the past of this player from `oldest` on.
    pub fn restore(
        &mut self,
        saved: Saved<Player>,
        oldest: Frame,
        setup: &Setup,
        live: &Player,
    ) -> Option<()> {
        let Saved { base, recent, entries, adoptions } = saved;
        let kept = base.cell().max(oldest)..=live.cell();
        let is_cell = |cell: Frame| kept.contains(&cell) && (live.cell() - cell).is_multiple_of(CELL as u64);
        let is_sound = entries.is_sorted_by_key(|entry| entry.cell)
            && entries.iter().all(|entry| is_cell(entry.cell))
            && adoptions.iter().all(|adoption| usize::from(adoption.1) < BANK_SLOTS);
        entries.into_iter().try_for_each(|entry| self.log.push(entry).map(drop)).filter(|()| is_sound)?;
        for (trailing, player) in self.trailing_players.iter_mut().zip([base].into_iter().chain(recent)) {
            let cell = Some(player.cell()).filter(|&cell| is_cell(cell))?;
            trailing
                .start(&player.restored(setup.rate, &setup.capacities, cell)?, self.log.last_before(cell));
        }
        self.adoptions = adoptions;
        Some(())
    }
}
