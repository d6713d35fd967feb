//! Any calls in any order, with zero, negative, huge and non-finite numbers and stale handles. As everywhere, a
//! render that allocates panics. `CUEWIRE_SEEDS=1000` runs more seeds, and `CUEWIRE_SEEDS=17..18` one.

mod bank;
mod game;
mod numbers;

use std::panic::{AssertUnwindSafe, catch_unwind};

use cuewire::{Axes, Capacities, Decibels, Engine, Frame, Layout, Plays, Pose, Status};

use self::bank::{BUSES, bank};
use self::game::{Game, ROOMS};
use crate::random_bank::Random;
use crate::seeds;
use crate::support::{Rig, peak};

/// Runs every seed, names those that fail, and gives the share that says true.
fn for_seeds(usual: u64, run: impl Fn(u64, &[u8]) -> bool) -> f64 {
    let stream = bank::stream();
    let (mut failed, mut count) = (Vec::new(), 0);
    for seed in seeds(usual) {
        match catch_unwind(AssertUnwindSafe(|| run(seed, &stream))) {
            Ok(outcome) => count += u32::from(outcome),
            Err(_) => eprintln!("that was seed {}", failed.push_mut(seed)),
        }
    }
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
    f64::from(count) / seeds(usual).count() as f64
}

/// Small enough that each of them overflows in some seeds.
fn capacities(dice: &mut Random) -> Capacities {
    let mut capacities = Capacities::for_voices(dice.one_of(&[1, 8, 32]));
    let Capacities {
        plays,
        nodes,
        emitters,
        commands,
        scheduled,
        notices,
        values,
        streams,
        live_sources,
        rooms,
        history,
        position_sets,
        ..
    } = &mut capacities;
    *nodes = dice.one_of(&[8, 60, 2000]);
    for capacity in [plays, emitters, commands, scheduled, notices, values, history] {
        *capacity = dice.one_of(&[1, 6, 256, 256, 256]);
    }
    for capacity in [streams, live_sources, rooms, position_sets] {
        *capacity = dice.one_of(&[1, 4]);
    }
    capacities
}

fn playing(status: &Status) -> [u32; 4] {
    [status.plays, status.voices, status.virtual_plays, status.nodes]
}

fn render(rig: &mut Rig, frames: usize) -> f32 {
    let samples = rig.render(frames);
    assert!(samples.iter().all(|sample| sample.is_finite()), "a sample is not finite");
    peak(&samples)
}

/// Puts back all that could silence the event `probe`, and says whether it is heard.
fn probe(rig: &mut Rig) -> cuewire::Result<bool> {
    rig.set_coordinates(Axes::RightHandedYUp, 1.0)?;
    rig.set_listener(Pose::at([0.0; 3]).teleport())?;
    (1..4).try_for_each(|index| rig.remove_listener(index))?;
    rig.set_bus_volume("master", Decibels(0.0), 0.0)?;
    rig.set_player_volume("master", Decibels(0.0))?;
    rig.set_mute("master", false)?;
    rig.resume(Plays::Bus("master"))?;
    // Some of these do not exist.
    BUSES.iter().for_each(|bus| drop(rig.set_solo(bus, false)));
    ROOMS.iter().for_each(|room| drop(rig.remove_room(room)));
    rig.stop(Plays::All)?;
    rig.clear_tails("master")?;
    render(rig, 256);
    rig.event("probe").position([0.0, 0.0, -1.0]).post()?;
    // The clip's peak is 0.1, and the nearest speakers have at least half of that. A fader that was at its top
    // takes seconds to come down.
    let tenth = rig.rate_hz() as usize / 10;
    Ok((0..60).any(|_| (0.04..0.11).contains(&render(rig, tenth))))
}

fn alone(seed: u64, stream: &[u8]) -> bool {
    let dice = &mut Random(seed);
    let rate_hz = dice.one_of(&[8000, 8000, 22_050, 48_000, 96_000]);
    let builder = Engine::builder(bank(seed, stream))
        .seed(seed)
        .rate_hz(rate_hz)
        .layout(Layout::from_channels(dice.one_of(&[1, 2, 2, 4, 6, 8])).unwrap())
        .first_frame(Frame(dice.one_of(&[0, 0, (1 << 32) - 5003, 1 << 62])))
        .capacities(capacities(dice));
    let (rig, tenth) = (&mut Rig::new(builder), rate_hz as usize / 10);
    let mut game = Game::new(rig.engine.clone(), bank(seed + 1, stream), seed);
    let (mut taken, mut loudest) = (0, 0.0_f32);
    for _ in 0..80 {
        taken += (0..dice.one_of(&[1, 2, 5, 5, 30])).filter(|_| game.call().is_ok()).count();
        loudest = loudest.max(render(rig, dice.one_of(&[0, 1, 128, 128, 333, 1000])));
    }

    game.let_go();
    rig.stop(Plays::All).unwrap();
    render(rig, tenth);
    assert_eq!(playing(&rig.status()), [0; 4], "plays, voices, virtual plays and nodes after stop-all");
    // Stop-all leaves the other commands that wait for their moment.
    for _ in 0..if game.looks_far { 2 } else { 100 } {
        if rig.status().scheduled > 0 {
            render(rig, tenth);
        }
    }
    game.emitters.iter().for_each(|&emitter| rig.destroy_emitter(emitter).unwrap());
    rig.clear_tails("master").unwrap();
    render(rig, tenth);
    let status = rig.status();
    assert_eq!((playing(&status), render(rig, 256)), ([0; 4], 0.0), "something started after stop-all");
    if !game.looks_far {
        assert_eq!([status.scheduled, status.emitters], [0; 2], "scheduled commands and emitters");
        assert!(probe(rig).unwrap(), "the probe ends at {}", render(rig, 512));
    }
    taken > 100 && loudest > 0.001
}

#[test]
fn any_calls_leave_the_output_finite_and_stop_all_ends_everything() {
    let lively = for_seeds(30, alone);
    assert!(lively > 0.8, "only {lively} of the seeds made a sound");
}

#[cfg(feature = "net")]
fn together(seed: u64, stream: &[u8]) -> bool {
    const CALLS_END: f64 = 3.0;
    let dice = &mut Random(seed);
    let (culling, link) = (dice.one_of(&[false, true]), dice.one_of(&["lan", "wifi", "wan"]));
    let text = format!(
        "bank = 'bank.toml'\nseconds = 60\nrate = 8000\nvoices = 16\nseed = {seed}\nculling = {culling}
        peers = [{{ name = 'ana', host = {} }}, {{ name = 'bo', link = '{link}', join = 0.5 }}]",
        dice.one_of(&[false, true])
    );
    let scene = cuewire::Scene::from_toml("scene.toml", &text, bank(seed, stream)).unwrap();
    let simulation = cuewire::simulate::Simulation::new(&scene).unwrap();
    let mut simulation = simulation.host_options(|options| options.max_claims_per_peer(2));
    let mut games = [("server", 0), ("ana", 1), ("bo", 2)].map(|(name, place)| {
        Game::new(simulation.engine(name).unwrap(), scene.bank().clone(), 3 * seed + place)
    });
    for step in 0..100 {
        simulation.run_until(CALLS_END * f64::from(step) / 100.0).unwrap();
        (0..dice.one_of(&[1, 5, 20])).for_each(|_| drop(games[dice.below(3) as usize].call()));
    }

    games.iter_mut().for_each(Game::let_go);
    // Posts are still on their way at the first stop.
    for seconds in [4.0, 6.0] {
        games.iter().for_each(|game| game.engine.stop(Plays::All).unwrap());
        // A loop that has passed to an owner outside its audience is the server's to stop.
        let server = &games[0].engine;
        server.session_loops().iter().for_each(|left| server.stop(left.play).unwrap());
        simulation.run_until(CALLS_END + seconds).unwrap();
    }
    for (name, Game { engine, .. }) in ["server", "ana", "bo"].iter().zip(&games) {
        let session = engine.session_status();
        assert_eq!(
            (playing(&engine.status()), session.loops),
            ([0; 4], 0),
            "{name}: {:?}",
            engine.session_loops()
        );
        assert_eq!(session.counts.malformed_messages, 0, "{name} was sent what it could not read");
        assert!(simulation.take_samples(name).unwrap().iter().all(|sample| sample.is_finite()));
    }
    games[0].engine.session_status().counts.posts_relayed > 0
}

#[cfg(feature = "net")]
#[test]
fn the_same_holds_for_every_machine_of_a_session() {
    let lively = for_seeds(8, together);
    assert!(lively > 0.8, "only {lively} of the seeds relayed a post");
}
