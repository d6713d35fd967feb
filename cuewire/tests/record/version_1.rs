//! Format 1 is read for ever. Never write these files again: a new format gets new ones.

use std::path::{Path, PathBuf};

use cuewire::{Bank, Engine};

use crate::game::{listing, take, take_all};
use crate::support::{self, assert_close, sounding};

const BANK: &str = "events.tick = { play = 'click' }\nevents.climb = { play = 'ramp', loop = true }";

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/record/version_1").join(name)
}

/// Mono: `tick` at frames 100 and 1,000, and `climb` from 1 s to the end at 110 s. It has one checkpoint.
#[test]
fn a_recording_still_sounds_as_it_did() {
    let mut replay = Engine::builder(support::bank(BANK)).replay(fixture("ticks.cwr")).unwrap();
    assert_eq!((replay.frames(), sounding(&take(&mut replay, 48_000))), (110 * 48_000, vec![100, 1000]));
    replay.seek(109.0).unwrap();
    assert_close(&take_all(&mut replay), &support::ramp(48_000), 0.0);
}

#[test]
fn every_command_still_means_what_it_did() {
    let expected = std::fs::read_to_string(fixture("commands.txt")).unwrap();
    assert_eq!(listing(fixture("commands.cwr"), Bank::empty())[2..], expected.lines().collect::<Vec<_>>());
}
