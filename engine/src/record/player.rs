//! An engine's audio half, driven by what another was told.

use std::sync::Arc;

use cuewire_assets::stream::{self, Streaming};
use cuewire_audio_core::buses::Effects;
use cuewire_audio_core::{Loader, Renderer, Setup, SilentRenderer};
use cuewire_dsp::binaural::Head;
use cuewire_model::bank::Bank;
use cuewire_voices::player::Banks;

use super::format::Item;
use crate::geometry::Lookout;
use crate::{Error, Result};

pub(super) struct Player {
    pub renderer: Renderer,
    loader: Loader,
    pub streaming: Streaming,
    /// The loader never sent these, so it would not keep their clips for voices that are fading.
    _first_banks: Banks,
}

/// What an engine was told in one cell.
#[derive(Default)]
pub(super) struct RecordedCell {
    pub banks: Vec<Arc<Bank>>,
    pub items: Vec<Item>,
}

impl Player {
    /// It goes on from where `silent` stands.
    pub fn new(
        (setup, head): (Setup, Option<&Head>),
        effects: &Effects,
        silent: SilentRenderer,
    ) -> Result<(Self, Lookout)> {
        let (streaming, feed) = stream::start(&setup.capacities, true);
        let banks = silent.banks().clone();
        let newest = Arc::clone(banks.newest(silent.player()));
        let (ports, mut renderer) =
            cuewire_audio_core::build(setup, newest, effects, feed).map_err(Error::setup)?;
        head.iter().for_each(|head| renderer.set_head(head));
        if silent.player().cell() > setup.start {
            renderer.resume(silent);
        }
        Ok((Self { renderer, loader: ports.loader, streaming, _first_banks: banks }, ports.lookout))
    }

    /// Makes a cell's news the script of the next that is mixed.
    pub fn cue(&mut self, RecordedCell { banks, items }: RecordedCell, effects: &Effects) -> Result<()> {
        self.loader.collect();
        for bank in banks {
            self.loader.swap(bank, effects).map_err(Error::setup)?;
        }
        let script = self.renderer.script();
        for item in items {
            match item {
                Item::Command(_, timed) => script.commands.push(timed),
                Item::Underrun(underrun) => script.underruns.push(underrun),
                Item::Voice(voice) => script.voices.push(voice),
                Item::Skipped(_) => {}
            }
        }
        Ok(())
    }

    /// Lets `edit` change the next cell's commands, given the player as it is before them.
    pub fn edit(
        &mut self,
        edit: impl FnOnce(&mut Vec<cuewire_model::command::Timed>, &cuewire_voices::player::Player) -> Result<()>,
    ) -> Result<()> {
        let mut commands = std::mem::take(&mut self.renderer.script().commands);
        edit(&mut commands, self.renderer.player())?;
        self.renderer.script().commands = commands;
        Ok(())
    }
}
