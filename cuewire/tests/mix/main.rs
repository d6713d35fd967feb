//! Buses, states, ducking and effects, rendered through the public API.

mod cues;
mod custom;
mod ducking;
mod effects;
mod faders;
#[cfg(feature = "kira")]
mod kira_game;
mod reloading;
mod rig;
mod states;
#[path = "../support/mod.rs"]
pub mod support;
mod tails;
