//! Where each channel of a 2D clip goes when the output has other speakers.

use std::f32::consts::FRAC_1_SQRT_2 as HALF_POWER;

use cuewire_dsp::{Speaker, Speakers};

/// Calls `add` with each output channel that a clip's channel feeds, and its gain.
///
/// A label that the output has goes straight there. The rest follow the usual broadcast downmix: the centre
/// and the surrounds join the fronts 3 dB down, and the LFE is dropped.
pub(super) fn route(speaker: Speaker, gain: f32, output: Speakers, add: &mut impl FnMut(usize, f32)) {
    use Speaker::*;
    if let Some(channel) = output.channel_of(speaker) {
        return add(channel, gain);
    }
    let (instead, share): (&[Speaker], f32) = match speaker {
        Lfe => (&[], 0.0),
        Left | Right => (&[Centre], HALF_POWER),
        Centre => (&[Left, Right], HALF_POWER),
        SideLeft => (&[BackLeft], 1.0),
        SideRight => (&[BackRight], 1.0),
        BackLeft => (&[Left], HALF_POWER),
        BackRight => (&[Right], HALF_POWER),
        BackCentre if output != Speakers::MONO => (&[BackLeft, BackRight], HALF_POWER),
        BackCentre => (&[Centre], HALF_POWER),
    };
    for &next in instead {
        route(next, gain * share, output, add);
    }
}
