//! From files to a bank: TOML, checking, decoding and streaming.
//!
//! Internal to Cuewire, with no stable interface: games depend on the `cuewire` crate.

pub mod audio;
pub mod bank;
mod document;
mod encoding;
mod find;
#[cfg(feature = "meshes")]
pub mod mesh;
pub mod output;
mod problem;
#[cfg(feature = "sofa")]
pub mod sofa;
pub mod source;
pub mod stream;

pub use document::{Document, Encoding, Place, Schema, composed, mend_pasted_paths, read_text};
pub use find::{find_file, path_beside};
pub use problem::{Printable, Problem, Problems, nearest};
