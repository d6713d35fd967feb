//! Birds, a rifle, an explosion, and the response of a hall.

use std::f32::consts::TAU;

use super::synth::{Filter, Noise, add, ease, signal, strike};

/// A few whistled glides.
pub fn bird(take: u64) -> Vec<f32> {
    let (mut noise, mut track) = (Noise::new(800 + take), Vec::new());
    let (hz, sweep, length) =
        (noise.between(2200.0, 4200.0), noise.between(-0.3, 0.4), noise.between(0.05, 0.14));
    for step in (0..2 + take % 4).map(|step| step as f32) {
        let hz = hz * noise.between(0.94, 1.06);
        let chirp = signal(length, |time| {
            (TAU * hz * time * (1.0 + sweep * time / length / 2.0)).sin() * (TAU / 2.0 * time / length).sin()
        });
        add(&mut track, step * length * 1.5, &chirp, 1.0);
    }
    track
}

/// A crack over a thump that dies away with this time constant.
pub fn blast(decay: f32) -> Vec<f32> {
    let (mut noise, mut track) = (Noise::new(810), Vec::new());
    add(&mut track, 0.0, &noise.burst(2500.0, 0.4, 0.0005, decay / 4.0), 1.0);
    add(&mut track, 0.0, &noise.burst(7.0 / decay + 50.0, 0.6, 0.002, decay), 9.0);
    track
}

/// Brass on stone, bouncing.
pub fn shell() -> Vec<f32> {
    let (ring, mut track) =
        (strike(&[(4100.0, 1.0, 0.04), (6350.0, 0.7, 0.03), (9200.0, 0.4, 0.02)]), Vec::new());
    for (at, force) in [(0.0, 1.0), (0.13, 0.6), (0.21, 0.35), (0.26, 0.2)] {
        add(&mut track, at, &ring, force);
    }
    track
}

/// One channel: noise that falls by 60 dB in 1.6 s, and grows duller.
pub fn hall(channel: u64) -> Vec<f32> {
    let (mut noise, mut filter) = (Noise::new(820 + channel), Filter::default());
    signal(1.6, |time| {
        filter.tune(800.0 + 6000.0 * (-time / 0.4).exp(), 0.7);
        filter.low(noise.sample()) * ease(time / 0.02) * 0.001_f32.powf(time / 1.6)
    })
}
