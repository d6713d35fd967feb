//! The audio thread: its clock, its queues and `render`.
//!
//! Internal to Cuewire, with no stable interface: games depend on the `cuewire` crate.

pub mod buses;
pub mod guard;
pub mod live;
mod loader;
mod renderer;
mod sender;
mod setup;
mod status;

pub use loader::Loader;
pub use renderer::{Renderer, Stamp};
pub use sender::{Full, Sender};
pub use setup::{Ports, Setup, build};
pub use status::Status;
