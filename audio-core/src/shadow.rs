//! A player that runs with no mixer: it follows a recording, to be saved as a checkpoint or to reach a seek.

use std::sync::Arc;

use cuewire_dsp::mix::Gains;
use cuewire_model::bank::Bank;
use cuewire_model::command::Timed;
use cuewire_voices::player::{Banks, Outlets, Player, Playheads};
use cuewire_voices::space::Panner;

use crate::Setup;

/// Does all that a [`Renderer`](crate::Renderer) does to its player, and makes no sound.
pub struct Shadow {
    pub(crate) player: Player,
    pub(crate) banks: Banks,
    panner: Panner,
    playheads: Playheads,
}

impl Shadow {
    /// As an engine starts.
    pub fn new(setup: &Setup, bank: &Arc<Bank>) -> Self {
        Self::restored(setup, Player::new(setup.rate, &setup.capacities, setup.start, bank), Banks::new(bank))
    }

    /// From a player that was saved, and the banks in its slots.
    pub fn restored(setup: &Setup, player: Player, banks: Banks) -> Self {
        Self {
            player,
            banks,
            panner: Panner::new(setup.layout),
            playheads: Playheads::new(&setup.capacities),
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

    /// Takes on a bank before the next cell.
    pub fn adopt(&mut self, bank: Arc<Bank>) {
        let slot = self.direct(Player::vacant_bank_slot);
        self.banks.replace(slot, bank);
        self.player.adopt_bank(slot, &self.banks);
    }

    /// Runs one cell.
    pub fn run<'a>(&mut self, commands: impl IntoIterator<Item = &'a Timed>) {
        self.direct(|player, out| {
            player.begin_cell(out);
            commands.into_iter().for_each(|timed| player.take(timed, out));
            player.end_cell(out);
        });
    }

    /// Lets go of the banks that have no play left.
    pub fn retire_banks(&mut self) {
        while self.banks.retire(&self.player).is_some() {}
    }

    fn direct<T>(&mut self, work: impl FnOnce(&mut Player, &mut Outlets<'_>) -> T) -> T {
        let Self { player, banks, panner, playheads } = self;
        work(
            player,
            &mut Outlets {
                banks,
                mixer: None,
                panner,
                playheads,
                notices: &mut |_| {},
                gains: Gains::SILENT,
            },
        )
    }
}
