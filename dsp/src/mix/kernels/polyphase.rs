//! Convolution with a table of low-pass kernels, for steps that would alias.
//!
//! Each output is a blend of the two nearest phases. Taps are summed in eight columns whatever the vector's width.

use super::lanes::{Columns, FRACTION_UNIT, Walk};
use super::{Path, Row};
use crate::CELL;
use crate::mix::sinc::{Eight, SincTable, Sixteen};

#[inline(always)]
pub(super) fn float<V: Columns>(window: &[f32], path: &Path, table: &SincTable<Eight>, out: &mut Row) {
    // A constant length is unrolled.
    match table.taps / 8 {
        4 => float_of::<V>(4, window, path, table, out),
        5 => float_of::<V>(5, window, path, table, out),
        6 => float_of::<V>(6, window, path, table, out),
        groups => float_of::<V>(groups, window, path, table, out),
    }
}

#[inline(always)]
fn float_of<V: Columns>(groups: usize, window: &[f32], path: &Path, table: &SincTable<Eight>, out: &mut Row) {
    let mut walk = Walk::new(path, 0, 1);
    let mut columns = [V::splat(0.0); CELL];
    for columns in &mut columns {
        let (frame, fraction) = walk.advance();
        let phase = u64::from(fraction) << table.phase_bits;
        let blend = V::splat(phase as u32 as f32 * FRACTION_UNIT);
        let (early, late) = table.groups[(phase >> 32) as usize * groups..][..2 * groups].split_at(groups);
        let samples = &window[frame..frame + 8 * groups];
        let first = V::load(samples);
        let (mut by_early, mut by_late) = (first * V::load(&early[0].0), first * V::load(&late[0].0));
        for group in 1..groups {
            let samples = V::load(&samples[8 * group..]);
            by_early = by_early + samples * V::load(&early[group].0);
            by_late = by_late + samples * V::load(&late[group].0);
        }
        *columns = by_early + blend * (by_late - by_early);
    }
    for (columns, out) in columns.as_chunks().0.iter().zip(out.samples.chunks_exact_mut(8)) {
        (V::totals(columns) * V::splat(table.unit)).store(out);
    }
}

/// Channels share the work of finding the weights.
#[inline(always)]
pub(super) fn whole<V: Columns, const CHANNELS: usize>(
    windows: [&[i16]; CHANNELS],
    path: &Path,
    table: &SincTable<Sixteen>,
    out: &mut [Row; CHANNELS],
) {
    match table.taps / 16 {
        2 => whole_of::<V, CHANNELS>(2, windows, path, table, out),
        3 => whole_of::<V, CHANNELS>(3, windows, path, table, out),
        4 => whole_of::<V, CHANNELS>(4, windows, path, table, out),
        5 => whole_of::<V, CHANNELS>(5, windows, path, table, out),
        groups => whole_of::<V, CHANNELS>(groups, windows, path, table, out),
    }
}

#[inline(always)]
fn whole_of<V: Columns, const CHANNELS: usize>(
    groups: usize,
    windows: [&[i16]; CHANNELS],
    path: &Path,
    table: &SincTable<Sixteen>,
    out: &mut [Row; CHANNELS],
) {
    let mut walk = Walk::new(path, 0, 1);
    for first in (0..CELL).step_by(8) {
        let mut columns = [[V::splat(0.0); 8]; CHANNELS];
        #[allow(clippy::needless_range_loop, reason = "a counted loop unrolls")]
        for place in 0..8 {
            let (frame, fraction) = walk.advance();
            let phase = u64::from(fraction) << table.phase_bits;
            let start = (phase >> 32) as usize * groups;
            let mut near = [&[][..]; CHANNELS];
            for channel in 0..CHANNELS {
                near[channel] = windows[channel][frame..frame + 16 * groups].as_chunks().0;
            }
            let sums = V::weigh(near, &table.groups[start..start + groups], (phase as u32 >> 17) as i16);
            for channel in 0..CHANNELS {
                columns[channel][place] = sums[channel];
            }
        }
        for (columns, row) in columns.iter().zip(&mut *out) {
            (V::totals(columns) * V::splat(table.unit)).store(&mut row.samples[first..]);
        }
    }
}
