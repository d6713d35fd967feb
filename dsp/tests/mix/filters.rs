use std::f64::consts::PI;

use cuewire_dsp::mix::{Gains, Simd, Tone, VoiceStart};
use cuewire_dsp::{CELL, Samples};

use crate::rig::{
    RATE, Random, Rig, assert_follows, endless, largest_step, level_at, mono, pcm, plain, sine,
};

fn tone(low_pass_hz: f32, high_pass_hz: f32) -> Tone {
    Tone { low_pass_hz, high_pass_hz }
}

#[test]
fn both_filters_are_two_pole_butterworth() {
    let mut rig = Rig::mono();
    let warp = |hz: f64| (PI * hz / RATE).tan();
    for (low, high) in [(300.0, 0.0), (5000.0, 0.0), (22_000.0, 0.0), (f32::INFINITY, 80.0), (8000.0, 2000.0)]
    {
        for hz in [200, 1000, 5000, 20_000] {
            let clip = sine(hz / 100, 480);
            let heard = rig.solo(VoiceStart { tone: tone(low, high), ..endless(&clip) }, 64);
            let over_low = if low.is_finite() { warp(hz as f64) / warp(low.into()) } else { 0.0 };
            let under_high = warp(high.into()) / warp(hz as f64);
            let expected = -10.0 * ((1.0 + over_low.powi(4)) * (1.0 + under_high.powi(4))).log10();
            let level = level_at(&heard[32 * CELL..], hz as f64 / RATE);
            assert!(
                (level - expected).abs() < 0.05,
                "{level} dB, not {expected}, at {hz} Hz with {low} and {high}"
            );
        }
    }
}

#[test]
fn entering_moving_and_leaving_a_filter_does_not_click_and_ends_in_a_bypass() {
    let clip = mono(&[0.5]);
    let mut rig = Rig::mono();
    let slot = rig.start(endless(&clip));
    for tone in [tone(100.0, 0.0), tone(20_000.0, 0.0), tone(1e9, 500.0), tone(900.0, 50.0), Tone::OPEN] {
        rig.run(20);
        rig.mixer.set_tone(slot, tone);
    }
    let heard = rig.run(20);
    assert!(largest_step(heard) <= 0.005);
    assert_follows(&heard[75 * CELL..100 * CELL], 1e-6, |_| 0.0);
    assert_follows(&heard[110 * CELL..], 0.0, |_| 0.5);
}

#[test]
fn a_step_in_a_cutoff_makes_no_click_and_is_over_in_50_ms() {
    let clip = sine(1, 96);
    let low = |hz| tone(hz, 0.0);
    let high = |hz| tone(f32::INFINITY, hz);
    let pairs = [
        (low(20_000.0), low(200.0)),
        (Tone::OPEN, low(200.0)),
        (high(20.0), high(5000.0)),
        (Tone::OPEN, high(3000.0)),
    ];
    for ((from, to), cells) in
        pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).flat_map(|pair| [(pair, 30), (pair, 31)])
    {
        let mut rig = Rig::mono();
        let settled = rig.solo(VoiceStart { tone: to, ..endless(&clip) }, 120);
        let slot = rig.start(VoiceStart { tone: from, ..endless(&clip) });
        rig.run(cells);
        rig.mixer.set_tone(slot, to);
        let heard = rig.run(120 - cells);
        // What is left after a windowed sinc has taken out all below 2 kHz.
        let tap = |offset: f64| {
            let window = 0.42 + 0.5 * (PI * offset / 128.0).cos() + 0.08 * (PI * offset / 64.0).cos();
            if offset == 0.0 { 11.0 / 12.0 } else { -window * (PI * offset / 12.0).sin() / (PI * offset) }
        };
        let taps: Vec<f64> = (-128..=128).map(|offset| tap(offset.into())).collect();
        let treble = heard[20 * CELL..].windows(taps.len()).map(|near| {
            near.iter().zip(&taps).map(|(&sample, tap)| f64::from(sample) * tap).sum::<f64>().abs()
        });
        let click = 20.0 * treble.fold(0.0, f64::max).log10();
        assert!(click < -60.0, "{click} dB from {from:?} to {to:?}");
        let after = (cells + 18) * CELL;
        assert_follows(&heard[after..], 0.05, |frame| settled[after + frame].into());
    }
}

#[test]
fn a_cutoff_that_jumps_about_leaves_the_filter_stable() {
    let mut dice = Random(4);
    let clip = mono(&dice.noise(999));
    let mut rig = Rig::mono();
    let slot = rig.start(endless(&clip));
    let extremes = [-5.0, 1.0, 400.0, 23_400.0, 1e9];
    for _ in 0..500 {
        rig.mixer.set_tone(slot, tone(extremes[dice.below(5)], extremes[dice.below(5)]));
        rig.run(1);
    }
    assert_follows(rig.run(0), 4.0, |_| 0.0);
}

#[test]
fn a_tail_reaches_exact_zero_with_no_denormal_and_then_frees_its_slot() {
    let clip = mono(&[1.0; 50]);
    for tone in [tone(60.0, 0.0), tone(12_000.0, 0.0), tone(23_000.0, 20.0)] {
        let mut rig = Rig::mono();
        let kept = rig.solo(VoiceStart { tone, ..plain(&clip) }, 200);
        assert!(kept[60] != 0.0 && !kept.iter().any(|sample| sample.is_subnormal()));
        assert_follows(&kept[190 * CELL..], 0.0, |_| 0.0);

        let slot = rig.start(VoiceStart { tone, ..plain(&clip) });
        rig.mixer.finish(slot);
        assert!(rig.run(200) == kept);
        assert_eq!(rig.mixer.active(), 0);
    }
}

#[test]
fn a_voice_is_filtered_the_same_among_any_number_of_others() {
    let clip = pcm(3, 700, Samples::F32(Random(5).noise(2100).into()));
    let among = |others: usize| {
        let mut rig = Rig::new(64, 3, Simd::best());
        for other in 0..others {
            let tone = tone(500.0 + other as f32, [0.0, 90.0, 70.0][other % 3]);
            rig.start(VoiceStart { tone, gains: &Gains::SILENT, ..endless(&clip) });
        }
        rig.start(VoiceStart { tone: tone(3000.0, 200.0), ..endless(&clip) });
        rig.run(5);
        rig.heard
    };
    let alone = among(0);
    assert!([1, 14, 15, 16, 63].into_iter().all(|others| among(others) == alone));
}
