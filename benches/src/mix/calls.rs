//! What a post and a move cost the game's thread, beside kira's.

use assert_no_alloc::{AllocDisabler, assert_no_alloc, violation_count};

use super::engines::Player;
use super::engines::cuewire::{Cuewire, Settings};
use super::engines::kira::Kira;
use super::scene::{Scene, Workload};
use super::timing::{Samples, cpu_nanoseconds};
use super::{Options, VOICES, verdict};
use crate::Result;

/// Counts allocations inside [`assert_no_alloc`], and lets them through.
#[global_allocator]
static ALLOCATOR: AllocDisabler = AllocDisabler;

#[derive(Default)]
struct Cost {
    nanoseconds: Samples,
    allocations: usize,
}

impl Cost {
    /// Times one call for each voice.
    fn time(&mut self, calls: impl FnOnce() -> Result<()>) -> Result<()> {
        let before = violation_count();
        self.nanoseconds.0.push(cpu_nanoseconds(|| assert_no_alloc(calls))? / VOICES as f64);
        self.allocations += (violation_count() - before) as usize;
        Ok(())
    }

    fn describe(&self) -> String {
        format!("{} | {:.1}", self.nanoseconds, self.allocations as f64 / (self.nanoseconds.0.len() * VOICES) as f64)
    }
}

pub fn run(options: &Options) -> Result<()> {
    let scene = Scene::new(Workload::Moving, VOICES);
    let events: Vec<_> = scene.voices.iter().map(|voice| format!("shot{}", voice.clip)).collect();
    let (mut ours, mut kira) = (Cuewire::new(&scene, Settings::usual())?, Kira::new(&scene)?);
    let [mut our_post, mut kira_post, mut our_move, mut our_moves, mut kira_move] = std::array::from_fn(|_| Cost::default());
    let (mut plays, mut handles) = (Vec::with_capacity(VOICES), Vec::with_capacity(VOICES));
    let mut out = vec![0.0; 2 * scene.block];
    for round in 0..options.rounds() {
        let positions: Vec<_> = scene.voices.iter().map(|voice| voice.position(round as f32 / 60.0)).collect();
        (0..12).for_each(|_| ours.render(&mut out));
        let mut moves = ours.emitters.iter().zip(&positions);
        our_move.time(|| Ok(moves.try_for_each(|(&emitter, &position)| ours.engine.set_emitter(emitter, position))?))?;
        ours.render(&mut out);
        our_moves.time(|| ours.place(&positions))?;
        ours.render(&mut out);
        our_post.time(|| {
            for (event, &emitter) in events.iter().zip(&ours.emitters) {
                plays.push(ours.engine.event(event).emitter(emitter).post()?);
            }
            Ok(())
        })?;
        plays.drain(..).try_for_each(|play| ours.engine.stop(play))?;

        (0..4).for_each(|_| kira.render(&mut out));
        kira_move.time(|| kira.place(&positions))?;
        kira.render(&mut out);
        kira_post.time(|| {
            for (track, voice) in kira.tracks.iter_mut().zip(&scene.voices) {
                handles.push(track.play(kira.sounds[voice.clip].clone())?);
            }
            Ok(())
        })?;
        handles.drain(..).for_each(|mut handle| handle.stop(kira::Tween::default()));
    }

    println!("\n## The game's thread\n");
    println!("| Call | Cuewire (ns) | Allocations and frees | kira (ns) | Allocations and frees | No dearer, no allocation |");
    println!("|---|---|---|---|---|---|");
    let rows = [("a post", &our_post, &kira_post), ("a move", &our_move, &kira_move), ("a move among many", &our_moves, &kira_move)];
    for (call, ours, theirs) in rows {
        let met = ours.allocations == 0 && ours.nanoseconds.over(&theirs.nanoseconds).median() <= 1.0;
        println!("| {call} | {} | {} | {} |", ours.describe(), theirs.describe(), verdict(met));
    }
    Ok(())
}
