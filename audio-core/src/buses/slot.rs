//! A place in a bus's chain, which crossfades when a new bank changes, adds or removes its effect.

use arrayvec::ArrayVec;
use cuewire_dsp::effects::peak;
use cuewire_dsp::{CELL, MAX_CHANNELS, SampleRate};
use cuewire_model::Id;

use super::block::{self, Block};
use super::insert::{Fault, Insert, Settings};

const CROSSFADE_SECONDS: f64 = 0.015;

/// Either end of its crossfade may have no effect, and is then the dry signal.
pub(super) struct Slot {
    current: Option<Insert>,
    /// It stays after its fade, to be dropped with the graph, off the audio thread.
    outgoing: Option<Insert>,
    cells: u32,
    cells_left: u32,
}

impl Slot {
    pub fn new(current: Option<Insert>, rate: SampleRate) -> Self {
        let cells = rate.frames(CROSSFADE_SECONDS).div_ceil(CELL as u64) as u32;
        Self { current, outgoing: None, cells, cells_left: 0 }
    }

    pub fn settings(&self) -> Option<&Settings> {
        self.current.as_ref().map(|insert| &insert.settings)
    }

    pub fn insert(&self) -> Option<&Insert> {
        self.current.as_ref()
    }

    /// As [`Insert::listen`].
    pub fn listen<'a>(&mut self, output_of: &dyn Fn(Id) -> Option<&'a Block>) -> bool {
        let outgoing = self.outgoing.iter_mut().filter(|_| self.cells_left > 0);
        self.current.iter_mut().chain(outgoing).fold(false, |any, insert| insert.listen(output_of) | any)
    }

    pub fn is_games(&self) -> bool {
        self.current.as_ref().is_some_and(Insert::is_games)
    }

    pub fn is_fading(&self) -> bool {
        self.cells_left > 0
    }

    /// Fades in over the effect of `old`, which it takes. Only for a slot that is new.
    pub fn take_over(&mut self, old: Option<&mut Self>) {
        self.outgoing = old.and_then(|old| old.current.take());
        self.cells_left = self.cells;
    }

    pub fn clear_tail(&mut self) {
        self.current.iter_mut().for_each(Insert::clear_tail);
    }

    pub fn is_awake(&self) -> bool {
        self.is_fading() || self.current.as_ref().is_some_and(Insert::is_awake)
    }

    /// As [`Insert::process`].
    pub fn process(
        &mut self,
        block: &mut Block,
        level: f32,
        parameter: &dyn Fn(Id) -> f32,
    ) -> Result<f32, Fault> {
        let run = |insert: &mut Option<Insert>, block: &mut Block| {
            insert.as_mut().map_or(Ok(level), |insert| insert.process(block, level, parameter))
        };
        if !self.is_fading() {
            return run(&mut self.current, block);
        }
        self.cells_left -= 1;
        let mut old: ArrayVec<[f32; CELL], MAX_CHANNELS> = block.iter().copied().collect();
        run(&mut self.outgoing, &mut old)?;
        run(&mut self.current, block)?;
        // The curve is flat at both ends, which also hides the settling of a filter that starts at rest.
        let old_share = |frame: usize| {
            let left = (self.cells_left as f32 + (CELL - 1 - frame) as f32 / CELL as f32) / self.cells as f32;
            left * left * (3.0 - 2.0 * left)
        };
        block::crossfade(block, &old, &std::array::from_fn(old_share));
        Ok(peak(block.as_flattened()))
    }
}
