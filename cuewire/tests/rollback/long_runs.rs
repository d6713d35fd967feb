//! Rollbacks across pauses, changes of bank and full logs, and in recordings.

use cuewire::{Capacities, Decibels, Emitter, Engine, Layout, Plays};

use crate::game;
use crate::support::{self, RATE, Rig, assert_close, peak};
use crate::ticks::{TICK, again, nothing, posts, run};

const BANK: &str = "
events.hum = { play = 'ramp', loop = true }
events.drone = { play = 'half', loop = true }";

/// What `hum` gives at an age.
fn hum(age: usize, frames: usize) -> Vec<f32> {
    support::ramp(RATE as usize).into_iter().cycle().skip(age % RATE as usize).take(frames).collect()
}

#[test]
fn a_late_post_keeps_the_pause_that_the_menu_made_meanwhile() {
    let mut rig = Rig::mono(BANK);
    run(&mut rig, 0..4, nothing);
    rig.pause(Plays::All).unwrap();
    rig.render(2 * RATE as usize);
    rig.resume(Plays::All).unwrap();
    run(&mut rig, 4..6, nothing);
    again(&rig, 1..6, posts("hum", 1));

    let mut truth = Rig::mono(BANK);
    run(&mut truth, 0..4, posts("hum", 1));
    truth.pause(Plays::All).unwrap();
    truth.render(2 * RATE as usize);
    truth.resume(Plays::All).unwrap();
    run(&mut truth, 4..6, nothing);
    let truth = truth.render(2000);
    assert!(peak(&truth) < 0.12, "it has run for about 5 ticks");
    assert_eq!(rig.render(2000)[1000..], truth[1000..]);
}

#[test]
fn a_loop_comes_back_on_a_bank_that_has_been_replaced() {
    let mut rig = Rig::mono(BANK);
    let play = rig.post("hum").unwrap();
    run(&mut rig, 0..4, |tick, audio| _ = (tick == 1).then(|| audio.stop(play)));
    rig.set_bank(support::bank("events.hum = { play = 'half', loop = true }")).unwrap();
    run(&mut rig, 4..8, nothing);
    again(&rig, 1..8, posts("hum", 6));
    let both: Vec<_> = hum(8 * TICK, 2000).iter().map(|sample| sample + 0.5).collect();
    assert_close(&rig.render(2000)[1000..], &both[1000..], 1e-6);
}

#[test]
fn a_game_that_never_confirms_is_corrected_at_once_and_can_go_far_back() {
    let mut rig = Rig::mono(BANK);
    run(&mut rig, 0..1000, nothing);
    again(&rig, 995..1000, posts("drone", 996));
    assert_eq!(rig.render(TICK)[480..], [0.5; TICK - 480]);
    again(&rig, 3..1000, posts("hum", 3));
    rig.render(4 * TICK);
    assert_eq!(rig.render(1000), hum(1002 * TICK, 1000));
}

#[test]
fn what_has_left_a_full_log_is_still_cancelled_or_started_and_the_rest_is_counted() {
    let mut capacities = Capacities::default();
    (capacities.history, capacities.commands) = (16, 32);
    let mut rig = Rig::new(Engine::builder(support::bank(BANK)).layout(Layout::Mono).capacities(capacities));
    run(&mut rig, 0..2, |tick, audio| match tick {
        0 => _ = audio.post("drone").unwrap(),
        _ => audio.set_bus_volume("master", Decibels(0.0), 0.0).unwrap(),
    });
    for _ in 0..4 {
        (0..100).for_each(|id| rig.set_emitter(Emitter::entity(id), [0.0; 3]).unwrap());
        rig.render(TICK);
    }
    run(&mut rig, 2..6, nothing);
    again(&rig, 0..6, posts("hum", 1));
    assert_eq!(rig.render(3000)[2000..], hum(9 * TICK + 2000, 1000));
    assert_eq!(rig.status().dropped_values, 1);
}

#[test]
fn a_recording_of_rollbacks_replays_to_the_byte_and_seeks() {
    let folder = tempfile::tempdir().unwrap();
    let (path, bank) = (folder.path().join("fight.cwr"), support::bank(game::BANK));
    let mut rig = Rig::new(Engine::builder(bank.clone()).record(&path));
    // Enough work for checkpoints, which then hold the log.
    for _ in 0..500 {
        rig.event("music").volume(Decibels(-50.0)).post().unwrap();
    }
    let heard = game::play_on(&mut rig, 400, 1, Some(&|tick| game::guess(1, tick)));
    drop(rig);
    let mut checkpoints = 0;
    let mut count = |line: cuewire::internal::ListedEntry| {
        checkpoints += usize::from(line.what == "checkpoint");
        std::ops::ControlFlow::Continue(())
    };
    cuewire::internal::list_recording(&path, Some(bank.clone()), &mut count).unwrap();
    assert!(checkpoints >= 2);

    let mut replay = Engine::builder(bank).replay(&path).unwrap();
    let mut samples = vec![0.0; heard.len()];
    replay.render(&mut samples).unwrap();
    assert!(samples == heard);
    for tick in [390, 30, 200, 290] {
        replay.seek((tick * TICK) as f64 / f64::from(RATE)).unwrap();
        replay.render(&mut samples[..20 * TICK]).unwrap();
        assert_close(&samples[..20 * TICK], &heard[2 * tick * TICK..][..20 * TICK], 1e-4);
    }
}
