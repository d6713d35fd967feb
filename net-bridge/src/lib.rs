//! Sessions: the wire format, its rules, clocks and transports.
//!
//! Internal to Cuewire, with no stable interface: games depend on the `cuewire` crate.

pub mod bridge;
mod catalog;
mod client;
pub mod clock;
pub mod exchange;
mod journal;
pub mod limits;
pub mod notice;
pub mod replication;
mod resumable;
pub mod secure;
pub mod server;
mod settings;
pub mod status;
pub mod transport;
mod version;
pub mod voice;
pub mod wire;

pub use bridge::Bridge;
pub use journal::{Skipped, Trace, Withheld};
pub use wire::SoundId;
