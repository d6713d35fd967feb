//! From plays to voices: containers, ranking, hearing in space, and the controls of the buses.
//!
//! Internal to Cuewire, with no stable interface: games depend on the `cuewire` crate.

pub mod bus_controls;
pub mod overflow;
mod play;
pub mod player;
pub mod published;
pub mod space;
mod store;
mod time;
mod tree;
