//! Format 2 is read for ever. Never write these files again: a new format gets new ones.

use std::path::Path;

use cuewire::{Bank, Engine};

use crate::game::{listing, take_all};
use crate::support::{assert_close, rms};

/// A client at 16 kHz. It hears a voice hum at 0.1 from 1 s, and a loop at 0.5 from 2 s, which is turned down by 20 dB.
#[test]
fn a_recording_still_has_its_voice_chat_and_its_newer_commands() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/record/version_2");
    let (bank, tape) = (Bank::open(folder.join("bank.toml")).unwrap(), folder.join("talk.cwr"));
    let heard = take_all(&mut Engine::builder(bank.clone()).replay(&tape).unwrap());
    assert_close(&[rms(&heard[17_600..22_400])], &[0.1 * std::f32::consts::FRAC_1_SQRT_2], 0.003);
    assert_close(&[heard[35_000], heard[45_000]], &[0.5, 0.05], 1e-4);
    let listed = listing(&tape, bank).concat();
    assert!(listed.contains("speed(bus=master, speed=0.5, fade=0)"), "{listed}");
}
