//! What drives an engine from outside a game: scenes and their cues, the simulator, OSC and the latency probe.
//!
//! Internal to Cuewire, with no stable interface: games depend on the `cuewire` crate.

// Much of a scene is for the simulator and OSC.
#![cfg_attr(not(feature = "host"), allow(dead_code))]

mod call;
mod capacities;
#[cfg(feature = "device")]
pub mod latency;
#[cfg(feature = "host")]
mod osc;
mod scene;
#[cfg(all(feature = "host", feature = "net"))]
pub mod simulate;

pub use call::space::Emitter as EmitterCue;
pub use call::{Call, Caller, Cue, Verb};
pub use capacities::CapacityChoices;
#[cfg(feature = "host")]
pub use osc::{Answer, OscClient, OscListener, OscServer, default_socket, inspection, osc_usage};
pub use scene::{Playback, Scene, Script, Summary};
