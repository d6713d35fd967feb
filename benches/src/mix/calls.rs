//! What a post and a move cost the game's thread, beside kira's.

use super::engines::Player;
use super::engines::cuewire::{Cuewire, Settings};
use super::engines::kira::Kira;
use super::scene::{Scene, Workload};
use super::timing::{Samples, cpu_nanoseconds};
use super::{Options, VOICES, verdict};
use crate::Result;

/// Nanoseconds a call.
#[derive(Default)]
struct Cost(Samples);

impl Cost {
    /// Times one call for each voice.
    fn time(&mut self, calls: impl FnOnce() -> Result<()>) -> Result<()> {
        self.0.0.push(cpu_nanoseconds(calls)? / VOICES as f64);
        Ok(())
    }
}

pub fn run(options: &Options) -> Result<()> {
    let scene = Scene::new(Workload::Moving, VOICES);
    let events: Vec<_> = scene.voices.iter().map(|voice| format!("shot{}", voice.clip)).collect();
    let (mut ours, mut kira) = (Cuewire::new(&scene, Settings::usual())?, Kira::new(&scene)?);
    let [mut our_post, mut kira_post, mut our_move, mut our_moves, mut kira_move] =
        std::array::from_fn(|_| Cost::default());
    let (mut plays, mut handles) = (Vec::with_capacity(VOICES), Vec::with_capacity(VOICES));
    let mut out = vec![0.0; 2 * scene.block];
    for round in 0..options.rounds() {
        let positions: Vec<_> =
            scene.voices.iter().map(|voice| voice.position(round as f32 / 60.0)).collect();
        (0..12).for_each(|_| ours.render(&mut out));
        let mut moves = ours.emitters.iter().zip(&positions);
        our_move.time(|| {
            Ok(moves.try_for_each(|(&emitter, &position)| ours.engine.set_emitter(emitter, position))?)
        })?;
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

    println!("\n## The game's thread\n\n| Call | Cuewire (ns) | kira (ns) | No dearer |\n|---|---|---|---|");
    let rows = [
        ("a post", &our_post, &kira_post),
        ("a move", &our_move, &kira_move),
        ("a move among many", &our_moves, &kira_move),
    ];
    for (call, Cost(ours), Cost(theirs)) in rows {
        println!("| {call} | {ours} | {theirs} | {} |", verdict(ours.over(theirs).median() <= 1.0));
    }
    Ok(())
}
