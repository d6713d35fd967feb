//! Arithmetic on one cell of a bus.

use cuewire_dsp::CELL;
use cuewire_dsp::effects::{along, peak};
use cuewire_voices::bus_controls::CellGain;

pub(super) type Block = [[f32; CELL]];

/// Far above any real signal, and far enough below overflow that no effect's state can reach that.
const LOUDEST: f32 = 1e9;

pub(super) fn scale(block: &mut Block, gain: &CellGain) {
    match gain {
        CellGain::Steady(1.0) => {}
        CellGain::Steady(gain) => block.as_flattened_mut().iter_mut().for_each(|sample| *sample *= gain),
        CellGain::Moving(gains) => {
            for channel in block {
                channel.iter_mut().zip(gains).for_each(|(sample, gain)| *sample *= gain);
            }
        }
    }
}

pub(super) fn add(sum: &mut Block, block: &Block, gain: &CellGain) {
    for (sum, channel) in sum.iter_mut().zip(block) {
        let pairs = sum.iter_mut().zip(channel);
        match gain {
            CellGain::Steady(gain) => pairs.for_each(|(sum, sample)| *sum += sample * gain),
            CellGain::Moving(gains) => {
                pairs.zip(gains).for_each(|((sum, sample), gain)| *sum += sample * gain)
            }
        }
    }
}

/// Puts a share of `other` in place of as much of the block.
pub(super) fn crossfade(block: &mut Block, other: &Block, shares: &[f32; CELL]) {
    for (channel, other) in block.iter_mut().zip(other) {
        for ((sample, other), share) in channel.iter_mut().zip(other).zip(shares) {
            *sample += (other - *sample) * share;
        }
    }
}

/// The block's peak, unless a sample is NaN or absurdly large.
pub(super) fn sane_peak(block: &Block) -> Option<f32> {
    Some(peak(block.as_flattened())).filter(|&peak| peak <= LOUDEST)
}

/// Zeroes the samples that [`sane_peak`] objects to, and gives the peak of the rest.
pub(super) fn mend(block: &mut Block) -> f32 {
    let samples = block.as_flattened_mut();
    samples
        .iter_mut()
        .filter(|sample| sample.is_nan() || sample.abs() > LOUDEST)
        .for_each(|sample| *sample = 0.0);
    peak(samples)
}

/// The mean square of the loudest channel.
pub(super) fn power(block: &Block) -> f32 {
    let of_channel = |channel: &[f32; CELL]| {
        let mut lanes = [0.0; 8];
        for chunk in channel.as_chunks::<8>().0 {
            lanes.iter_mut().zip(chunk).for_each(|(lane, sample)| *lane += sample * sample);
        }
        lanes.iter().sum::<f32>() / CELL as f32
    };
    block.iter().map(of_channel).fold(0.0, f32::max)
}

/// A straight line over a cell that reaches `to` on its last frame.
pub(super) fn line(from: f32, to: f32) -> CellGain {
    if from == to {
        return CellGain::Steady(to);
    }
    CellGain::Moving(std::array::from_fn(|frame| along(from, to, frame)))
}
