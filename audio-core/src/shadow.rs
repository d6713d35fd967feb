//! A stage that runs with no mixer: it follows a recording, to be saved as a checkpoint or to reach a seek.

use std::sync::Arc;

use cuewire_dsp::mix::Gains;
use cuewire_voices::bank::Bank;
use cuewire_voices::command::Timed;
use cuewire_voices::space::Panner;
use cuewire_voices::stage::{Banks, Board, Outlets, Stage};

use crate::Setup;

/// Does all that a [`Renderer`](crate::Renderer) does to its stage, and makes no sound.
pub struct Shadow {
    pub(crate) stage: Stage,
    pub(crate) banks: Banks,
    panner: Panner,
    board: Board,
}

impl Shadow {
    /// As an engine starts.
    pub fn new(setup: &Setup, bank: &Arc<Bank>) -> Self {
        Self::restored(setup, Stage::new(setup.rate, &setup.capacities, setup.start, bank), Banks::new(bank))
    }

    /// From a stage that was saved, and the banks in its slots.
    pub fn restored(setup: &Setup, stage: Stage, banks: Banks) -> Self {
        Self { stage, banks, panner: Panner::new(setup.layout), board: Board::new(&setup.capacities) }
    }

    /// Its state.
    pub fn stage(&self) -> &Stage {
        &self.stage
    }

    /// The banks that its stage refers to.
    pub fn banks(&self) -> &Banks {
        &self.banks
    }

    /// Takes on a bank before the next cell.
    pub fn adopt(&mut self, bank: Arc<Bank>) {
        let slot = self.direct(Stage::vacant_bank_slot);
        self.banks.replace(slot, bank);
        self.stage.adopt_bank(slot, &self.banks);
    }

    /// Runs one cell.
    pub fn run<'a>(&mut self, commands: impl IntoIterator<Item = &'a Timed>) {
        self.direct(|stage, out| {
            stage.begin_cell(out);
            commands.into_iter().for_each(|timed| stage.take(timed, out));
            stage.end_cell(out);
        });
    }

    /// Lets go of the banks that have no play left.
    pub fn retire_banks(&mut self) {
        while self.banks.retire(&self.stage).is_some() {}
    }

    fn direct<T>(&mut self, work: impl FnOnce(&mut Stage, &mut Outlets<'_>) -> T) -> T {
        let Self { stage, banks, panner, board } = self;
        work(
            stage,
            &mut Outlets { banks, mixer: None, panner, board, notices: &mut |_| {}, gains: Gains::SILENT },
        )
    }
}
