//! Side chains, knees, thresholds and the true-peak limiter.

use std::process::Command;

use cuewire::{Engine, Layout, WavFormat, WavWriter};

use crate::rig::{RATE, Rig, assert_near, gain, peak};
use crate::support::{bank_builder, channel, sounding};

#[test]
fn a_side_chain_lowers_one_bus_by_the_level_of_another() {
    let mut rig = Rig::playing(
        "buses.blasts = {}
        buses.music.effects = [{ type = 'compressor', side_chain = 'blasts', threshold_db = -26.0206, release = 0.05 }]
        events.music = { play = 'eighth', loop = true, bus = 'music' }
        events.blast = { play = 'half', bus = 'blasts' }",
        &["music"],
    );
    assert_eq!((rig.settled(), rig.meter("music").unwrap().gain_reduction.0), (0.125, 0.0));
    rig.post("blast").unwrap();
    // 20 dB over, at a ratio of 4.
    assert_near(rig.render(RATE / 2)[RATE / 2 - 1] - 0.5, 0.125 * gain(-15.0), 1e-4);
    assert_near(rig.meter("music").unwrap().gain_reduction.0, 15.0, 0.02);
    assert_near(rig.render(2 * RATE)[2 * RATE - 1], 0.125, 1e-5);
}

#[test]
fn linked_channels_share_a_gain_and_a_knee_rounds_the_corner() {
    let levels = |keys: &str| {
        let text =
            format!("buses.master.effects = [{{ type = 'compressor', {keys} }}]\nevents.e.play = 'wide'");
        let bank = bank_builder(&text).clip("wide", 48_000, 2, &[0.5, 0.01].repeat(RATE)).build().unwrap();
        let samples = Rig::of(Engine::builder(bank), &["e"]).render(RATE / 2);
        [samples[RATE - 2] / 0.5, samples[RATE - 1] / 0.01].map(|gain| 20.0 * gain.log10())
    };
    for (keys, expected) in [
        ("threshold_db = -26.0206", [-15.0, 0.0]),
        ("threshold_db = -26.0206, link = true", [-15.0, -15.0]),
        // At the threshold a knee of width w takes (1 − 1 / ratio) × w / 8.
        ("threshold_db = -6.0206, knee_db = 16", [-1.5, 0.0]),
    ] {
        levels(keys)
            .into_iter()
            .zip(expected)
            .for_each(|(actual, expected)| assert_near(actual, expected, 0.02));
    }
}

#[test]
fn a_tail_under_the_threshold_ducks_nothing() {
    for (threshold, voice_db, music) in
        [("", -84, 0.0125), ("threshold_db = -60", -84, 0.125), ("threshold_db = -60", -44, 0.0125)]
    {
        let text = format!(
            "buses.voice = {{}}
            buses.music.ducked_by = [{{ bus = 'voice', volume_db = -20, {threshold} }}]
            events.music = {{ play = 'eighth', loop = true, bus = 'music' }}
            events.line = {{ play = 'half', volume_db = {voice_db}, bus = 'voice' }}"
        );
        let level = Rig::playing(&text, &["music", "line"]).render(RATE / 2)[RATE / 2 - 1];
        assert_near(level - 0.5 * gain(voice_db as f32), music, 1e-4);
    }
}

/// By ffmpeg, at four times the rate.
fn true_peak_db(samples: &[f32]) -> f32 {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.wav");
    let mut file = WavWriter::create(&path, 48_000, Layout::Mono, WavFormat::Float32).unwrap();
    file.write(samples).unwrap();
    file.finish().unwrap();
    let filter = ["-af", "ebur128=peak=true", "-f", "null", "-"];
    let said =
        String::from_utf8(Command::new("ffmpeg").arg("-i").arg(&path).args(filter).output().unwrap().stderr)
            .unwrap();
    said.rsplit_once("Peak:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
}

#[test]
#[cfg_attr(not(all(target_os = "linux", target_arch = "x86_64")), ignore = "it needs ffmpeg")]
fn the_true_peak_limiter_holds_its_ceiling_between_the_samples() {
    // Bursts of a quarter of the rate, whose samples miss its peaks by 3 dB, of other tones and of noise.
    let tone = |frame: usize| {
        let turns = [0.25, 0.1667, 0.02, 0.37][frame / 9600 % 4] * frame as f64 + 0.125;
        (std::f64::consts::TAU * turns).sin() as f32
    };
    let noise = |frame: usize| ((frame * frame * 7919 + frame) % 1013) as f32 / 506.0 - 1.0;
    let burst = |frame| {
        (if frame < RATE { tone(frame) } else { (noise(frame) + noise(frame + 1)) / 2.0 })
            * (frame / 2400 % 2) as f32
    };
    let [plain, true_peak] = ["", "true_peak = true"].map(|keys| {
        let text = format!("buses.master.effects = [{{ type = 'limiter', {keys} }}]\nevents.e = {{ play = 'loud', volume_db = 9 }}");
        let bank = bank_builder(&text).clip("loud", 48_000, 1, &Vec::from_iter((0..2 * RATE).map(burst)));
        true_peak_db(&Rig::of(Engine::builder(bank.build().unwrap()).layout(Layout::Mono), &["e"]).render(3 * RATE))
    });
    assert!(plain > 0.0 && (-1.3..=-1.0).contains(&true_peak), "{plain} and {true_peak} dBTP");
}

#[test]
fn other_buses_wait_for_a_limiter_that_looks_ahead() {
    let text = "buses.loud.effects = [{ type = 'limiter', ceiling_db = 0, look_ahead = 0.005 }]
        buses.plain.sends_db.hall = 0
        buses.hall = {}
        events.limited = { play = 'click', volume_db = -20, bus = 'loud' }
        events.plain = { play = 'click', volume_db = -20, bus = 'plain' }
        events.direct = { play = 'click', volume_db = -20 }";
    let samples = channel(
        &Rig::of(Engine::builder(crate::rig::bank(text)), &["limited", "plain", "direct"]).render(4800),
        0,
        2,
    );
    assert_eq!(sounding(&samples), [240]);
    assert_near(peak(&samples), 0.4 * std::f32::consts::FRAC_1_SQRT_2, 1e-5);
}

#[test]
fn a_bank_that_changes_the_look_ahead_does_not_click() {
    let bank = |seconds| {
        crate::rig::bank(&format!(
            "buses.other.effects = [{{ type = 'limiter', look_ahead = {seconds} }}]
            events.tone = {{ play = 'tone100', loop = true }}"
        ))
    };
    let mut rig = Rig::of(Engine::builder(bank(0.0)).layout(Layout::Mono), &["tone"]);
    let mut samples = rig.render(4900);
    for seconds in [0.05, 0.01, 0.0] {
        rig.set_bank(bank(seconds)).unwrap();
        samples.extend(rig.render(4900));
    }
    // The tone's own step is 0.0065, and a ramp over a cell adds up to 1 / 128.
    assert!(crate::rig::largest_step(&samples) < 0.015);
}
