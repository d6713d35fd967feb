//! Buses, states, ducking and effects, rendered through the public API.

mod cues;
mod curves;
mod custom;
mod ducking;
mod dynamics;
mod effects;
mod faders;
#[cfg(feature = "kira")]
mod kira_game;
mod reloading;
mod rig;
mod spaces;
mod states;
#[path = "../support/mod.rs"]
pub mod support;
mod tails;
