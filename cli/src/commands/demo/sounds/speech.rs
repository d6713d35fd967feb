//! A line in no language: a buzz with the melody of a sentence, shaped by the resonances of vowels.

use std::f32::consts::TAU;

use super::synth::{Filter, Noise, RATE, add, ease, signal};

/// The first three resonances of a mouth, in hertz.
type Formants = [f32; 3];

const AH: Formants = [760.0, 1200.0, 2600.0];
const EH: Formants = [540.0, 1850.0, 2600.0];
const EE: Formants = [310.0, 2250.0, 2950.0];
const OH: Formants = [480.0, 860.0, 2550.0];
const OO: Formants = [340.0, 800.0, 2400.0];
const HUM: Formants = [260.0, 1100.0, 2400.0];
const EL: Formants = [360.0, 1150.0, 2800.0];

/// What the voice moves towards: seconds, mouth, pitch in hertz, loudness.
const SCORE: [(f32, Formants, f32, f32); 21] = [
    (0.06, EH, 165.0, 0.1),
    (0.11, EH, 175.0, 0.9),
    (0.07, EL, 185.0, 0.5),
    (0.17, OH, 225.0, 1.0),
    (0.15, OO, 170.0, 0.7),
    (0.28, OO, 160.0, 0.0),
    (0.07, HUM, 165.0, 0.35),
    (0.14, AH, 195.0, 1.0),
    (0.07, EE, 190.0, 0.7),
    (0.11, EE, 180.0, 0.0),
    (0.13, OH, 185.0, 0.9),
    (0.06, EL, 175.0, 0.5),
    (0.11, EE, 170.0, 0.8),
    (0.07, HUM, 165.0, 0.35),
    (0.13, EH, 205.0, 1.0),
    (0.12, EH, 180.0, 0.0),
    (0.10, OO, 170.0, 0.7),
    (0.07, OO, 165.0, 0.4),
    (0.19, AH, 180.0, 0.9),
    (0.18, EE, 130.0, 0.55),
    (0.20, EE, 120.0, 0.0),
];
/// Unvoiced sounds, in the pauses: when, the centre of their hiss, and its level.
const HISSES: [(f32, f32, f32); 3] = [(0.0, 1700.0, 0.03), (1.12, 5500.0, 0.05), (1.73, 3400.0, 0.05)];

pub fn line() -> Vec<f32> {
    let (mut noise, mut track) = (Noise::new(600), Vec::new());
    let mut mouth: [Filter; 3] = Default::default();
    let (_, mut formants, mut hz, _) = SCORE[0];
    let (mut loudness, mut phase) = (0.0, 0.0_f32);
    let towards =
        |value: &mut f32, target: f32, seconds: f32| *value += (target - *value) / (seconds * RATE as f32);
    for (seconds, next_formants, next_hz, next_loudness) in SCORE {
        track.extend(signal(seconds, |_| {
            towards(&mut hz, next_hz, 0.06);
            towards(&mut loudness, next_loudness, 0.018);
            phase = (phase + hz * (1.0 + 0.1 * noise.sample()) / RATE as f32).fract();
            // The vocal folds open smoothly and shut faster, once a period.
            let opening = phase / 0.6;
            let pulse = if opening < 1.0 {
                (TAU * opening * opening).sin() * ease((1.0 - opening) / 0.08)
            } else {
                0.0
            };
            let source = (pulse + 0.04 * noise.sample()) * loudness;
            let resonances = mouth.iter_mut().enumerate().map(|(index, filter)| {
                towards(&mut formants[index], next_formants[index], 0.025);
                filter.tune(formants[index], [6.0, 12.0, 16.0][index]);
                filter.band(source) * [1.0, -4.0, 6.0][index]
            });
            resonances.sum()
        }));
    }
    for (at, hz, level) in HISSES {
        add(&mut track, at, &noise.burst(hz, 2.0, 0.06, 0.02), level * 3.0);
    }
    track
}
