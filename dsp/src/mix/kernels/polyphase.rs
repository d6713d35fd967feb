//! Convolution with a table of low-pass kernels, for steps that would alias.
//!
//! Each output is a blend of the two nearest phases. Taps are summed in eight columns whatever the vector's width.

use super::lanes::{Columns, FRACTION_UNIT, Walk};
use super::{Path, Row};
use crate::CELL;
use crate::mix::sinc::{Eight, SincTable, Sixteen};

/// For each frame of a cell, how far it lies between two phases.
#[inline(always)]
fn blends<G: Group>(path: &Path, phase_bits: u32) -> [u32; CELL] {
    let [first, step, slope] =
        [path.fraction, path.step as u32, path.slope as u32].map(|it| it << phase_bits);
    let mut blends = [0; CELL];
    for ((blend, frame), slopes) in blends.iter_mut().zip(0u32..).zip(&SLOPES_BEFORE) {
        *blend =
            G::blend(first.wrapping_add(step.wrapping_mul(frame)).wrapping_add(slope.wrapping_mul(*slopes)));
    }
    blends
}

const SLOPES_BEFORE: [u32; CELL] = {
    let (mut sums, mut frame) = ([0; CELL], 1);
    while frame < CELL {
        sums[frame] = sums[frame - 1] + frame as u32 - 1;
        frame += 1;
    }
    sums
};

/// Frames whose columns are kept at a time. Few enough to stay in the cache, and too many to be unrolled, which
/// would spill every address to the stack.
const RUN: usize = 32;

/// Channels share the work of finding the weights.
#[inline(always)]
pub(super) fn convolve<V: Columns, G: Group, const CHANNELS: usize>(
    windows: [&[G::Sample]; CHANNELS],
    path: &Path,
    table: &SincTable<G>,
    out: &mut [Row; CHANNELS],
) {
    let blends = &blends::<G>(path, table.phase_bits);
    // A constant length is unrolled.
    match table.taps / G::TAPS {
        2 => convolve_by::<V, G, CHANNELS>(2, windows, path, blends, table, out),
        3 => convolve_by::<V, G, CHANNELS>(3, windows, path, blends, table, out),
        4 => convolve_by::<V, G, CHANNELS>(4, windows, path, blends, table, out),
        5 => convolve_by::<V, G, CHANNELS>(5, windows, path, blends, table, out),
        6 => convolve_by::<V, G, CHANNELS>(6, windows, path, blends, table, out),
        groups => convolve_by::<V, G, CHANNELS>(groups, windows, path, blends, table, out),
    }
}

#[inline(always)]
fn convolve_by<V: Columns, G: Group, const CHANNELS: usize>(
    groups: usize,
    mut windows: [&[G::Sample]; CHANNELS],
    path: &Path,
    blends: &[u32; CELL],
    table: &SincTable<G>,
    out: &mut [Row; CHANNELS],
) {
    let (taps, mut walk) = (G::TAPS * groups, Walk::new(path, 0, 1));
    // With equal lengths, one check serves every channel.
    let last = path.span() - 1;
    windows.iter_mut().for_each(|window| *window = &window[..last + taps]);
    let (shift, last_phase) = (32 - table.phase_bits, (1 << table.phase_bits) - 1);
    let weights = &table.groups[..(last_phase + 1) * groups];
    let mut columns = [[V::splat(0.0); RUN]; CHANNELS];
    for (run, blends) in blends.as_chunks::<RUN>().0.iter().enumerate() {
        for (place, &blend) in blends.iter().enumerate() {
            let (frame, fraction) = walk.advance();
            let mut near = windows;
            near.iter_mut().for_each(|near| *near = &near[frame..frame + taps]);
            let start = (fraction >> shift) as usize * groups;
            let sums = G::weigh::<V, CHANNELS>(near, &weights[start..start + groups], blend);
            for channel in 0..CHANNELS {
                columns[channel][place] = sums[channel];
            }
        }
        for (columns, row) in columns.iter().zip(&mut *out) {
            let out = row.samples[run * RUN..][..RUN].chunks_exact_mut(8);
            for (columns, out) in columns.as_chunks().0.iter().zip(out) {
                (V::totals(columns) * V::splat(table.unit)).store(out);
            }
        }
    }
}

/// A vector's worth of a table's weights.
pub(super) trait Group: Sized {
    type Sample;
    const TAPS: usize;

    /// A blend in the form that `weigh` takes.
    fn blend(fraction: u32) -> u32;
    fn weigh<V: Columns, const CHANNELS: usize>(
        samples: [&[Self::Sample]; CHANNELS],
        groups: &[Self],
        blend: u32,
    ) -> [V; CHANNELS];
}

impl Group for Eight {
    type Sample = f32;
    const TAPS: usize = 8;

    #[inline(always)]
    fn blend(fraction: u32) -> u32 {
        ((fraction >> 1) as i32 as f32 * (2.0 * FRACTION_UNIT)).to_bits()
    }

    #[inline(always)]
    fn weigh<V: Columns, const CHANNELS: usize>(
        samples: [&[f32]; CHANNELS],
        groups: &[Self],
        blend: u32,
    ) -> [V; CHANNELS] {
        let (blend, mut sums) = (V::splat(f32::from_bits(blend)), [V::splat(0.0); CHANNELS]);
        for (index, group) in groups.iter().enumerate() {
            let weights = V::load(&group.weights) + blend * V::load(&group.rises);
            for (sum, samples) in sums.iter_mut().zip(samples) {
                let term = V::load(&samples[8 * index..]) * weights;
                *sum = if index == 0 { term } else { *sum + term };
            }
        }
        sums
    }
}

impl Group for Sixteen {
    type Sample = i16;
    const TAPS: usize = 16;

    #[inline(always)]
    fn blend(fraction: u32) -> u32 {
        fraction >> 17 | (fraction >> 17) << 16
    }

    #[inline(always)]
    fn weigh<V: Columns, const CHANNELS: usize>(
        samples: [&[i16]; CHANNELS],
        groups: &[Self],
        blend: u32,
    ) -> [V; CHANNELS] {
        let mut near = [&[][..]; CHANNELS];
        for channel in 0..CHANNELS {
            near[channel] = samples[channel].as_chunks().0;
        }
        V::weigh(near, groups, blend)
    }
}
