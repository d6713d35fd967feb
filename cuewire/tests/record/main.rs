//! Recording, replay and seeking, and the streams whose underruns they must reproduce.

#[path = "../support/mod.rs"]
pub mod support;

mod banks;
mod disk;
mod files;
#[cfg(all(unix, feature = "net"))]
mod fuzzed;
mod game;
mod kill_cam;
mod replay;
mod seek;
mod streams;
mod untrusted;
mod version_1;
mod version_2;
