//! Windowed-sinc tables for the steps at which a clip must lose its top so as not to alias.

use std::f64::consts::PI;

use crate::playhead::{MAX_STEP, ONE, REACH};

/// Up to this step, nothing in a clip folds back below [`CLEAN`].
pub(super) const ALIAS_FREE_STEP: u64 = ONE * 5 / 4;
/// The part of the output rate that is kept free of aliases: 18 kHz of 48.
const CLEAN: f64 = 0.375;
/// Each table serves a quarter of an octave of steps.
const BAND_RATIO: f64 = 1.189_207_115;
/// Enough to stay flat to 15 kHz of 48 at the bottom of a band.
const TAPS_PER_STEP: f64 = 17.5;
/// Kaiser's shape for a stop band 80 dB down, and the width of his transition band times the taps.
const KAISER_BETA: f64 = 7.857;
const KAISER_WIDTH: f64 = 5.02;

/// A vector's worth of weights.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub(super) struct Eight(pub [f32; 8]);

/// One low-pass kernel at evenly spaced fractions of a frame, from 0 to 1 inclusive.
pub(super) struct SincTable {
    /// The fastest step that it serves.
    pub top_step: u64,
    pub phase_bits: u32,
    pub weights: Box<[Eight]>,
    taps: usize,
}

impl SincTable {
    /// Tables for every step above [`ALIAS_FREE_STEP`], slowest first.
    pub fn all() -> Box<[Self]> {
        let mut tables = Vec::new();
        let mut top_step = ALIAS_FREE_STEP;
        while top_step < MAX_STEP {
            top_step = ((top_step as f64 * BAND_RATIO) as u64).min(MAX_STEP);
            tables.push(Self::new(top_step));
        }
        tables.into()
    }

    #[inline(always)]
    pub fn taps(&self) -> usize {
        self.taps
    }

    fn new(top_step: u64) -> Self {
        let step = top_step as f64 / ONE as f64;
        let taps = ((step * TAPS_PER_STEP) as usize).next_multiple_of(8).min(2 * REACH as usize);
        let cutoff = (1.0 - CLEAN) / step - KAISER_WIDTH / taps as f64 / 2.0;
        // A wider kernel is smoother, and needs fewer phases for the same error in blending them.
        let phases = ((90.0 / step) as usize).next_power_of_two();
        let half = taps / 2 * phases;
        let flank: Vec<f64> = (0..=half)
            .map(|point| {
                kaiser(point as f64 / half as f64) * sinc(2.0 * cutoff * point as f64 / phases as f64)
            })
            .collect();
        let mut weights = Vec::with_capacity((phases + 1) * taps / 8);
        for phase in 0..=phases {
            let weight = |tap: usize| flank[((tap + 1) * phases).abs_diff(half + phase)];
            let sum: f64 = (0..taps).map(weight).sum();
            let eight = |first| Eight(std::array::from_fn(|tap| (weight(first + tap) / sum) as f32));
            weights.extend((0..taps).step_by(8).map(eight));
        }
        Self { top_step, phase_bits: phases.ilog2(), weights: weights.into(), taps }
    }
}

fn sinc(x: f64) -> f64 {
    if x == 0.0 { 1.0 } else { libm::sin(PI * x) / (PI * x) }
}

/// Kaiser's window from its middle (0) to its edge (1), unscaled: the power series of Bessel's I₀.
fn kaiser(x: f64) -> f64 {
    let quarter_square = KAISER_BETA * KAISER_BETA * (1.0 - x * x) / 4.0;
    (1..20).rev().fold(1.0, |sum, k| 1.0 + sum * (quarter_square / f64::from(k * k)))
}
