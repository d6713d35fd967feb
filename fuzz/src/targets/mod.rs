//! The targets, as plain functions. The workspace's tests include this folder and run each on its seeds.

pub mod bank;
mod game;
pub mod handshake;
pub mod osc;
mod packets;
pub mod recording;
pub mod scene;
pub mod session;
pub mod sound;

/// One parser, with all that lies behind it.
pub struct Target {
    /// Its binary and its corpus folder.
    pub name: &'static str,
    /// Panics on a fault, and says whether the input got past the parser.
    pub run: fn(&[u8]) -> bool,
    /// Inputs to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
}
