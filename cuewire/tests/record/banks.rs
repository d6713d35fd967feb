//! Finding a recording's banks.

use std::fs;
use std::path::Path;

use cuewire::{Bank, Engine, Replay};

use crate::disk::wav;
use crate::game::*;
use crate::support::{Rig, peak};

/// Plays from one bank file, then also from a second, then from the first alone.
fn record_levels(tape: &Tape) -> Vec<f32> {
    let sounds = tape.1.path().join("sounds");
    fs::create_dir(&sounds).unwrap();
    fs::write(sounds.join("a.wav"), wav(3000, 1)).unwrap();
    fs::write(sounds.join("common.toml"), "events.door = { play = 'a.wav' }").unwrap();
    fs::write(sounds.join("cave.toml"), "events.drip = { play = 'a.wav', loop = true, pitch_cents = 500 }")
        .unwrap();
    let mut rig = Rig::new(Engine::builder(Bank::open(sounds.join("common.toml")).unwrap()).record(tape));
    rig.post("door").unwrap();
    let mut heard = rig.render(5000);
    rig.load_bank(sounds.join("cave.toml")).unwrap();
    rig.post("drip").unwrap();
    heard.extend(rig.render(5000));
    rig.unload_bank(sounds.join("cave.toml")).unwrap();
    heard.extend(rig.render(SECOND));
    assert!(peak(&heard[heard.len() - 1000..]) > 0.1);
    heard
}

fn assert_replays(mut replay: Replay, heard: &[f32]) {
    assert_same_bits(&take_all(&mut replay), heard);
    assert_eq!(replay.warnings(), [""; 0]);
}

#[test]
fn banks_are_found_when_the_recording_moves_alone_or_with_them() {
    let (tape, elsewhere) = (Tape::new(), Tape::new());
    let heard = record_levels(&tape);
    fs::copy(&tape, &elsewhere).unwrap();
    assert_replays(Replay::open(&elsewhere).unwrap(), &heard);
    fs::rename(tape.1.path().join("sounds"), elsewhere.1.path().join("sounds")).unwrap();
    assert_replays(Replay::open(&elsewhere).unwrap(), &heard);
    let error = Replay::open(&tape).unwrap_err().to_string();
    assert!(error.contains("game.cwr") && error.contains("common.toml"), "{error}");
}

#[test]
fn a_game_may_give_the_bank_that_it_has_at_any_moment() {
    let tape = Tape::new();
    let heard = record_levels(&tape);
    let common = Bank::open(tape.1.path().join("sounds/common.toml")).unwrap();
    assert_replays(tape.replay(common.with_file(tape.1.path().join("sounds/cave.toml")).unwrap()), &heard);
    assert_replays(tape.replay(common), &heard);
}

#[test]
fn a_changed_sound_or_a_missing_bank_gives_a_warning() {
    type Change = fn(&Path);
    let changes: [(Change, &str); 2] = [
        (|sounds| fs::write(sounds.join("a.wav"), wav(3000, 2)).unwrap(), "the bank differs from"),
        (|sounds| fs::remove_file(sounds.join("cave.toml")).unwrap(), "cave.toml cannot be loaded"),
    ];
    for (change, warning) in changes {
        let tape = Tape::new();
        let heard = record_levels(&tape);
        change(&tape.1.path().join("sounds"));
        let mut replay = Replay::open(&tape).unwrap();
        let replayed = take_all(&mut replay);
        assert!(replayed.len() == heard.len() && replayed != heard);
        assert!(replay.warnings()[0].contains(warning), "{:?}", replay.warnings());
    }
}
