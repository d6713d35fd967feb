//! A replay has the bytes of the run that was recorded.

use cuewire::{Capacities, Engine, Frame, Layout, Output};

use crate::disk::wait_for;
use crate::game::*;
use crate::support::{Rig, peak};

#[test]
fn an_offline_run_with_effects_is_replayed_to_the_bit_on_any_simd_path() {
    let tape = Tape::new();
    let heard = tape.record(Engine::builder(wet_bank()).seed(9), 250);
    assert!(peak(&heard) > 0.1);
    let mut replay = Engine::builder(wet_bank()).simd("scalar").replay(&tape).unwrap();
    assert_same_bits(&take_all(&mut replay), &heard);
    assert_eq!((replay.frames(), replay.warnings()), (250 * 801, &[][..]));
}

#[test]
fn the_rate_layout_clock_and_capacities_come_from_the_recording() {
    let tape = Tape::new();
    let first = Frame((1 << 32) - 999);
    let builder = Engine::builder(dry_bank()).rate_hz(44_100).layout(Layout::Surround51).first_frame(first);
    let heard = tape.record(builder.capacities(Capacities::for_voices(3)), 120);
    let mut replay = tape.replay(dry_bank());
    assert_eq!((replay.rate_hz(), replay.layout(), replay.frame()), (44_100, Layout::Surround51, first));
    assert_same_bits(&take_all(&mut replay), &heard);
}

#[test]
fn commands_that_overflowed_their_queue_replay_as_they_arrived() {
    let tape = Tape::new();
    let mut capacities = Capacities::default();
    capacities.commands = 16;
    let mut rig = Rig::new(Engine::builder(dry_bank()).capacities(capacities).record(&tape));
    let plays: Vec<_> = (0..100).filter_map(|_| rig.post("theme").ok()).collect();
    assert!(plays.len() < 100);
    plays.into_iter().for_each(|play| rig.fade_out(play, 0.05).unwrap());
    let heard = rig.render(9000);
    drop(rig);
    assert_same_bits(&take_all(&mut tape.replay(dry_bank())), &heard);
}

#[test]
fn a_run_in_real_time_is_replayed_to_the_bytes_of_its_output() {
    let tape = Tape::new();
    let wav = tape.1.path().join("live.wav");
    let engine = Engine::builder(wet_bank()).output(Output::wav(&wav)).record(&tape).start().unwrap();
    let mut game = Game::start(&engine);
    wait_for(|| {
        game.tick(&engine);
        engine.frame() > Frame(SECOND as u64)
    });
    drop(engine);
    // The output's thread may still hold the engine for a moment.
    wait_for(|| tape.replay(wet_bank()).warnings().is_empty());
    let samples = take_all(&mut tape.replay(wet_bank()));
    let bytes: Vec<u8> = samples.iter().flat_map(|sample| sample.to_le_bytes()).collect();
    let live = std::fs::read(wav).unwrap();
    assert!(peak(&samples) > 0.1 && live.len() < bytes.len() + 200 && live.ends_with(&bytes));
}

#[test]
fn the_listing_names_what_was_done_and_when() {
    let tape = Tape::new();
    let mut rig = Rig::new(Engine::builder(dry_bank()).record(&tape));
    rig.render(200);
    let play = rig.event("step").position([1.0, 0.0, -2.5]).switch("surface", "wood").post().unwrap();
    rig.at(Frame(700)).fade_out(play, 0.5).unwrap();
    rig.render(800);
    drop(rig);
    let lines = listing(&tape, dry_bank());
    assert_eq!(lines[1], "0 engine bank(bank.toml)");
    assert!(lines[2].starts_with("256 game post(handle=1, event=step, "), "{}", lines[2]);
    assert!(
        lines[2].contains("position=(1, 0, -2.5)") && lines[2].contains("switches=(surface:wood)"),
        "{}",
        lines[2]
    );
    assert_eq!(lines[3..], ["256 game stop(plays=handle(1), fade=0.5) at frame(700)", "1000 engine end"]);
}

#[test]
fn an_inert_engine_says_that_it_cannot_record() {
    let error = Engine::builder(dry_bank()).record(Tape::new()).inert().unwrap_err();
    assert!(error.to_string().contains("nothing to record"));
}
