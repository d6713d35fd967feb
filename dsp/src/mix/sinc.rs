//! Windowed-sinc tables for the steps at which a clip must lose its top so as not to alias.

use std::f64::consts::PI;

use crate::playhead::{MAX_STEP, ONE, REACH};

/// Up to this step, nothing in a clip folds back below [`CLEAN`].
pub(super) const ALIAS_FREE_STEP: u64 = ONE * 5 / 4;
/// The part of the output rate that is kept free of aliases: 18 kHz of 48.
const CLEAN: f64 = 0.375;
/// The part of it that is kept flat: 15 kHz of 48.
const FLAT: f64 = 0.3125;
/// The fastest steps of the first bands. Each is as wide as 32 taps allow, and together they pass an octave up.
const FIRST_TOPS: [f64; 4] = [1.54, 1.83, 2.02, 2.5];
/// Each further band is a quarter of an octave of steps.
const BAND_RATIO: f64 = 1.189_207_115;
/// The distance from where a kernel is still flat to where it stops, times its taps.
const SLOPE_WIDTH: f64 = 4.434;
/// The width of Kaiser's transition band times the taps, and his shape, for a stop band 80 dB down.
const KAISER: (f64, f64) = (5.02, 7.857);
/// The same for 86 dB, which leaves room for the rounding of whole weights.
const DEEPER_KAISER: (f64, f64) = (5.44, 8.518);

/// A vector's worth of weights at one phase, and what each gains by the next phase.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Eight {
    pub weights: [f32; 8],
    pub rises: [f32; 8],
}

/// The same in whole numbers.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Sixteen {
    pub weights: [i16; 16],
    pub rises: [i16; 16],
}

/// One low-pass kernel at evenly spaced fractions of a frame.
pub(super) struct SincTable<Group> {
    pub phase_bits: u32,
    /// By phase, and then by tap.
    pub groups: Box<[Group]>,
    /// Turns a sum of products into a sample.
    pub unit: f32,
    pub taps: usize,
}

/// The tables for one range of steps. 16-bit clips are filtered in whole numbers, twice as many at a time.
pub(super) struct Band {
    /// The fastest step that it serves.
    pub top_step: u64,
    pub float: SincTable<Eight>,
    pub whole: SincTable<Sixteen>,
}

impl Band {
    /// Those for every step above [`ALIAS_FREE_STEP`], slowest first.
    pub fn all() -> Box<[Self]> {
        let mut bands = Vec::new();
        let mut top_step = ALIAS_FREE_STEP;
        while top_step < MAX_STEP {
            let bottom = top_step as f64 / ONE as f64;
            let top = FIRST_TOPS.get(bands.len()).copied().unwrap_or(bottom * BAND_RATIO);
            top_step = ((top * ONE as f64) as u64).min(MAX_STEP);
            let step = top_step as f64 / ONE as f64;
            let needed = SLOPE_WIDTH / ((1.0 - CLEAN) / step - FLAT / bottom);
            bands.push(Self { top_step, float: float_table(step, needed), whole: whole_table(step, needed) });
        }
        bands.into()
    }
}

fn taps_for(needed: f64, group: usize) -> usize {
    (needed as usize).next_multiple_of(group).min(2 * REACH as usize)
}

/// The weights at each phase from 0 to 1 inclusive, which add up to 1.
fn kernels(step: f64, taps: usize, (width, beta): (f64, f64)) -> Vec<Vec<f64>> {
    let cutoff = (1.0 - CLEAN) / step - width / taps as f64 / 2.0;
    // A wider kernel is smoother, and needs fewer phases for the same error in blending them.
    let phases = ((90.0 / step) as usize).next_power_of_two();
    let half = taps / 2 * phases;
    let flank: Vec<f64> = (0..=half)
        .map(|point| {
            kaiser(point as f64 / half as f64, beta) * sinc(2.0 * cutoff * point as f64 / phases as f64)
        })
        .collect();
    let at_phase = |phase| {
        let weight = |tap: usize| flank[((tap + 1) * phases).abs_diff(half + phase)];
        let sum: f64 = (0..taps).map(weight).sum();
        (0..taps).map(|tap| weight(tap) / sum).collect()
    };
    (0..=phases).map(at_phase).collect()
}

fn float_table(step: f64, needed: f64) -> SincTable<Eight> {
    let taps = taps_for(needed, 8);
    let kernels = kernels(step, taps, KAISER);
    let groups = kernels.windows(2).flat_map(|pair| {
        pair[0].as_chunks::<8>().0.iter().zip(pair[1].as_chunks::<8>().0).map(|(early, late)| Eight {
            weights: early.map(|weight| weight as f32),
            rises: std::array::from_fn(|tap| (late[tap] - early[tap]) as f32),
        })
    });
    SincTable { phase_bits: (kernels.len() - 1).ilog2(), groups: groups.collect(), unit: 1.0, taps }
}

fn whole_table(step: f64, needed: f64) -> SincTable<Sixteen> {
    let taps = taps_for(needed, 16);
    let has_spare_taps = taps as f64 * KAISER.0 >= needed * DEEPER_KAISER.0;
    let kernels = kernels(step, taps, if has_spare_taps { DEEPER_KAISER } else { KAISER });
    // As large as lets each weight fit 16 bits, and each column's sum 32 whatever the samples.
    let column = |kernel: &[f64], column| -> f64 {
        kernel
            .iter()
            .enumerate()
            .filter(|(tap, _)| tap % 16 / 2 == column)
            .map(|(_, weight)| weight.abs())
            .sum()
    };
    let columns = kernels.iter().flat_map(|kernel| (0..8).map(|place| column(kernel, place) / 2.0));
    let largest = columns.chain(kernels.iter().flatten().copied()).fold(0.0, f64::max);
    let scale = (32_700.0 / largest).floor();
    let whole = |weight: f64| libm::round(weight * scale) as i16;
    let groups = kernels.windows(2).flat_map(|pair| {
        pair[0].as_chunks::<16>().0.iter().zip(pair[1].as_chunks::<16>().0).map(|(early, late)| Sixteen {
            weights: early.map(whole),
            rises: std::array::from_fn(|tap| whole(late[tap]) - whole(early[tap])),
        })
    });
    let unit = (1.0 / 32_768.0 / scale) as f32;
    SincTable { phase_bits: (kernels.len() - 1).ilog2(), groups: groups.collect(), unit, taps }
}

fn sinc(x: f64) -> f64 {
    if x == 0.0 { 1.0 } else { libm::sin(PI * x) / (PI * x) }
}

/// Kaiser's window from its middle (0) to its edge (1), unscaled: the power series of Bessel's I₀.
fn kaiser(x: f64, beta: f64) -> f64 {
    let quarter_square = beta * beta * (1.0 - x * x) / 4.0;
    (1..20).rev().fold(1.0, |sum, k| 1.0 + sum * (quarter_square / f64::from(k * k)))
}
