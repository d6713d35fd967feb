//! After a seek the dry output is that of the full render.

use cuewire::{Axes, Engine, Frame, Layout, Portal, Room};

use crate::game::*;
use crate::support::{self, Rig, assert_close, peak};

/// Twenty seconds with checkpoints in them, and a change of bank under running plays.
pub fn busy_game(tape: &Tape) -> Vec<f32> {
    let mut rig = Rig::new(Engine::builder(dry_bank()).record(tape));
    let mut game = Game::start(&rig);
    add_crowd(&rig);
    let mut heard = Vec::new();
    for tick in 0..1200 {
        if tick == 100 {
            rig.set_bank(dry_bank()).unwrap();
        }
        game.tick(&rig);
        heard.extend(rig.render(800));
    }
    heard
}

#[test]
fn a_seek_in_either_direction_matches_the_full_render() {
    let tape = Tape::new();
    let heard = busy_game(&tape);
    assert!(count_checkpoints(&tape, dry_bank()) >= 3);
    let mut replay = tape.replay(dry_bank());
    for frame in (0..24).map(|index| index * 7 % 24 * 38_111) {
        replay.seek(frame as f64 / SECOND as f64).unwrap();
        assert_eq!(replay.frame(), Frame(frame as u64));
        let expected = &heard[2 * frame..][..2 * 30_000];
        assert!(peak(expected) > 0.02);
        assert_close(&take(&mut replay, 30_000), expected, 1e-5);
    }
    replay.seek(20.0).unwrap();
    assert!(take(&mut replay, 10).is_empty());
    assert!(replay.seek(20.1).is_err() && replay.seek(-1.0).is_err() && replay.seek(f64::NAN).is_err());
    assert!(replay.warnings().is_empty());
}

#[test]
fn a_seek_reads_nothing_from_before_its_checkpoint() {
    let tape = Tape::new();
    let heard = busy_game(&tape);
    let mut bytes = std::fs::read(&tape).unwrap();
    bytes[400..900].fill(0);
    std::fs::write(&tape, bytes).unwrap();
    let mut replay = tape.replay(dry_bank());
    replay.seek(19.0).unwrap();
    assert_close(&take(&mut replay, SECOND), &heard[2 * 19 * SECOND..], 1e-5);
}

#[test]
fn with_another_bank_a_seek_does_without_checkpoints() {
    let tape = Tape::new();
    busy_game(&tape);
    let mut replay =
        tape.replay(support::bank(&format!("{DRY}\na_first = {{ play = 'click' }}").replace("-700", "-500")));
    let whole = take_all(&mut replay);
    replay.seek(19.0).unwrap();
    assert_close(&take(&mut replay, SECOND), &whole[2 * 19 * SECOND..], 1e-5);
    assert!(replay.warnings()[0].contains("the bank differs"));
}

const BEACON: &str = "events.beacon = { play = 'half', loop = true, range = [1, 41] }";

#[test]
fn another_listener_hears_what_was_out_of_the_recorded_ones_range() {
    let tape = Tape::new();
    let mut rig = Rig::new(Engine::builder(support::bank(BEACON)).layout(Layout::Mono).record(&tape));
    rig.event("beacon").position([100.0, 0.0, 0.0]).post().unwrap();
    for _ in 0..100 {
        rig.set_listener([-1.0, 0.0, 0.0]).unwrap();
        assert_eq!(peak(&rig.render(960)), 0.0);
    }
    drop(rig);
    let mut replay = tape.replay(support::bank(BEACON));
    replay.set_coordinates(Axes::LeftHandedZUp, 100.0).unwrap();
    replay.set_listener([0.0, 9500.0, 0.0]).unwrap();
    replay.seek(1.0).unwrap();
    assert_close(&take(&mut replay, SECOND), &[0.5 * (1.0 / 5.0) * (36.0 / 40.0); SECOND], 1e-5);
}

#[test]
fn another_listener_gets_its_own_paths_through_portals() {
    let play = |tape: &Tape, listener: [f32; 3]| {
        let mut rig = Rig::new(Engine::builder(support::bank(BEACON)).record(tape));
        rig.set_listener(listener).unwrap();
        for (name, x) in [("west", -10.0), ("middle", 0.0), ("east", 10.0)] {
            rig.set_room(name, Room::cuboid([x, 0.0, 0.0], [10.0; 3])).unwrap();
        }
        rig.set_portal("a", Portal::between("west", "middle", [-5.0, 0.0, 3.0])).unwrap();
        rig.set_portal("b", Portal::between("middle", "east", [5.0, 0.0, -3.0])).unwrap();
        rig.event("beacon").position([-12.0, 0.0, 0.0]).post().unwrap();
        rig.render(2 * SECOND)
    };
    let (tape, east) = (Tape::new(), [11.0, 0.0, 1.0]);
    let expected = play(&Tape::new(), east);
    play(&tape, [-8.0, 0.0, 0.0]);
    let mut replay = tape.replay(support::bank(BEACON));
    replay.set_listener(east).unwrap();
    assert_close(&take_all(&mut replay), &expected, 1e-6);
    replay.seek(1.0).unwrap();
    assert_close(&take(&mut replay, SECOND), &expected[2 * SECOND..], 1e-5);
}

#[test]
fn a_change_of_pitch_where_the_run_up_begins_glides_as_it_did() {
    let (tape, bank) = (Tape::new(), support::bank("events.a = { play = 'sine', loop = true }"));
    let mut rig = Rig::new(Engine::builder(bank.clone()).record(&tape));
    let play = rig.post("a").unwrap();
    let mut heard = rig.render(12_800);
    rig.set_pitch(play, cuewire::Cents(300.0)).unwrap();
    heard.extend(rig.render(24_000));
    drop(rig);
    let mut replay = tape.replay(bank);
    for frame in (12_800 + 9600 - 256..).step_by(128).take(5) {
        replay.seek(frame as f64 / SECOND as f64).unwrap();
        assert_close(&take(&mut replay, 1000), &heard[2 * frame..][..2000], 1e-5);
    }
}
