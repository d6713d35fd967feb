//! The three ramps that multiply into a voice's level, each of which may change on any frame.

use super::Ramp;
use super::controls::tame;
use super::kernels::{Kernels, Row};
use crate::CELL;

#[derive(Clone, Copy)]
pub(super) enum Layer {
    Level,
    Fade,
    Release,
}

#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Envelope {
    ramps: [Ramp; 3],
    /// The frame of the coming cell at which the ramps stand. The levels before it are in the slot's row.
    drawn: u8,
}

impl Envelope {
    #[inline(always)]
    pub fn draw_until(&mut self, frame: usize, row: &mut Row) {
        let levels = &mut row.samples[self.drawn.into()..frame];
        levels.fill(1.0);
        for ramp in &mut self.ramps {
            if !ramp.is_done() || ramp.to != 1.0 {
                ramp.apply(levels);
            }
        }
        self.drawn = frame as u8;
    }
}

pub(super) struct Envelopes {
    envelopes: Box<[Envelope]>,
    /// A row for each slot, so that any number of changes fit in a cell.
    rows: Box<[Row]>,
    /// Serves the cells with no change inside them, and stays in the cache.
    shared: Box<Row>,
}

impl Envelopes {
    pub fn new(slots: usize) -> Self {
        Self {
            envelopes: vec![Envelope { ramps: [Ramp::level(1.0); 3], drawn: 0 }; slots].into(),
            rows: vec![Row::SILENT; slots].into(),
            shared: Box::new(Row::SILENT),
        }
    }

    pub fn start(&mut self, slot: usize, at: usize, level: Ramp, fade: Ramp) {
        let drawn = if level.is_done() && fade.is_done() { 0 } else { at.min(CELL) };
        self.rows[slot].samples[..drawn].fill(0.0);
        self.envelopes[slot] =
            Envelope { ramps: [tamed(level), tamed(fade), Ramp::level(1.0)], drawn: drawn as u8 };
    }

    pub fn set(&mut self, slot: usize, layer: Layer, at: usize, ramp: Ramp) {
        let envelope = &mut self.envelopes[slot];
        let at = at.min(CELL);
        if at > envelope.drawn.into() {
            envelope.draw_until(at, &mut self.rows[slot]);
        }
        envelope.ramps[layer as usize] = tamed(ramp).after((usize::from(envelope.drawn) - at) as u64);
    }

    /// The level, if it holds for the whole of the coming cell.
    #[inline]
    pub fn steady(&self, slot: usize) -> Option<f32> {
        let Envelope { ramps, drawn } = &self.envelopes[slot];
        (*drawn == 0 && ramps.iter().all(Ramp::is_done)).then(|| ramps.iter().map(|ramp| ramp.to).product())
    }

    /// The level after the latest change.
    pub fn current(&self, slot: usize) -> f32 {
        self.envelopes[slot].ramps.iter().map(|ramp| ramp.value_after(0)).product()
    }

    pub fn has_faded_out(&self, slot: usize) -> bool {
        let release = &self.envelopes[slot].ramps[Layer::Release as usize];
        release.is_done() && release.to == 0.0
    }

    /// The level of each frame of the coming cell. Moves on to the next.
    pub fn draw(&mut self, slot: usize, kernels: &dyn Kernels) -> &Row {
        let envelope = &mut self.envelopes[slot];
        let row = if envelope.drawn == 0 { &mut *self.shared } else { &mut self.rows[slot] };
        kernels.draw(envelope, row);
        envelope.drawn = 0;
        row
    }
}

fn tamed(ramp: Ramp) -> Ramp {
    Ramp { from: tame(ramp.from), to: tame(ramp.to), ..ramp }
}
