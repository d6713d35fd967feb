//! A player that runs with no mixer: it follows a recording, to be saved as a checkpoint or to reach a seek.

use std::sync::Arc;

use cuewire_dsp::mix::Gains;
use cuewire_model::bank::Bank;
use cuewire_model::command::Timed;
use cuewire_voices::player::{BANK_SLOTS, Banks, Outlets, Player};
use cuewire_voices::space::Panner;

use crate::rollback::Rollback;
use crate::{SavedRollback, Setup};

/// Does all that a [`Renderer`](crate::Renderer) does to its player, and makes no sound.
pub struct SilentRenderer {
    pub(crate) player: Player,
    pub(crate) banks: Banks,
    pub(crate) rollback: Option<Box<Rollback>>,
    /// Banks for the next cell.
    arriving: Vec<Arc<Bank>>,
    setup: Setup,
    panner: Panner,
}

impl SilentRenderer {
    /// As an engine starts.
    pub fn new(setup: &Setup, bank: &Arc<Bank>) -> Self {
        Self::restored(setup, Player::new(setup.rate, &setup.capacities, setup.start, bank), Banks::new(bank))
    }

    /// From a player that was saved, and the banks in its slots.
    pub fn restored(setup: &Setup, player: Player, banks: Banks) -> Self {
        Self {
            player,
            banks,
            rollback: None,
            arriving: Vec::new(),
            setup: *setup,
            panner: Panner::new(setup.layout),
        }
    }

    /// Its state.
    pub fn player(&self) -> &Player {
        &self.player
    }

    /// The banks that its player refers to.
    pub fn banks(&self) -> &Banks {
        &self.banks
    }

    /// The slots of the banks that it needs, the newest first.
    pub fn bank_slots(&self) -> impl Iterator<Item = u8> {
        let is_live = |slot| self.player.bank_slots().any(|live| live == slot);
        let pinned = (0..BANK_SLOTS as u8)
            .filter(move |&slot| Rollback::needs(&self.rollback, slot) && !is_live(slot));
        self.player.bank_slots().chain(pinned)
    }

    /// Whether it can be saved, which it cannot in the middle of a rollback.
    pub fn is_settled(&self) -> bool {
        self.rollback.as_ref().is_none_or(|rollback| rollback.is_settled())
    }

    /// The past that a rollback may yet change, if there is one.
    pub fn saved_rollback(&self) -> Option<SavedRollback<&Player>> {
        self.rollback.as_ref()?.save()
    }

    /// With the past that was saved beside its player. None if that does not fit.
    pub fn with_rollback(mut self, saved: Option<SavedRollback<Player>>) -> Option<Self> {
        if let Some(saved) = saved {
            let bank = self.banks.newest(&self.player);
            self.rollback = Some(Rollback::restored(saved, &self.setup, bank, &self.player)?);
        }
        Some(self)
    }

    /// Takes on a bank in the next cell.
    pub fn adopt(&mut self, bank: Arc<Bank>) {
        self.arriving.push(bank);
    }

    /// Runs one cell.
    pub fn run<'a>(&mut self, commands: impl IntoIterator<Item = &'a Timed> + Clone) {
        if self.rollback.is_none() && Rollback::is_needed_by(commands.clone()) {
            self.rollback = Some(Rollback::new(&self.setup, self.banks.newest(&self.player)));
        }
        self.direct(|player, rollback, out| {
            if let Some(rollback) = rollback {
                commands.clone().into_iter().for_each(|timed| rollback.take(timed, player, out));
                rollback.correct(player, out);
            }
        });
        for bank in std::mem::take(&mut self.arriving) {
            let slot = self.direct(|player, _, out| player.vacant_bank_slot(out));
            self.banks.replace(slot, bank);
            self.player.adopt_bank(slot, &self.banks);
            self.rollback.iter_mut().for_each(|rollback| rollback.note_bank(slot, &self.player));
        }
        self.direct(|player, rollback, out| {
            player.begin_cell(out);
            match rollback {
                Some(rollback) => rollback.hand_out(player.cell(), |timed| player.take(timed, out)),
                None => commands.into_iter().for_each(|timed| player.take(timed, out)),
            }
            player.end_cell(out);
        });
    }

    /// Lets go of the banks that have no play left.
    pub fn retire_banks(&mut self) {
        while self.banks.retire(&self.player, |slot| Rollback::needs(&self.rollback, slot)).is_some() {}
    }

    fn direct<T>(
        &mut self,
        work: impl FnOnce(&mut Player, Option<&mut Rollback>, &mut Outlets<'_>) -> T,
    ) -> T {
        let Self { player, banks, rollback, panner, .. } = self;
        work(
            player,
            rollback.as_deref_mut(),
            &mut Outlets {
                banks,
                mixer: None,
                panner,
                playheads: None,
                notices: &mut |_| {},
                gains: Gains::SILENT,
            },
        )
    }
}
