//! Rollback, in rendered audio, against runs that knew the truth.

mod cases;
mod consequences;
mod game;
mod long_runs;
mod notices;
#[path = "../support/mod.rs"]
pub mod support;
mod ticks;
