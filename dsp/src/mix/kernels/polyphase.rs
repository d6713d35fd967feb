//! Convolution with a table of low-pass kernels, for steps that would alias.

use super::lanes::{FRACTION_UNIT, Lanes, Walk};
use super::{Path, Row};
use crate::CELL;
use crate::mix::sinc::{Eight, SincTable};

/// Each output is a blend of the two nearest phases. Taps are summed in eight columns whatever the vector's
/// width, and the columns in one fixed order.
#[inline(always)]
pub(super) fn convolve<V: Lanes>(window: &[f32], path: &Path, table: &SincTable, out: &mut Row) {
    let groups = table.taps() / 8;
    let mut columns = [Eight([0.0; 8]); CELL];
    let mut walk = Walk::new(path, 0, 1);
    for columns in &mut columns {
        let (frame, fraction) = walk.advance();
        let phase = u64::from(fraction) << table.phase_bits;
        let blend = V::splat(phase as u32 as f32 * FRACTION_UNIT);
        let (early, late) = table.weights[(phase >> 32) as usize * groups..][..2 * groups].split_at(groups);
        let samples = window[frame..][..8 * groups].as_chunks::<8>().0;
        for column in (0..8).step_by(V::N) {
            let (mut by_early, mut by_late) = (V::splat(0.0), V::splat(0.0));
            for ((samples, early), late) in samples.iter().zip(early).zip(late) {
                let samples = V::load(&samples[column..]);
                by_early = by_early + samples * V::load(&early.0[column..]);
                by_late = by_late + samples * V::load(&late.0[column..]);
            }
            (by_early + blend * (by_late - by_early)).store(&mut columns.0[column..]);
        }
    }
    for (out, Eight([a, b, c, d, e, f, g, h])) in out.samples.iter_mut().zip(&columns) {
        *out = ((a + b) + (c + d)) + ((e + f) + (g + h));
    }
}
