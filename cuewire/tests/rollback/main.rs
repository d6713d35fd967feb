//! Rollback, in rendered audio, against runs that knew the truth.

mod cases;
mod game;
#[path = "../support/mod.rs"]
pub mod support;
