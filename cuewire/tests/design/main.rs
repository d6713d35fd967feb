//! What a bank's events sound like, and when, in rendered audio whose right answer is known by arithmetic.

mod actions;
mod ages;
mod any_calls;
mod changes;
mod containers;
mod dialogue;
mod kit;
mod parameters;
mod properties;
mod random_bank;
mod spine;
#[path = "../support/mod.rs"]
pub mod support;
mod voices;

use cuewire::{Capacities, Engine, Happened, Layout, Play};
use support::{RATE, Rig, bank_builder, seeds};

/// The engine's shortest ramp, in frames.
const RAMP: usize = 480;
const SECOND: usize = RATE as usize;

/// A mono rig that also has the clips `a`, `b`, `c` and `d`: 1,000 frames each of 1/16, 2/16, 4/16 and 8/16.
fn rig(bank: &str) -> Rig {
    rig_with(bank, Capacities::default())
}

fn rig_with(bank: &str, capacities: Capacities) -> Rig {
    let levels = [("a", A), ("b", B), ("c", C), ("d", D)];
    let bank = levels
        .iter()
        .fold(bank_builder(bank), |bank, (name, level)| bank.clip(name, RATE, 1, &[*level; 1000]));
    Rig::new(Engine::builder(bank.build().unwrap()).layout(Layout::Mono).capacities(capacities))
}

const A: f32 = 0.0625;
const B: f32 = 0.125;
const C: f32 = 0.25;
const D: f32 = 0.5;

/// Samples as levels and how long each lasts.
fn runs(samples: &[f32]) -> Vec<(f32, usize)> {
    samples.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).collect()
}

/// The frames on which things happened to one play.
fn story(happenings: &[(Play, u64, Happened)], play: Play) -> Vec<(u64, Happened)> {
    happenings.iter().filter(|entry| entry.0 == play).map(|entry| (entry.1, entry.2.clone())).collect()
}

fn gain(decibels: f32) -> f32 {
    10_f32.powf(decibels / 20.0)
}
