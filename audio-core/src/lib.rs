//! The audio thread: its clock, its queues and `render`.
//!
//! Internal to Cuewire, with no stable interface: games depend on the `cuewire` crate.

pub mod buses;
