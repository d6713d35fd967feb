//! The shell around an engine on a desktop: threads, the system's clock, sound devices, WAV files and sockets.
//!
//! Internal to Cuewire, with no stable interface: games depend on the `cuewire` crate.

mod clock;
pub mod device;
mod pin;
#[cfg(feature = "net")]
pub mod socket;
pub mod thread;
mod wav;

pub use clock::SystemClock;
pub use device::{Output, OutputStatus};
pub use wav::{WavFormat, WavWriter, float_header};
