//! The targets, as plain functions. The workspace's tests include this folder and run each on its seeds.

pub mod bank;
pub mod compiled;
mod game;
pub mod handshake;
#[cfg(feature = "geometry")]
pub mod mesh;
pub mod migration;
pub mod osc;
pub mod pack;
mod packets;
pub mod recording;
pub mod scene;
pub mod session;
#[cfg(feature = "sofa")]
pub mod sofa;
pub mod sound;
pub mod voice;
mod world;

/// One parser, with all that lies behind it.
pub struct Target {
    /// Its binary and its corpus folder.
    pub name: &'static str,
    /// Panics on a fault, and says whether the input got past the parser.
    pub run: fn(&[u8]) -> bool,
    /// Inputs to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
}
