//! The engine as a game uses it: commands, errors, notices, banks, scenes and WAV files.

#[path = "../support/mod.rs"]
pub mod support;

mod banks;
mod commands;
mod errors;
mod imports;
mod languages;
mod notices;
mod scenes;
#[cfg(all(feature = "net", target_os = "linux"))]
mod threadless;
mod threads;
mod version_1;
mod wav;
