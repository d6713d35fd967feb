//! The audio thread: its clock, its queues and `render`.
//!
//! Internal to Cuewire, with no stable interface: games depend on the `cuewire` crate.

mod backoff;
mod batches;
pub mod buses;
pub mod guard;
pub mod live;
mod loader;
mod ports;
mod queue;
mod recovery;
mod renderer;
mod rollback;
mod sender;
mod setup;
mod silent;
mod status;
mod tap;
mod thinning;

pub use batches::BatchId;
pub use cuewire_voices::overflow::{Limit, Overflows};
pub use cuewire_voices::player::{GainList, PlayGain};
pub use loader::Loader;
pub use ports::{Ports, build};
pub use queue::Move;
pub use renderer::Renderer;
pub use rollback::{RollbackPort, SavedRollback};
pub use sender::{Full, Sender};
pub use setup::Setup;
pub use silent::SilentRenderer;
pub use status::Status;
pub use tap::{ReplayInput, Source, Tap, TapEvent, TapReader, Underrun};
