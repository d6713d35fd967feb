//! Sample arithmetic: units, clips in memory, resampling, filtering and mixing.
//!
//! Internal to Cuewire, with no stable interface: games depend on the `cuewire` crate.

pub mod binaural;
pub mod cache;
pub mod convert;
pub mod effects;
mod layout;
pub mod mix;
mod pcm;
pub mod playhead;
mod time;
mod units;

pub use layout::{Ambisonics, Layout, MAX_CHANNELS, MAX_CLIP_CHANNELS, Speaker, Speakers};
pub use pcm::{Feed, LoopRegion, Pcm, Quality, Samples};
pub use time::{Beats, CELL, CallbackStamp, Frame, HostTime, SampleRate, SessionTime};
pub use units::{Cents, Decibels};
