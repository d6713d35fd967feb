//! The simulator, and shared time as the simulated peers' recordings show it.

#![cfg(feature = "net")]

mod cues;
mod dial;
mod history;
mod kit;
mod locked;
mod report;
#[path = "../support/mod.rs"]
pub mod support;
mod tempo;
mod world;

use cuewire::simulate::Outcome;
use cuewire::{Bank, Scene};

use crate::dial::Dial;

/// A scene's text, without its `bank` key.
fn scene(bank: Bank, text: &str) -> Scene {
    Scene::from_toml("scene.toml", &format!("bank = 'bank.toml'\n{text}"), bank).unwrap()
}

/// Simulates in mono, over the clips of [`support::bank`].
fn mono(bank_text: &str, text: &str) -> Outcome {
    scene(support::bank(bank_text), &format!("channels = 1\n{text}")).simulate().unwrap()
}

/// A scene over the clips of [`dial`].
fn dial_scene(bank_text: &str, text: &str) -> Scene {
    let bank = dial::clips().text("bank.toml", bank_text).build().unwrap();
    scene(bank, &format!("channels = {}\n{text}", dial::CHANNELS))
}

/// Reads a peer's dial each millisecond.
fn read_dial(outcome: &Outcome, peer: &str, drift_ppm: f64) -> Dial {
    let mut dial = Dial::new(outcome.report().peers[peer].rate_hz, drift_ppm, 1e-3);
    dial.read(outcome.samples(peer).unwrap());
    dial
}

/// When a mono peer with a true device at 48 kHz played each single-sample click.
fn clicks(outcome: &Outcome, peer: &str) -> Vec<f64> {
    support::sounding(outcome.samples(peer).unwrap()).into_iter().map(|frame| frame as f64 / 48e3).collect()
}

#[track_caller]
fn assert_times(actual: &[f64], expected: &[f64], tolerance_ms: f64) {
    let close =
        actual.iter().zip(expected).all(|(actual, expected)| (actual - expected).abs() * 1e3 <= tolerance_ms);
    assert!(close && actual.len() == expected.len(), "heard at {actual:?}, not {expected:?}");
}
