//! Many threads, and no allocation.

use std::time::{Duration, Instant};

use assert_no_alloc::{assert_no_alloc, violation_count};
use cuewire::{Capacities, Cents, Decibels, Engine, Frame, Layout, Play, Scope};

use crate::commands::BANK;
use crate::support::{Rig, bank};

/// Asks until `is_done`, for long enough on a busy machine.
#[track_caller]
pub fn wait_until(mut is_done: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !is_done() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(2));
    }
}

fn allocations_in(work: impl FnOnce()) -> u32 {
    let before = violation_count();
    assert_no_alloc(work);
    violation_count() - before
}

#[test]
fn commands_and_notices_allocate_nothing() {
    assert!(allocations_in(|| drop(std::hint::black_box(Box::new(1)))) > 0, "the guard is off");
    let text = format!("{BANK}\nsounds.any.shuffle = ['click', 'half']\nevents.\"caf\u{e9}\".play = 'any'");
    let (offline, mut renderer) = Engine::builder(bank(&text)).offline().unwrap();
    for engine in [offline, Engine::builder(bank(&text)).inert().unwrap()] {
        let frame = || {
            let _batch = engine.batch();
            let emitter = engine.new_emitter();
            let post = engine.event("step").emitter(emitter).position([1.0, 2.0, 3.0]);
            let step = post.switch("surface", "gravel").parameter("level", 0.5).post().unwrap();
            engine.event("cafe\u{301}").emitter(emitter).post().unwrap();
            engine.set_switch(emitter, "surface", "stone").unwrap();
            engine.set_parameter(Scope::Global, "level", 1.0).unwrap();
            engine.set_volume(step, Decibels(-3.0), 0.1).unwrap();
            engine.set_pitch(step, Cents(10.0)).unwrap();
            engine.playhead(step);
            engine.at(Frame(500)).stop(step).unwrap();
            while engine.next_notice().is_some() {}
        };
        for _ in 0..200 {
            assert_eq!(allocations_in(frame), 0);
            renderer.render(&mut [0.0; 256]);
        }
    }
}

#[test]
fn posts_from_many_threads_each_play_once() {
    let mut rig = Rig::mono(BANK);
    std::thread::scope(|threads| {
        for thread in 0..4 {
            let engine = rig.engine.clone();
            threads.spawn(move || {
                (0..50).for_each(|post| _ = engine.at(Frame(post * 4 + thread)).post("click").unwrap())
            });
        }
    });
    assert_eq!(rig.render(200), [1.0; 200]);
}

#[test]
fn batches_that_always_overlap_on_two_threads_each_arrive_when_they_end() {
    let mut rig = Rig::mono(BANK);
    let engine = rig.engine.clone();
    let ((ask, asked), (answer, answered)) = (std::sync::mpsc::channel(), std::sync::mpsc::channel());
    std::thread::scope(|threads| {
        let other = engine.clone();
        threads.spawn(move || {
            let mut batch = None;
            for () in asked {
                // It ends its batch and begins the next by turns.
                if batch.take().is_none() {
                    batch = Some(other.batch());
                    other.post("click").unwrap();
                }
                answer.send(()).unwrap();
            }
        });
        let turn = move || ask.send(()).ok().and(answered.recv().ok()).unwrap();
        turn();
        for _ in 0..5 {
            let batch = engine.batch();
            (0..2).for_each(|_| _ = engine.post("click").unwrap());
            assert_eq!(rig.render(128)[0], 0.0);
            turn();
            assert_eq!(rig.render(128)[0], 1.0);
            turn();
            drop(batch);
            assert_eq!(rig.render(128)[0], 2.0);
        }
    });
}

#[test]
fn a_level_that_is_set_and_then_faded_from_survives_a_full_queue() {
    let mut capacities = Capacities::default();
    capacities.commands = 8;
    let mut rig = Rig::new(Engine::builder(bank(BANK)).layout(Layout::Mono).capacities(capacities));
    let hum = rig.post("hum").unwrap();
    rig.render(128);
    (1000..1100).for_each(|stale| rig.stop(Play::from_bits(stale)).unwrap());
    rig.set_volume(hum, Decibels(-60.0), 0.0).unwrap();
    rig.set_volume(hum, Decibels(0.0), 100.0).unwrap();
    wait_until(|| rig.render(128)[127] < 0.01);
}

#[test]
fn a_stop_that_found_the_queue_full_arrives_with_no_further_call() {
    let mut capacities = Capacities::default();
    capacities.commands = 8;
    let (engine, mut renderer) =
        Engine::builder(bank(BANK)).layout(Layout::Mono).capacities(capacities).build().unwrap();
    let hum = engine.post("hum").unwrap();
    (1000..2000).for_each(|stale| engine.stop(Play::from_bits(stale)).unwrap());
    engine.stop(hum).unwrap();
    let mut out = [0.0; 128];
    let mut was_heard = false;
    wait_until(|| {
        assert_eq!(allocations_in(|| renderer.render(&mut out)), 0);
        was_heard |= out[0] != 0.0;
        was_heard && out == [0.0; 128]
    });
}

#[test]
fn either_end_may_be_dropped_first() {
    let (engine, mut renderer) = Engine::builder(bank(BANK)).layout(Layout::Mono).build().unwrap();
    engine.post("hum").unwrap();
    drop(engine);
    let mut out = [0.0; 256];
    renderer.render(&mut out);
    assert_eq!(out, [0.5; 256]);

    let (engine, _) = Engine::builder(bank(BANK)).build().unwrap();
    engine.stop(engine.post("hum").unwrap()).unwrap();
}

/// A private field could take either trait away unnoticed, and break a game.
const _: () = {
    use cuewire::*;
    const fn moves<T: Send>() {}
    const fn is_shared<T: Send + Sync>() {}
    is_shared::<(Engine, EngineBuilder, Batch, PostBuilder, Bank, BankBuilder, Scene, OscListener, OscServer)>(
    );
    is_shared::<(Error, BankError, Notice, Status, Output, OutputStatus, MemoryFiles)>();
    moves::<(Renderer, LiveSource, Replay, WavWriter)>();
    #[cfg(feature = "net")]
    {
        is_shared::<(SessionKey, SessionStatus, simulate::Outcome, transport::Waker, transport::MemoryAddress)>(
        );
        moves::<(HostOptions, JoinOptions, simulate::Simulation, transport::MemoryTransport)>();
    }
};
