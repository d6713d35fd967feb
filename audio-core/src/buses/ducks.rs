//! Ducking by the level of another bus. A player keeps no samples, so these ducks live with the effects.

use cuewire_dsp::effects::peak;
use cuewire_dsp::mix::BusBuffers;
use cuewire_dsp::{CELL, SampleRate};
use cuewire_model::Id;
use cuewire_model::bank::Bank;
use cuewire_voices::bus_controls::{BusControls, CellGain};

use super::block;

/// It holds at least this long, so that it does not follow the waves of a low note.
const SHORTEST_HOLD_SECONDS: f32 = 0.03;
/// No change of level is so fast as to click.
const SHORTEST_RAMP_SECONDS: f32 = 0.005;

struct Duck {
    bus: Id,
    cause: Id,
    slot: Option<u16>,
    threshold: f32,
    depth: f32,
    /// How far the gain falls, and how far it rises, in a cell.
    steps: [f32; 2],
    hold_cells: u32,
    cells_left: u32,
    /// At the start of the cell being mixed, and at its end.
    gain: [f32; 2],
}

/// Each follows its cause's output in the cell before.
pub(super) struct LevelDucks(Vec<Duck>);

impl LevelDucks {
    pub fn new(bank: &Bank, rate: SampleRate) -> Self {
        let cells = |seconds: f32, least: f32| seconds.max(least) * rate.hz() as f32 / CELL as f32;
        let rules = bank.buses.iter().flat_map(|bus| bus.ducked_over.iter().map(|rule| (bus.id, rule)));
        let ducks = rules.map(|(bus, (ducking, threshold))| Duck {
            bus,
            cause: ducking.bus,
            slot: None,
            threshold: libm::exp10f(threshold.0 / 20.0),
            depth: ducking.depth.gain(),
            steps: [ducking.envelope.attack, ducking.envelope.release].map(|seconds| {
                (1.0 - ducking.depth.gain()).max(0.01) / cells(seconds, SHORTEST_RAMP_SECONDS)
            }),
            hold_cells: cells(ducking.envelope.hold, SHORTEST_HOLD_SECONDS) as u32 + 1,
            cells_left: 0,
            gain: [1.0; 2],
        });
        Self(ducks.collect())
    }

    /// Tells whether all that is ducked now stays so.
    pub fn inherit(&mut self, old: &Self) -> bool {
        let mut is_smooth = true;
        for old in &old.0 {
            let is_its = |new: &&mut Duck| (new.bus, new.cause, new.slot) == (old.bus, old.cause, None);
            match self.0.iter_mut().find(is_its) {
                Some(new) => (new.slot, new.cells_left, new.gain) = (old.slot, old.cells_left, old.gain),
                None => is_smooth &= old.gain[1] == 1.0,
            }
        }
        is_smooth
    }

    /// Moves on to the cell about to be mixed, and tells whether any gain changes in it.
    pub fn advance(&mut self, controls: &BusControls) -> bool {
        for duck in &mut self.0 {
            let (target, from) = (if duck.cells_left > 0 { duck.depth } else { 1.0 }, duck.gain[1]);
            duck.gain = [from, target.clamp(from - duck.steps[0], from + duck.steps[1])];
            (duck.cells_left, duck.slot) = (duck.cells_left.saturating_sub(1), controls.slot_of(duck.bus));
        }
        self.0.iter().any(|duck| duck.gain[0] != duck.gain[1])
    }

    /// Looks at the outputs of the cell that has been mixed.
    pub fn listen(&mut self, controls: &BusControls, buffers: &BusBuffers) {
        for duck in &mut self.0 {
            let output = controls.slot_of(duck.cause).map(|slot| buffers.bus(slot.into()));
            if output.is_some_and(|output| peak(output.as_flattened()) > duck.threshold) {
                duck.cells_left = duck.hold_cells;
            }
        }
    }

    /// The deepest on a slot, at the start of the cell and at its end.
    pub fn ends(&self, slot: u16) -> [f32; 2] {
        let own = self.0.iter().filter(|duck| duck.slot == Some(slot));
        own.fold([1.0; 2], |deepest, duck| [0, 1].map(|end| duck.gain[end].min(deepest[end])))
    }

    pub fn gain(&self, slot: u16) -> CellGain {
        let [from, to] = self.ends(slot);
        block::line(from, to)
    }
}
