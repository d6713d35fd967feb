//! Going to a moment of a recording without mixing what came before it.

use std::sync::Arc;

use cuewire_audio_core::SilentRenderer;
use cuewire_dsp::{CELL, MAX_CHANNELS};

use super::checkpoint;
use super::cursor::Entry;
use super::format::{Anchor, Item};
use super::player::Player;
use super::replay::Replay;
use super::viewpoint::Viewpoint;
use crate::{Result, check};

/// Seconds that are mixed before the moment and dropped, so that voices have faded in and filters have settled.
const RUN_UP: f64 = 0.2;
/// Checkpoints that are tried before starting from the beginning.
const ATTEMPTS: usize = 3;

impl Replay {
    /// Goes to this many seconds from the start, forwards or back. Loops, sequences and long sounds go on from
    /// where they were. The tails of effects start empty.
    pub fn seek(&mut self, seconds: f64) -> Result<()> {
        let seconds = check::within("the time to seek to", seconds, 0.0..=self.seconds())?;
        self.seek_frame(self.cursor.setup.rate.frames(seconds).min(self.frames()))
    }

    pub(super) fn seek_frame(&mut self, frame: u64) -> Result<()> {
        self.player = None;
        let outcome = self.guarded(|replay| {
            let cell = frame.saturating_sub(replay.cursor.setup.rate.frames(RUN_UP)) / CELL as u64;
            let silent = replay.shadow_at(cell)?;
            replay.start_player(silent, cell)?;
            let mut dropped = [0.0; CELL * MAX_CHANNELS];
            let channels = replay.layout().channels();
            while replay
                .play(&mut dropped[..(frame - replay.position).min(CELL as u64) as usize * channels])?
                > 0
            {}
            Ok(())
        });
        self.position = frame;
        outcome
    }

    /// The player just before a cell.
    fn shadow_at(&mut self, cell: u64) -> Result<SilentRenderer> {
        let (mut silent, from) = self.restore_before(cell)?;
        self.upcoming = None;
        for now in from..cell {
            let cues = self.cues_for(now)?;
            cues.banks.into_iter().for_each(|bank| silent.adopt(bank));
            silent.run(cues.items.iter().filter_map(Item::command));
            if silent.player().is_stuck() {
                return Err(self.nonsense());
            }
            if now * CELL as u64 >= self.index.frames {
                break;
            }
        }
        Ok(silent)
    }

    /// The last usable checkpoint, or else the start, with its cell. The cursor is left just after it.
    fn restore_before(&mut self, cell: u64) -> Result<(SilentRenderer, u64)> {
        let earlier = self.index.checkpoints.partition_point(|anchor| anchor.cell <= cell);
        for place in (0..earlier).rev().take(ATTEMPTS) {
            let anchor = self.index.checkpoints[place];
            if let Some(silent) = self.restore(anchor)? {
                return Ok((silent, anchor.cell));
            }
        }
        let (anchor, recorded) = self.index.banks[0].clone();
        self.cursor.jump(anchor)?;
        let bank = self.bank_for(&recorded);
        Ok((SilentRenderer::new(&self.cursor.setup, &bank), 0))
    }

    fn restore(&mut self, anchor: Anchor) -> Result<Option<SilentRenderer>> {
        let Some(Entry::Checkpoint(_, saved)) = self.cursor.jump(anchor)? else { return Ok(None) };
        let setup = &self.cursor.setup;
        Ok(checkpoint::read(&saved, setup, setup.start + anchor.cell * CELL as u64, &mut |hash| {
            let (_, recorded) = self.index.banks.iter().find(|bank| bank.1.content_hash == hash)?;
            let (bank, difference) = self.finder.find(recorded);
            difference.is_none().then(|| Arc::clone(bank.compiled()))
        }))
    }

    fn start_player(&mut self, silent: SilentRenderer, cell: u64) -> Result<()> {
        self.player =
            Some(Player::new((self.cursor.setup, self.cursor.head.as_ref()), &self.effects, silent)?.0);
        self.viewpoint.iter_mut().for_each(Viewpoint::start_afresh);
        self.position = cell * CELL as u64;
        Ok(())
    }
}
