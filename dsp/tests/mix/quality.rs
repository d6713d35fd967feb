use std::f64::consts::TAU;
use std::sync::Arc;

use cuewire_dsp::mix::VoiceStart;
use cuewire_dsp::playhead::{ONE, glide_distance, step_of};
use cuewire_dsp::{CELL, Pcm, Quality, Samples};

use crate::rig::{RATE, Rig, assert_follows, endless, level_at, mono, pcm, plain, sine};

const CELLS: usize = 32;

#[test]
fn high_has_80_db_of_sinad_from_44_1_to_48_khz() {
    for kilohertz in [1, 10, 15] {
        let clip = sine(kilohertz * 10, 441);
        let heard = Rig::mono().solo(VoiceStart { step: step_of(44_100.0 / RATE), ..endless(&clip) }, 30);
        let ideal = |frame: usize| (TAU * kilohertz as f64 * 1000.0 * frame as f64 / RATE).sin();
        let frames = || heard.iter().enumerate().map(|(frame, &sample)| (f64::from(sample), ideal(frame)));
        let power = heard.len() as f64 / 2.0;
        let gain = frames().map(|(sample, ideal)| sample * ideal).sum::<f64>() / power;
        let noise: f64 = frames().map(|(sample, ideal)| (sample - gain * ideal).powi(2)).sum();
        let sinad = 10.0 * (power / noise).log10();
        assert!(sinad >= 80.0, "{sinad:.1} dB at {kilohertz} kHz");
    }
}

#[test]
fn high_is_flat_to_15_khz_and_keeps_aliases_and_images_70_db_down() {
    sweep(sine);
}

/// At full scale, where the filter's sums are at their largest.
#[test]
fn so_it_is_with_16_bit_clips() {
    sweep(|cycles, frames| {
        let sample =
            |frame| (32_767.0 * (TAU * (cycles * frame) as f64 / frames as f64).sin()).round() as i16;
        pcm(1, frames, Samples::I16((0..frames).map(sample).collect()))
    });
}

fn sweep(sine: impl Fn(usize, usize) -> Arc<Pcm>) {
    let mut rig = Rig::mono();
    let fold = |frequency: f64| (frequency - frequency.round()).abs();
    let apart = 6.0 / (CELLS * CELL) as f64;
    // Sixteen steps an octave, from an 11,025 Hz clip at pitch 0.25, and both edges of each table's band.
    let even = (-67..=32).map(|sixteenths| (f64::from(sixteenths) / 16.0).exp2());
    let edges = (4..8)
        .map(|band| 1.25 * (f64::from(band) / 4.0).exp2())
        .chain([1.25, 1.54, 1.83, 2.02])
        .flat_map(|edge| [edge * 0.9999, edge * 1.0001]);
    for speed in even.chain(edges) {
        let pass_and_stop_edges = [312.5 / speed, 625.9 / speed].map(|cycles| cycles as usize);
        for cycles in
            (23..340).step_by(21).chain([340]).chain(pass_and_stop_edges).filter(|&cycles| cycles <= 340)
        {
            let clip = sine(cycles, 1000);
            let heard = rig.solo(VoiceStart { step: step_of(speed), ..endless(&clip) }, CELLS);
            let tone = cycles as f64 / 1000.0;
            let wanted = tone * speed;
            if (apart..=15_000.0 / RATE).contains(&wanted) {
                let level = level_at(&heard, wanted);
                assert!(level.abs() <= 0.1, "{level:.2} dB for a tone of {tone} at speed {speed}");
            }
            for image in (-4..=4).map(|order| (tone + f64::from(order)).abs() * speed) {
                let is_wanted = wanted < 0.5 && (fold(image) - wanted).abs() < apart;
                if !is_wanted && fold(image) <= 18_000.0 / RATE {
                    let level = level_at(&heard, fold(image));
                    assert!(
                        level <= -70.0,
                        "{level:.1} dB from {image} for a tone of {tone} at speed {speed}"
                    );
                }
            }
        }
    }
}

#[test]
fn high_removes_aliases_up_to_the_fastest_step() {
    let clip = sine(30, 100);
    for speed in [5.7, 9.1, 15.9] {
        let heard = Rig::mono().solo(VoiceStart { step: step_of(speed), ..endless(&clip) }, 4);
        assert_follows(&heard, 3e-4, |_| 0.0);
    }
}

#[test]
fn fast_is_catmull_rom() {
    let clip = mono(&[0.0, 0.0, 1.0]);
    let heard = Rig::mono().solo(VoiceStart { step: ONE / 2, quality: Quality::Fast, ..plain(&clip) }, 1);
    assert_eq!(heard[..9], [0.0, -0.0625, 0.0, 0.5625, 1.0, 0.5625, 0.0, -0.0625, 0.0]);
}

#[test]
fn a_glide_follows_the_playhead_through_every_method() {
    let clip = sine(1, 400);
    for quality in [Quality::Fast, Quality::High] {
        let mut rig = Rig::mono();
        let slot = rig.start(VoiceStart { quality, ..endless(&clip) });
        let (mut positions, mut position, mut from) = (Vec::new(), 0, ONE);
        for speed in [1.0, 1.0001, 1.04, 1.24, 1.26, 2.0, 2.05, 2.3, 0.01, 16.0, 3.0, 1.0, 1.0] {
            let to = step_of(speed);
            rig.mixer.set_step(slot, to);
            rig.run(1);
            positions.extend((0..CELL).map(|frame| position + glide_distance(from, to, frame)));
            (position, from) = (position + glide_distance(from, to, CELL), to);
        }
        assert_follows(rig.run(0), 3e-4, |frame| (TAU * positions[frame] as f64 / ONE as f64 / 400.0).sin());
    }
}
