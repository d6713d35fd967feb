//! A recording's file: while it grows, after a crash, and when it cannot be written.

use std::fs;

use cuewire::{Engine, Replay};

use crate::game::*;
use crate::support::Rig;

#[test]
fn a_file_that_is_cut_anywhere_replays_up_to_its_last_whole_entry() {
    let (tape, cut) = (Tape::new(), Tape::new());
    let heard = tape.record(Engine::builder(dry_bank()), 12);
    let (bytes, bank) = (fs::read(&tape).unwrap(), dry_bank());
    let mut lengths = Vec::new();
    for len in (0..bytes.len()).step_by(13).chain([bytes.len() - 1]) {
        // A crash can leave zeros where the data had not reached the disk.
        fs::write(&cut, [&bytes[..len], &[0; 9][..len % 2 * 9]].concat()).unwrap();
        match Engine::builder(bank.clone()).replay(&cut) {
            Ok(mut replay) => {
                let replayed = take(&mut replay, heard.len() / 2);
                assert_same_bits(&replayed, &heard[..replayed.len()]);
                assert!(replay.warnings()[0].contains("not closed"));
                lengths.push(replayed.len());
            }
            Err(error) => {
                assert!(lengths.is_empty() && error.to_string().contains("game.cwr"), "{len}: {error}")
            }
        }
    }
    assert!(lengths.is_sorted());
    lengths.dedup();
    assert!(lengths.len() >= 13 && lengths.last() == Some(&heard.len()), "{lengths:?}");
}

#[test]
fn damage_in_the_middle_ends_the_replay_there_with_a_warning() {
    let tape = Tape::new();
    let heard = crate::seek::busy_game(&tape);
    let mut bytes = fs::read(&tape).unwrap();
    bytes[20_000] ^= 1;
    fs::write(&tape, bytes).unwrap();
    let mut replay = tape.replay(dry_bank());
    let replayed = take_all(&mut replay);
    assert!((SECOND..heard.len() / 2).contains(&replayed.len()));
    assert_same_bits(&replayed, &heard[..replayed.len()]);
    assert!(replay.warnings()[0].contains("damaged at"));
}

#[test]
fn a_recording_can_be_replayed_while_it_grows_and_finished_early() {
    let tape = Tape::new();
    let mut rig = Rig::new(Engine::builder(dry_bank()).record(&tape));
    rig.post("theme").unwrap();
    let heard = rig.render(2 * SECOND + 1);
    let so_far = take_all(&mut tape.replay(dry_bank()));
    assert!(so_far.len() > 3 * SECOND);
    assert_same_bits(&so_far, &heard[..so_far.len()]);
    rig.finish_recording().unwrap();
    rig.post("hum").unwrap();
    rig.render(SECOND);
    rig.finish_recording().unwrap();
    drop(rig);
    assert_same_bits(&take_all(&mut tape.replay(dry_bank())), &heard);
}

#[test]
fn an_earlier_file_goes_only_when_the_recording_has_ended_well() {
    let tape = Tape::new();
    let earlier = tape.0.with_added_extension("earlier");
    fs::write(&tape, "precious").unwrap();
    drop(Rig::new(Engine::builder(dry_bank()).record(&tape)));
    assert_eq!(fs::read(&tape).unwrap(), b"precious");

    let mut rig = Rig::new(Engine::builder(dry_bank()).record(&tape));
    rig.render(1000);
    assert_eq!(fs::read(&earlier).unwrap(), b"precious");
    drop(rig);
    assert_eq!((fs::read_dir(tape.1.path()).unwrap().count(), tape.replay(dry_bank()).frames()), (1, 1000));
}

#[test]
fn a_path_that_cannot_be_written_is_an_error_at_once() {
    let error = |path: &str| Engine::builder(dry_bank()).record(path).offline().unwrap_err().to_string();
    assert!(error("no/such/folder/a.cwr").starts_with("cannot write no/such/folder/a.cwr"));
    if cfg!(target_os = "linux") {
        assert!(error("/dev/full").contains("No space left"));
    }
}

#[test]
fn other_files_and_later_formats_are_refused_by_name() {
    let tape = Tape::new();
    let error = |bytes: &[u8]| {
        fs::write(&tape, bytes).unwrap();
        Replay::open(&tape).unwrap_err().to_string()
    };
    assert!(error(b"").ends_with("game.cwr: this is not a Cuewire recording"));
    assert!(error(b"CUEWREC\x1a\x03\0\0\0").contains("format 3"));
    assert!(Replay::open(tape.1.path()).unwrap_err().to_string().contains("not a regular file"));
}

#[test]
fn a_quiet_minute_and_a_moving_emitter_take_little_room() {
    let tape = Tape::new();
    let mut rig = Rig::new(Engine::builder(dry_bank()).record(&tape));
    rig.render(60 * SECOND);
    let quiet = fs::metadata(&tape).unwrap().len();
    let emitter = rig.new_emitter();
    for tick in 0..1000 {
        rig.set_emitter(emitter, [tick as f32, 0.0, 0.0]).unwrap();
        rig.render(800);
    }
    drop(rig);
    assert!(quiet < 3000 && fs::metadata(&tape).unwrap().len() - quiet < 27 * 1000, "{quiet}");
}
