//! The engine as a game uses it: commands, errors, notices, banks, scenes and WAV files.

#[path = "../support/mod.rs"]
pub mod support;

mod banks;
mod commands;
mod errors;
mod notices;
mod scenes;
mod threads;
mod version_1;
mod wav;
