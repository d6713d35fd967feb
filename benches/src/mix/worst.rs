//! The cases that decide whether a callback is ever late.

use std::fmt::Write;

use cuewire::{Bank, Capacities, Decibels, Engine};

use super::engines::Player;
use super::engines::cuewire::{Cuewire, FAR, Settings};
use super::scene::{MOVE_FRAMES, RATE, Scene, Workload};
use super::timing::{Run, Samples, cpu_nanoseconds, interleave};
use super::{Options, VOICES, verdict};
use crate::Result;

const VIRTUAL_PLAYS: usize = 10_000;
const BURST: usize = 512;

pub fn run(options: &Options) -> Result<()> {
    let rounds = options.rounds();
    println!("\n## The worst block\n\n| Case | Cost, as a ratio | Limit |\n|---|---|---|");
    for workload in Workload::ALL {
        let usual = Scene::new(workload, VOICES);
        let (small, large) =
            (Scene { block: 64, ..Scene::new(workload, VOICES) }, Scene::new(workload, 10 * VOICES));
        let mut runs = [start(&usual, None)?, start(&small, None)?, start(&large, None)?];
        compare(&mut runs, rounds)?;
        let name = workload.name();
        report(&format!("{name}: a voice in blocks of 64, to 256"), &runs[1].costs.over(&runs[0].costs), 1.5);
        report(&format!("{name}: a voice among 10,240, to 1,024"), &runs[2].costs.over(&runs[0].costs), 1.5);
    }

    let scene = Scene::new(Workload::Moving, VOICES);
    let mut runs = [
        start(&scene, None)?,
        with_virtual_plays(&scene, 2.0 * FAR)?,
        with_virtual_plays(&scene, FAR * 0.8)?,
    ];
    compare(&mut runs, rounds)?;
    report("moving: with 10,000 virtual plays out of range", &runs[1].costs.over(&runs[0].costs), 1.1);
    report("moving: with 10,000 virtual plays in range, outranked", &runs[2].costs.over(&runs[0].costs), 1.1);

    println!("\nIdle, with 32 buses that each have a reverb: {} ns a block of 256.", idle(rounds)?);
    Ok(())
}

pub fn run_bursts(options: &Options) -> Result<()> {
    let rounds = options.rounds();
    println!("\n## A burst of posts\n\n| Case | Cost, in steady blocks | Limit |\n|---|---|---|");
    for workload in Workload::ALL {
        let cost = burst(&Scene::new(workload, VOICES), rounds)?;
        report(&format!("{}: the worst block after 512 posts at a full pool", workload.name()), &cost, 3.0);
    }
    Ok(())
}

fn report(case: &str, ratio: &Samples, limit: f64) {
    println!("| {case} | {ratio} | {limit}: {} |", verdict(ratio.median() <= limit));
}

fn start(scene: &Scene, capacities: Option<Capacities>) -> Result<Run<'_, Cuewire>> {
    let capacities = capacities.unwrap_or(Capacities::for_voices(scene.voices.len() as u32));
    Ok(Run::new(scene, Box::new(Cuewire::with_capacities(scene, Settings::usual(), capacities)?)))
}

fn compare(runs: &mut [Run<'_, Cuewire>], rounds: usize) -> Result<()> {
    interleave(runs, rounds)?;
    runs.iter().try_for_each(|run| run.checked_level("Cuewire").map(drop))
}

fn expect(what: &str, found: u32, expected: usize) -> Result<()> {
    if found as usize == expected {
        Ok(())
    } else {
        Err(format!("there were {found} {what}, not {expected}").into())
    }
}

fn with_virtual_plays(scene: &Scene, distance: f32) -> Result<Run<'_, Cuewire>> {
    let mut capacities = Capacities::for_voices(4 * VOICES as u32);
    capacities.voices = VOICES as u32;
    let mut run = start(scene, Some(capacities))?;
    for voice in scene.voices.iter().cycle().take(VIRTUAL_PLAYS) {
        let event = format!("loop{}", voice.clip);
        let position = voice.direction().map(|part| part * distance);
        run.player.engine.event(&event).position(position).volume(Decibels(voice.decibels())).post()?;
    }
    run.play(64 * MOVE_FRAMES)?;
    let status = run.player.engine.status();
    expect("audible voices", status.voices, VOICES)?;
    expect("virtual plays", status.virtual_plays, VIRTUAL_PLAYS)?;
    Ok(run)
}

/// Every post takes a voice from a loop. Work may be put off, so the worst of the next nine blocks counts.
fn burst(scene: &Scene, rounds: usize) -> Result<Samples> {
    let mut run = start(scene, None)?;
    let mut ratios = Samples::default();
    for _ in 0..rounds {
        run.play(32 * MOVE_FRAMES)?;
        let steady = block_costs(&mut run, scene)?.median();
        let mut plays = Vec::new();
        for voice in &scene.voices[..BURST] {
            let event = format!("shot{}", voice.clip);
            let post = run.player.engine.event(&event).position(scene.first_position(voice));
            plays.push(post.volume(Decibels(voice.decibels())).post()?);
        }
        ratios.0.push(block_costs(&mut run, scene)?.quantile(1.0) / steady);
        expect("virtual plays", run.player.engine.status().virtual_plays, BURST)?;
        plays.into_iter().try_for_each(|play| run.player.engine.stop(play))?;
    }
    Ok(ratios)
}

/// The audio thread's time for each of nine blocks.
fn block_costs(run: &mut Run<'_, Cuewire>, scene: &Scene) -> Result<Samples> {
    let (mut costs, mut out) = (Samples::default(), vec![0.0; 2 * scene.block]);
    for positions in run.next_positions(3) {
        if scene.is_moving() {
            run.player.place(&positions)?;
        }
        for _ in 0..MOVE_FRAMES / scene.block {
            costs.0.push(cpu_nanoseconds(|| {
                run.player.render(&mut out);
                Ok(())
            })?);
        }
    }
    Ok(costs)
}

/// Each reverb has sounded, and has died away.
fn idle(rounds: usize) -> Result<Samples> {
    const BLOCKS: usize = 2000;
    let mut text = String::new();
    for bus in 0..32 {
        writeln!(text, "buses.room{bus} = {{ effects = [{{ type = 'reverb', decay = 1.0 }}] }}")?;
        writeln!(text, "events.click{bus} = {{ play = 'click', bus = 'room{bus}' }}")?;
    }
    let bank = Bank::builder().text("bank.toml", text).clip("click", RATE, 1, &[0.5; 64]).build()?;
    let (engine, mut renderer) = Engine::builder(bank).rate_hz(RATE).build()?;
    (0..32).try_for_each(|bus| engine.post(&format!("click{bus}")).map(drop))?;
    let mut out = [0.0; 512];
    let mut cost = || {
        cpu_nanoseconds(|| {
            (0..BLOCKS).for_each(|_| renderer.render(&mut out));
            Ok(())
        })
    };
    cost()?;
    Ok(Samples((0..rounds).map(|_| Ok(cost()? / BLOCKS as f64)).collect::<Result<_>>()?))
}
