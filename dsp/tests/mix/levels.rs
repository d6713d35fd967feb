use std::f64::consts::FRAC_PI_2;

use cuewire_dsp::mix::{Gains, Ramp, Route, Shape, Simd, Tone, VoiceStart};
use cuewire_dsp::{CELL, Samples};

use crate::rig::{Random, Rig, assert_follows, endless, mono, pcm, plain};

fn ramp(from: f32, to: f32, frames: u32, shape: Shape) -> Ramp {
    Ramp { from, to, frames, elapsed: 0, shape }
}

/// How far a ramp that starts at `start` has got.
fn part(frame: usize, start: usize, frames: usize) -> f64 {
    (frame.saturating_sub(start) as f64 / frames as f64).min(1.0)
}

#[test]
fn an_untouched_clip_comes_out_bit_for_bit_from_its_frame() {
    for (simd, channels) in Simd::available().flat_map(|simd| [(simd, 1), (simd, 2), (simd, 8)]) {
        let mut samples = Random(3).noise(channels * 300);
        samples[5] = f32::from_bits(1);
        let clip = pcm(channels, 300, Samples::F32(samples.clone().into()));
        let mut rig = Rig::new(1, channels, simd);
        rig.start(VoiceStart { at: 37, ..plain(&clip) });
        rig.run(4);
        for (heard, samples) in rig.heard.iter().zip(samples.chunks(300)) {
            assert_eq!(*heard, [&[0.0; 37], samples, &[0.0; 4 * CELL - 337]].concat());
        }
    }
}

#[test]
fn every_clip_channel_reaches_every_output_by_its_own_gain() {
    for (inputs, outputs) in (1..=8).flat_map(|inputs| (1..=8).map(move |outputs| (inputs, outputs))) {
        let clip = pcm(inputs, 1, Samples::I16((1..=inputs as i16).map(|channel| channel * 1024).collect()));
        let mut gains = Gains::SILENT;
        (0..64).for_each(|entry| gains.set(entry / 8, entry % 8, entry as f32));
        gains.scale(0.5);
        let mut rig = Rig::new(2, outputs, Simd::best());
        rig.start(VoiceStart { gains: &gains, ..endless(&clip) });
        rig.run(1);
        for output in 0..outputs {
            let sum: usize = (0..inputs).map(|input| (input + 1) * (input * 8 + output)).sum();
            assert_follows(&rig.heard[output], 0.0, |_| sum as f64 / 64.0);
        }
    }
}

#[test]
fn level_fade_and_release_multiply_each_from_its_own_frame() {
    let clip = mono(&[1.0]);
    let mut rig = Rig::mono();
    let slot =
        rig.start(VoiceStart { at: 10, fade: ramp(0.0, 1.0, 200, Shape::EqualPower), ..endless(&clip) });
    rig.mixer.set_level(slot, 20, ramp(1.0, 0.5, 30, Shape::Linear));
    rig.mixer.set_level(slot, 90, ramp(0.5, 2.0, 100, Shape::Linear));
    rig.run(3);
    rig.mixer.set_fade(slot, 0, ramp(1.0, 0.0, 1000, Shape::EqualPower));
    rig.mixer.release(slot, 127, 240);
    assert_follows(rig.run(4), 1e-5, |frame| {
        let level = 1.0 - 0.5 * part(frame, 20, 30) + 1.5 * part(frame, 90, 100);
        let fade = (part(frame, 10, 200) * FRAC_PI_2).sin() * (part(frame, 384, 1000) * FRAC_PI_2).cos();
        level * fade * (1.0 - part(frame, 511, 240))
    });
    assert_follows(&rig.heard[0][751..], 0.0, |_| 0.0);
    assert_eq!(rig.mixer.active(), 0);
}

#[test]
fn a_ramp_can_be_joined_half_way() {
    let (clip, level) = (mono(&[1.0]), ramp(0.0, 1.0, 400, Shape::Linear).after(200));
    let heard = Rig::mono().solo(VoiceStart { level, ..endless(&clip) }, 3);
    assert_follows(&heard, 1e-6, |frame| part(frame + 200, 0, 400));
    assert_follows(&heard, 0.0, |frame| level.value_after(frame as u64).into());
}

#[test]
fn pan_and_sends_start_in_full_and_then_ramp_over_one_cell() {
    let clip = mono(&[0.5]);
    let mut rig = Rig::mono();
    let send = |bus, factor| Route { bus: 0, sends: [(0, 0.0), (bus, factor), (0, 0.0)] };
    let slot = rig.start(VoiceStart { route: send(1, 0.5), ..endless(&clip) });
    rig.run(1);
    rig.mixer.set_route(slot, send(2, 0.25));
    rig.run(2);
    rig.mixer.set_gains(slot, &Gains::SILENT);
    rig.run(2);
    let dry = |frame| 0.5 * (1.0 - part(frame, 3 * CELL, CELL));
    assert_follows(&rig.heard[0], 0.0, dry);
    assert_follows(&rig.heard[1], 0.0, |frame| dry(frame) * 0.5 * (1.0 - part(frame, CELL, CELL)));
    assert_follows(&rig.heard[2], 0.0, |frame| dry(frame) * 0.25 * part(frame, CELL, CELL));
}

#[test]
fn a_faulty_voice_spoils_no_other() {
    let (good, short) = (mono(&[0.25]), pcm(2, 5000, Samples::I16([1; 10].into())));
    let mut gains = Gains::SILENT;
    gains.set(0, 0, f32::NAN);
    let mut rig = Rig::mono();
    let tone = Tone { low_pass_hz: f32::NAN, high_pass_hz: f32::NAN };
    rig.start(VoiceStart { tone, route: Route::to(999), ..endless(&good) });
    rig.start(VoiceStart { gains: &gains, step: u64::MAX, at: 1000, ..endless(&good) });
    rig.start(VoiceStart { level: Ramp::level(f32::NAN), step: 0, ..endless(&good) });
    rig.start(endless(&short));
    assert_follows(rig.run(3), 0.0, |_| 0.25);
}
