//! Four bars in three layers of equal length, and a chime in the same key.

use std::f32::consts::TAU;

use super::synth::{Noise, add, ease, pitch, signal, strike, wrapped};

/// Beats a minute, four to the bar.
const BPM: f32 = 120.0;
const BEAT: f32 = 60.0 / BPM;
const BAR: f32 = 4.0 * BEAT;
const LOOP: f32 = 4.0 * BAR;

/// A bass note and a chord for each bar: A minor 7, F major 7, C add 9, G 6.
const CHORDS: [(u8, [u8; 4]); 4] =
    [(45, [57, 60, 64, 67]), (41, [57, 60, 64, 65]), (48, [55, 60, 62, 64]), (43, [55, 59, 62, 64])];
/// Each note's place in eighths, and its pitch.
const TUNE: [&[(u8, u8)]; 4] = [
    &[(0, 76), (2, 72), (3, 69), (5, 72), (6, 76), (7, 79)],
    &[(0, 77), (2, 76), (3, 72), (5, 69), (6, 72)],
    &[(0, 76), (2, 74), (3, 72), (5, 67), (6, 72), (7, 76)],
    &[(0, 74), (3, 71), (5, 67), (6, 71)],
];

/// Soft chords over a bass. The two channels are tuned a little apart, which makes them wide.
pub fn pad(detune: f32) -> Vec<f32> {
    let mut track = Vec::new();
    for (bar, (bass, chord)) in CHORDS.into_iter().enumerate() {
        let start = bar as f32 * BAR;
        for (voice, note) in chord.into_iter().enumerate() {
            let hz = pitch(note) * (1.0 + if voice % 2 == 0 { detune } else { -detune });
            let tone = signal(BAR + 0.5, |time| {
                let (sine, cosine) = (TAU * hz * time).sin_cos();
                // The products add the second and third harmonics.
                sine * (1.0 + 0.5 * cosine + 0.3 * cosine * cosine)
                    * ease(time / 0.35)
                    * ease((BAR + 0.5 - time) / 0.7)
            });
            add(&mut track, start, &tone, 0.2);
        }
        let hz = pitch(bass);
        let pluck = strike(&[(hz, 1.0, 0.3), (2.0 * hz, 0.45, 0.2), (3.0 * hz, 0.15, 0.1)]);
        add(&mut track, start, &pluck, 0.6);
        add(&mut track, start + 2.5 * BEAT, &pluck, 0.35);
    }
    wrapped(&track, LOOP)
}

/// The tune, on something like a marimba.
pub fn tune() -> Vec<f32> {
    let mut track = Vec::new();
    for (bar, notes) in TUNE.into_iter().enumerate() {
        for &(eighth, note) in notes {
            let hz = pitch(note);
            let bar_struck = strike(&[
                (hz, 1.0, 0.22),
                (2.0 * hz, 0.12, 0.12),
                (4.0 * hz, 0.22, 0.05),
                (9.2 * hz, 0.05, 0.015),
            ]);
            let accent = if eighth == 0 { 1.0 } else { 0.7 };
            add(&mut track, bar as f32 * BAR + f32::from(eighth) * BEAT / 2.0, &bar_struck, accent);
        }
    }
    wrapped(&track, LOOP)
}

/// A soft kick, a rim and a shaker.
pub fn drums() -> Vec<f32> {
    let (mut noise, mut track) = (Noise::new(500), Vec::new());
    let kick = signal(0.6, |time| {
        let turns = 52.0 * time + 2.2 * (1.0 - (-time / 0.025).exp());
        (TAU * turns).sin() * ease(time / 0.002) * (-time / 0.075).exp()
    });
    let rim = strike(&[(330.0, 1.0, 0.02), (880.0, 0.6, 0.012), (1720.0, 0.4, 0.008)]);
    for eighth in 0..32 {
        let at = eighth as f32 * BEAT / 2.0;
        add(
            &mut track,
            at,
            &noise.burst(7000.0, 1.5, 0.008, 0.02),
            if eighth % 2 == 0 { 0.12 } else { 0.22 },
        );
        match eighth % 8 {
            0 | 5 => add(&mut track, at, &kick, 1.0),
            2 | 6 => {
                add(&mut track, at, &rim, 0.3);
                add(&mut track, at, &noise.burst(2400.0, 0.8, 0.001, 0.035), 0.5);
            }
            _ => {}
        }
    }
    wrapped(&track, LOOP)
}

/// Three rising bells.
pub fn chime() -> Vec<f32> {
    let mut track = Vec::new();
    for (step, note) in [81, 84, 88].into_iter().enumerate() {
        let hz = pitch(note);
        let bell =
            strike(&[(hz, 1.0, 0.3), (2.0 * hz, 0.3, 0.18), (2.76 * hz, 0.15, 0.1), (5.4 * hz, 0.05, 0.04)]);
        add(&mut track, step as f32 * BEAT / 4.0, &bell, 1.0);
    }
    track
}
