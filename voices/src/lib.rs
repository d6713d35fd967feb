//! What can be played, and what is playing: the bank, commands, variation, space and voice management.
//!
//! Internal to Cuewire, with no stable interface: games depend on the `cuewire` crate.

pub mod bank;
mod capacities;
pub mod command;
pub mod desk;
mod id;
pub mod net;
pub mod notice;
pub mod published;
pub mod record;
mod serial_map;
pub mod space;
pub mod stage;
mod subject;
pub mod tempo;
pub mod variation;

pub use capacities::Capacities;
pub use id::{EmitterId, Handle, Id, Owner};
pub use serial_map::SerialMap;
pub use subject::Subject;
