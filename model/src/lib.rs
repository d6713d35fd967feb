//! Plain data and rules: the compiled bank, posts, commands, histories, variation and tempo. No samples, no I/O.
//!
//! Internal to Cuewire, with no stable interface: games depend on the `cuewire` crate.

pub mod bank;
mod capacities;
mod clone_in_place;
pub mod command;
mod encoding;
pub mod history;
mod id;
pub mod mix;
pub mod music;
pub mod notice;
mod post;
pub mod record;
pub mod rollback;
pub mod rules;
mod serial_map;
pub mod session;
pub mod space;
pub mod tempo;
pub mod variation;

pub use capacities::Capacities;
pub use command::Subject;
pub use id::{EmitterId, Handle, Id, Owner};
pub use serial_map::SerialMap;
