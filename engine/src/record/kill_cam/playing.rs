//! Mixes a kill-cam a little ahead of the live source that plays it.

use std::ops::Range;

use cuewire_audio_core::buses::Effects;
use cuewire_audio_core::guard;
use cuewire_audio_core::live::Writer;
use cuewire_dsp::{CELL, Frame, MAX_CHANNELS};

use super::Plan;
use super::rewriter::Rewriter;
use crate::Result;
use crate::feeding::Feeder;
use crate::geometry::Geometry;
use crate::record::format::Item;
use crate::record::player::{Player, RecordedCell};
use crate::record::ring::{Past, RUN_UP, Script};
use crate::space::Ambiences;

/// Seconds that are mixed ahead, which covers a slow callback and a slow round of upkeep.
const AHEAD: f64 = 0.15;
/// Frames that are mixed at a time: so few that they fit the source at any speed.
const STEP: u64 = 32;
/// Seconds over which it fades in and out, since it begins and ends in the middle of sounds.
const EDGE: f64 = 0.005;

pub(crate) struct Playing {
    player: Player,
    effects: Effects,
    script: Script,
    rewriter: Rewriter,
    geometry: Geometry,
    heard: Range<Frame>,
}

impl Plan {
    /// Runs the past in silence up to its run-up, and mixes that.
    pub fn start(self, past: Past, ambiences: Ambiences) -> Result<Playing> {
        let Past { setup, head, effects, mut tail, mut script, now } = past;
        let first = Frame(now.0.saturating_sub(setup.rate.frames(self.seconds)));
        let heard = first.max(tail.player().cell())..(first + setup.rate.frames(self.length)).min(now);
        let mut rewriter = Rewriter::new(self, &script, ambiences)?;
        while tail.player().cell() + setup.rate.frames(RUN_UP) + CELL as u64 <= heard.start {
            let RecordedCell { banks, items } = script.take(tail.player().cell());
            let mut commands = items.iter().filter_map(Item::command).cloned().collect();
            rewriter.edit(&mut commands, tail.player(), &script)?;
            banks.into_iter().for_each(|bank| tail.adopt(bank));
            tail.run(&commands);
        }
        rewriter.start_afresh();
        let bank = tail.banks().newest(tail.player()).clone();
        let (player, lookout) = Player::new((setup, head.as_ref()), &effects, tail)?;
        let geometry = Geometry::new(&bank, Some(lookout));
        let mut playing = Playing { player, effects, script, rewriter, geometry, heard };
        while playing.player.renderer.frame() < playing.heard.start {
            playing.mix(playing.heard.start, &mut [0.0; STEP as usize * MAX_CHANNELS])?;
        }
        Ok(playing)
    }
}

impl Playing {
    /// Mixes one step, to no later than a frame, and gives its samples.
    fn mix<'a>(&mut self, until: Frame, out: &'a mut [f32]) -> Result<&'a mut [f32]> {
        let (frame, setup) = (self.player.renderer.frame(), *self.player.renderer.setup());
        let into_cell = (frame - setup.start) % CELL as u64;
        if into_cell == 0 {
            self.cue(frame)?;
        }
        let frames = STEP.min(CELL as u64 - into_cell).min(until - frame) as usize;
        let out = &mut out[..frames * setup.layout.channels()];
        self.player.renderer.render(out);
        Ok(out)
    }

    fn cue(&mut self, frame: Frame) -> Result<()> {
        let Self { player, effects, script, rewriter, geometry, .. } = self;
        let cell = script.take(frame);
        cell.banks.iter().for_each(|bank| geometry.adopt(bank));
        player.cue(cell, effects)?;
        player.edit(|commands, now| {
            rewriter.edit(commands, now, script)?;
            if rewriter.has_moved() {
                geometry.take_meshes(&script.meshes);
                let place_of = |emitter| Some(script.poses.get(&emitter)?.position);
                commands.iter_mut().for_each(|timed| geometry.follow(&mut timed.command, place_of));
                geometry.trace(|shadow| commands.push(shadow));
            }
            Ok(())
        })
    }

    fn mix_ahead(&mut self, writer: &mut Writer) -> Result<bool> {
        let setup = *self.player.renderer.setup();
        let (edge, mut samples) = (setup.rate.frames(EDGE) as f32, [0.0; STEP as usize * MAX_CHANNELS]);
        while let first = self.player.renderer.frame()
            && first < self.heard.end
            && writer.buffered_seconds() < AHEAD
        {
            let mixed = self.mix(self.heard.end, &mut samples)?;
            for (frame, samples) in (first.0..).zip(mixed.chunks_exact_mut(setup.layout.channels())) {
                let gain =
                    ((frame - self.heard.start.0).min(self.heard.end.0 - frame) as f32 / edge).min(1.0);
                samples.iter_mut().for_each(|sample| *sample *= gain);
            }
            writer.write(mixed);
        }
        Ok(self.player.renderer.frame() < self.heard.end)
    }
}

impl Feeder for Playing {
    /// A fault ends the kill-cam, and nothing else.
    fn feed(&mut self, writer: &mut Writer, _: f64) -> bool {
        match guard::catch(|| self.mix_ahead(writer)) {
            Ok(Ok(has_more)) => return has_more,
            Ok(Err(error)) => tracing::warn!("a kill-cam ends early: {error}"),
            Err(panic) => tracing::error!("a kill-cam panicked: {}", panic.message()),
        }
        false
    }
}
