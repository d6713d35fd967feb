//! From files to a bank: TOML, checking, decoding and streaming.
//!
//! Internal to Cuewire, with no stable interface: games depend on the `cuewire` crate.

pub mod audio;
pub mod source;
pub mod stream;
