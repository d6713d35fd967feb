//! Pack format 1. Never change these types: a later format gets its own.
//!
//! A pack is [`MAGIC`], its version in four bytes, the parts that the index points to, the [`Index`] as postcard,
//! and a tail: the index's offset, length and hash in eight bytes each, and [`MAGIC`] again. Numbers are
//! little-endian, and hashes are XXH3.

use serde::{Deserialize, Serialize};

pub const MAGIC: [u8; 8] = *b"\x89CWPACK\n";
pub const VERSION: u32 = 1;
pub const HEAD_BYTES: u64 = 12;
pub const TAIL_BYTES: u64 = 32;

/// A stretch of the pack.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Span {
    pub offset: u64,
    pub len: u64,
    pub hash: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Index {
    pub texts: Vec<Text>,
    pub languages: Vec<String>,
    /// For each clip, its sound: one for all languages, one for each, or none in a pack without audio.
    pub clips: Vec<Vec<u32>>,
    pub sounds: Vec<Sound>,
    pub has_audio: bool,
    /// The bank as one build of Cuewire compiles it, under that build's layout. Any other build goes by the texts.
    pub compiled: Option<(u64, Span)>,
}

/// The markers of the music in a pack without audio, each with its clip and its seconds. They may follow the
/// [`Index`], within its span.
pub type Markers = Vec<(u32, f64, String)>;

/// A bank file.
#[derive(Serialize, Deserialize)]
pub struct Text {
    /// For messages.
    pub name: String,
    /// Its `quality`, or that of the file that included it.
    pub is_fast: bool,
    pub bytes: Span,
    /// A postcard list of each path that it names, with its clip.
    pub paths: Span,
}

/// What is said here of a sound overrides what its bytes say.
#[derive(Serialize, Deserialize)]
pub struct Sound {
    pub bytes: Span,
    pub form: Form,
    pub rate_hz: u32,
    /// As in a WAV file's mask.
    pub speakers: u32,
    pub frames: u64,
    pub looping: Option<(u64, u64)>,
    pub markers: Vec<(u64, String)>,
    /// Names its content in recordings.
    pub hash: u64,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Form {
    /// A sound file.
    File,
    /// Bare samples, one channel after another.
    Planar16,
    PlanarFloat,
}
