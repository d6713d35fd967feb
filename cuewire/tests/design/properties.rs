//! The invariants, over random banks and commands. A failure names its seed. `CUEWIRE_SEEDS` runs more.

use cuewire::internal::Simd;
use cuewire::{
    Capacities, Cents, Decibels, Engine, EngineBuilder, Frame, Happened, Play, Plays, Quantize, Scope,
};

use crate::random_bank::{EVENTS, Random, random_bank};
use crate::seeds;
use crate::support::{Rig, peak};

#[test]
fn a_play_started_at_an_age_equals_the_tail_of_one_started_at_zero() {
    let mut heard = 0;
    for seed in seeds(60) {
        let (bank, text) = random_bank(seed, false);
        let age = 1 + Random(seed).below(12_000) as usize;
        let [whole, tail] = [0, age].map(|age| {
            let mut rig =
                Rig::new(Engine::builder(bank.clone()).seed(seed).capacities(Capacities::for_voices(512)));
            for event in 0..EVENTS {
                let name = format!("e{event}");
                rig.event(&name)
                    .position([2.0, 0.0, -1.0])
                    .at(Frame(age as u64))
                    .age(age as f64 / 48_000.0)
                    .post()
                    .unwrap();
            }
            rig.render(20_000)
        });
        // After the ramp into mid-clip, and the grid step in which it ends.
        let first = 2 * (age + 480 + 128);
        let error: Vec<_> = whole[first..].iter().zip(&tail[first..]).map(|(a, b)| a - b).collect();
        let worst = error.iter().position(|error| error.abs() > 1e-5).map(|sample| (first + sample) / 2);
        assert_eq!(worst, None, "seed {seed}, age {age}, error {}\n{text}", peak(&error));
        heard += usize::from(peak(&tail) > 0.01);
    }
    assert!(heard > 50);
}

/// Sends one random command for a frame.
fn command(engine: &Engine, dice: &mut Random, plays: &mut Vec<Play>, emitters: &[cuewire::Emitter]) {
    let name = format!("e{}", dice.below(EVENTS));
    let (emitter, value) = (dice.one_of(emitters), dice.below(101) as f32 / 100.0);
    let play = plays.get(plays.len().wrapping_sub(1 + dice.below(6) as usize)).copied();
    let set = dice.one_of(&[
        Plays::Event(&name),
        Plays::Bus("sfx"),
        emitter.into(),
        play.map_or(Plays::All, Plays::One),
    ]);
    let scope = dice.one_of(&[Scope::Global, emitter.into(), play.map_or(Scope::Global, Scope::Play)]);
    let post = engine.event(&name).emitter(emitter);
    match (dice.below(16), play) {
        (0, _) => engine.stop(set),
        (1, _) => engine.fade_out(set, value / 10.0),
        (2, _) => engine.pause(set),
        (3 | 4, _) => engine.resume(set),
        (5, _) => engine.set_parameter(scope, "p", value),
        (6, _) => engine.set_switch(scope, "s", dice.one_of(&["one", "two"])),
        (7, Some(play)) => engine.set_volume(play, Decibels(-120.0 * value), value / 20.0),
        (8, Some(play)) => engine.set_pitch(play, Cents(4800.0 * (value - 0.5))),
        (9, _) => engine.set_emitter(emitter, [40.0 * value, 0.0, -1.0]),
        (10, _) => engine.destroy_emitter(emitter),
        (11, _) => post.quantize(Quantize::Beat).post().map(|play| plays.push(play)),
        (12, _) => post.age(value.into()).post().map(|play| plays.push(play)),
        _ => post.post().map(|play| plays.push(play)),
    }
    .unwrap();
}

/// Plays a seed's commands, each sent at most a block ahead, and then stops everything.
fn perform(seed: u64, builder: EngineBuilder, block: usize) -> Vec<f32> {
    const FRAMES: usize = 16_384;
    let mut capacities = Capacities::for_voices(12);
    (capacities.plays, capacities.nodes) = (16, 160);
    let mut rig = Rig::new(builder.seed(seed).capacities(capacities));
    let (first, dice) = (rig.frame(), &mut Random(seed));
    let (emitters, mut plays, mut samples) = ([(); 3].map(|()| rig.new_emitter()), Vec::new(), Vec::new());
    rig.set_tempo(900.0, 4).unwrap();
    let mut next = 0;
    while samples.len() < 2 * FRAMES {
        let block = block.min(FRAMES - samples.len() / 2);
        while next < FRAMES.min(samples.len() / 2 + block + 128) {
            command(&rig.at(first + next as u64), dice, &mut plays, &emitters);
            next += dice.one_of(&[0, 1, 50, 128, 400]);
        }
        samples.extend(rig.render(block));
    }
    rig.stop(Plays::All).unwrap();
    assert_eq!(peak(&rig.render(4000)[7000..]), 0.0, "seed {seed}");
    let status = rig.status();
    assert_eq!(
        [status.plays, status.voices, status.virtual_plays, status.scheduled, status.nodes],
        [0; 5],
        "seed {seed}"
    );
    let ends = |what: &Happened| matches!(what, Happened::Finished(_) | Happened::Refused(_));
    let mut ended: Vec<_> =
        rig.happenings().into_iter().filter(|entry| ends(&entry.2)).map(|entry| entry.0).collect();
    ended.sort();
    assert_eq!(ended, plays, "seed {seed}: every post ends once");
    samples
}

#[test]
fn the_bytes_do_not_depend_on_the_block_the_simd_path_or_the_clocks_start() {
    let mut heard = 0;
    for seed in seeds(30) {
        let (bank, text) = random_bank(seed, true);
        let builder = || Engine::builder(bank.clone());
        let reference = perform(seed, builder(), 256);
        assert!(reference.iter().all(|sample| sample.is_finite()), "seed {seed}");
        heard += usize::from(peak(&reference) > 0.01);
        let blocks = [1, 37, 4096].map(|block| (format!("block {block}"), builder(), block));
        let paths = Simd::available().map(|simd| (simd.name().to_owned(), builder().simd(simd.name()), 256));
        let late = ("near 2^32".to_owned(), builder().first_frame(Frame((1 << 32) - 5003)), 256);
        for (case, builder, block) in blocks.into_iter().chain(paths).chain([late]) {
            let samples = perform(seed, builder, block);
            let differs = samples.iter().zip(&reference).position(|(a, b)| a.to_bits() != b.to_bits());
            assert_eq!(differs, None, "seed {seed}, {case}\n{text}");
        }
    }
    assert!(heard > 25);
}
