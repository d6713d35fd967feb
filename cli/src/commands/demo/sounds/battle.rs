//! The rest of the score, in A minor: tension, a fill, combat, a stinger and an ending. Each rings on past its bars.

use std::f32::consts::TAU;

use super::synth::{Noise, add, ease, frames, pitch, signal, strike};

/// Seconds a beat, at 100 and at 150 a minute.
const SLOW: f32 = 0.6;
const FAST: f32 = 0.4;

/// Something like a brass section, brighter while it is loud.
fn brass(notes: &[u8], hold: f32, decay: f32) -> Vec<f32> {
    let hz: Vec<_> = notes.iter().map(|&note| pitch(note)).collect();
    signal(hold + 7.0 * decay, |time| {
        let level = ease(time / 0.015) * (-(time - hold).max(0.0) / decay).exp();
        let tone = |hz: &f32| (TAU * hz * time + 2.2 * level * (TAU * hz * time).sin()).sin();
        level * hz.iter().map(tone).sum::<f32>()
    })
}

fn drum(hz: f32, decay: f32) -> Vec<f32> {
    signal(8.0 * decay, |time| {
        (TAU * hz * (time + 0.02 * (1.0 - (-time / 0.03).exp()))).sin()
            * ease(time / 0.002)
            * (-time / decay).exp()
    })
}

fn lasting(mut track: Vec<f32>, seconds: f32) -> Vec<f32> {
    track.resize(track.len().max(frames(seconds)), 0.0);
    track
}

/// Two slow bars of a low note that rubs against the one above it.
pub fn drone() -> Vec<f32> {
    let length = 8.0 * SLOW + 0.6;
    signal(length, |time| {
        let tone = |note: u8| (TAU * pitch(note) * time).sin();
        let rub = 0.25 * ease(time / 4.0) * (tone(69) + tone(70));
        (tone(45) + 0.5 * tone(52) + 0.3 * tone(57) + rub) * ease(time / 0.6) * ease((length - time) / 0.6)
    })
}

/// A heartbeat for the same two bars.
pub fn pulse() -> Vec<f32> {
    let mut track = Vec::new();
    for beat in (0..8).map(|beat| beat as f32 * SLOW) {
        add(&mut track, beat, &drum(58.0, 0.06), 1.0);
        add(&mut track, beat + SLOW / 4.0, &drum(66.0, 0.04), 0.5);
    }
    lasting(track, 8.0 * SLOW)
}

/// One fast bar of falling drums.
pub fn fill() -> Vec<f32> {
    let mut track = Vec::new();
    for step in (0..12).map(|step| step as f32) {
        add(&mut track, step * FAST / 3.0, &drum(190.0 - 10.0 * step, 0.08), 0.4 + 0.05 * step);
    }
    track
}

/// A beat of pick-up and two fast bars, in one of two turns.
pub fn riff(take: usize) -> Vec<f32> {
    let notes = [[43, 44, 45, 45, 57, 45, 45, 55, 45, 48], [40, 43, 41, 41, 53, 41, 43, 43, 55, 47]][take];
    let mut track = Vec::new();
    for (step, note) in notes[..2].iter().chain(notes[2..].iter().cycle().take(14)).enumerate() {
        add(&mut track, step as f32 * FAST / 2.0, &brass(&[*note, note + 7], 0.06, 0.05), 1.0);
    }
    lasting(track, 9.0 * FAST)
}

/// The drums for either riff.
pub fn kit() -> Vec<f32> {
    let (mut noise, mut track) = (Noise::new(700), Vec::new());
    for eighth in 2..18 {
        let at = eighth as f32 * FAST / 2.0;
        add(&mut track, at, &noise.burst(8000.0, 1.2, 0.001, 0.015), 0.3);
        match eighth % 4 {
            2 => add(&mut track, at, &drum(54.0, 0.08), 1.0),
            0 => add(&mut track, at, &noise.burst(1800.0, 0.6, 0.001, 0.06), 1.1),
            _ => {}
        }
    }
    lasting(track, 9.0 * FAST)
}

/// A chord that is struck and held for this long.
pub fn chord(notes: &[u8], hold: f32) -> Vec<f32> {
    let mut track = brass(notes, hold, 0.1 + hold / 4.0);
    add(&mut track, 0.0, &strike(&[(55.0, 2.0, 0.2)]), 1.0);
    add(&mut track, 0.0, &Noise::new(701).burst(6000.0, 0.5, 0.002, 0.05 + hold / 4.0), 0.8);
    track
}
