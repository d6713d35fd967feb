//! A small deterministic game whose inputs are mispredicted at random.

use cuewire::{Cents, Decibels, Emitter, Engine, Play, Plays, Scope};

use crate::support::{Rig, peak};
use crate::ticks::TICK;

pub const BANK: &str = "
parameters.heat = { range = [0, 9], rise = 0.02 }
switches.ground.values = ['wood', 'mud']
buses.sfx = {}
states.mood = { default = 'calm', values = { calm = {}, tense.buses_db.sfx = -4 } }
sounds.short = { play = 'sine', offset = 0.9, volume_db = -12 }
sounds.long = { play = 'ramp', offset = 0.4 }
events.step = { by = 'ground', switch = { wood = { shuffle = ['short', 'long', 'half'] }, mud = 'long' }, vary_cents = 200 }
events.shot = { sequence = ['long', 'sine'], vary_db = 3, cooldown = 0.06, instances = 2, range = [1, 40] }
events.hum = { play = 'sine', loop = true, vary_cents = 300, bus = 'sfx', range = [1, 40], release = 'short', curves = [{ by = 'heat', volume_db = [[0, 0], [9, -9]] }] }
events.music = { by = 'ground', switch = { wood = 'ramp', mud = 'sine' }, on_change = 'crossfade', fade = 0.01, loop = true }
events.hush.actions = [{ stop = 'hum', scope = 'emitter' }, { set_state = 'mood', value = 'tense' }]";

const DELAY: u64 = 8;

/// What the game saves and restores.
#[derive(Clone, Copy, Default)]
struct State {
    hum: Option<Play>,
}

fn chance(seed: u64, tick: u64) -> u64 {
    (seed * 1000 + tick + 1)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
        .rotate_left(29)
        .wrapping_mul(0xbf58_476d_1ce4_e5b9)
        >> 40
}

fn simulate(engine: &Engine, tick: u64, input: Option<u64>, state: &mut State) {
    let (audio, car) = (engine.tick(tick).unwrap(), Emitter::entity(1));
    if tick == 0 {
        audio.set_emitter(car, [1.0, 0.0, -1.0]).unwrap();
    }
    let Some(input) = input else { return };
    let value = (input / 20 % 10) as f32;
    match (input % 20, state.hum) {
        (0..3, _) => audio.post("step").map(drop),
        (3..6, _) => audio.event("shot").position([value, 0.0, -2.0]).post().map(drop),
        (6 | 7, None) => audio.event("hum").emitter(car).post().map(|hum| state.hum = Some(hum)),
        (7, Some(hum)) => audio.stop(hum).map(|()| state.hum = None),
        (8, _) => audio.set_switch(Scope::Global, "ground", if value < 5.0 { "wood" } else { "mud" }),
        (9, _) => audio.set_parameter(car, "heat", value),
        (10, Some(hum)) => audio.set_volume(hum, Decibels(-value), 0.0),
        (11, Some(hum)) if value < 4.0 => audio.pause(hum),
        (11 | 12, Some(hum)) => audio.resume(hum),
        (13, _) if value < 3.0 => audio.event("hush").emitter(car).post().map(|_| state.hum = None),
        (14, _) if value < 2.0 => audio.stop(Plays::Event("step")),
        (15, _) => audio.set_state("mood", "calm"),
        (16, Some(hum)) => audio.set_parameter(hum, "heat", value),
        (17, Some(hum)) => audio.set_pitch(hum, Cents(50.0 * value)),
        (18, _) => audio.set_emitter(car, [value, 0.0, -1.0]),
        (19, _) if value < 2.0 => audio.destroy_emitter(car).map(|()| state.hum = None),
        _ => Ok(()),
    }
    .unwrap();
}

/// An input that is wrong one time in three.
pub fn guess(seed: u64, tick: u64) -> u64 {
    chance(if chance(seed + 500, tick).is_multiple_of(3) { seed + 900 } else { seed }, tick)
}

fn play(seed: u64, tolerance: u32, guess: Option<&dyn Fn(u64) -> u64>) -> Vec<f32> {
    let mut rig = Rig::stereo(BANK);
    rig.set_rollback_tolerance(tolerance).unwrap();
    play_on(&mut rig, 100, seed, guess)
}

/// Plays some ticks of input and 24 without. A tick's true input is known `DELAY` ticks later, and until then the
/// game uses `guess`. With no guess it never rolls back.
pub fn play_on(rig: &mut Rig, ticks: u64, seed: u64, guess: Option<&dyn Fn(u64) -> u64>) -> Vec<f32> {
    rig.post("music").unwrap();
    let (mut saved, mut samples) = (vec![State::default()], Vec::new());
    for now in 0..ticks + 24 {
        let from = if guess.is_some() { now.saturating_sub(DELAY) } else { now };
        if guess.is_some() {
            rig.roll_back(from).unwrap();
        }
        saved.truncate(from as usize + 1);
        for tick in from..=now {
            let input = guess.filter(|_| tick + DELAY > now).map_or(chance(seed, tick), |guess| guess(tick));
            let mut state = saved[tick as usize];
            simulate(rig, tick, (tick < ticks).then_some(input), &mut state);
            saved.push(state);
        }
        if guess.is_some() {
            rig.end_rollback().unwrap();
        }
        if now >= DELAY {
            rig.confirm_tick(now - DELAY).unwrap();
        }
        samples.extend(rig.render(TICK));
    }
    samples
}

#[test]
fn rolling_back_eight_ticks_on_every_frame_changes_no_byte() {
    for seed in 0..6 {
        let steady = play(seed, 2, None);
        assert!(peak(&steady) > 0.1);
        assert!(play(seed, 2, Some(&|tick| chance(seed, tick))) == steady, "seed {seed}");
    }
}

#[test]
fn after_random_mispredictions_the_output_settles_to_the_truth() {
    let seeds = std::env::var("CUEWIRE_SEEDS").map_or(40, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let (truth, corrected) = (play(seed, 0, None), play(seed, 0, Some(&|tick| guess(seed, tick))));
        let error: Vec<_> = truth.iter().zip(&corrected).map(|(a, b)| a - b).collect();
        // The last correction is at tick 107, and its fades last two more.
        let (during, settled) = error.split_at(110 * 2 * TICK);
        assert!(peak(during) > 0.01 && peak(settled) < 1e-5, "seed {seed}: {}", peak(settled));
    }
}
