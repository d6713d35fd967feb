//! Why a sound file cannot be used.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use super::limits;
use crate::Printable;

/// A sound file that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{}: {fault}", Printable(&path.to_string_lossy()))]
pub struct AudioError {
    /// The file.
    pub path: PathBuf,
    /// What is wrong with it.
    pub fault: Fault,
}

/// What is wrong with a sound, and the cure where there is one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// It cannot be opened or read.
    #[error("cannot be read: {0}")]
    Io(#[from] io::Error),
    /// The audio was never fetched.
    #[error("this is a Git LFS pointer, not audio; run `git lfs pull` to fetch the real file")]
    LfsPointer,
    /// Its content is no known format.
    #[error("this is not a WAV, AIFF, FLAC, Ogg Vorbis, Opus, MP3 or AAC file")]
    NotAudio,
    /// A known format with an unknown coding.
    #[error("{0} is not supported; save it as WAV, FLAC or Ogg Vorbis")]
    Unsupported(String),
    /// It breaks its format's rules.
    #[error("the file is damaged: {0}")]
    Damaged(String),
    /// Its samples are not the ones that its encoder was given.
    #[error("its samples do not match the MD5 sum in its header; encode it again from the original")]
    Checksum,
    /// It was overwritten while it was in use.
    #[error("it has changed on disk since it was opened; load the bank again")]
    Changed,
    /// The game's own samples do not divide into frames.
    #[error("{samples} samples are not a whole number of frames of {channels} channels")]
    PartialFrame {
        /// How many samples there are.
        samples: usize,
        /// How many make a frame.
        channels: usize,
    },
    /// It has no frames.
    #[error("it holds no audio")]
    Empty,
    /// No channels, or too many.
    #[error("it has {0} channels, and a sound may have 1 to 8, or 9 or 16 if it is ambisonic")]
    Channels(usize),
    /// Its rate is past the limits.
    #[error("its rate is {0} Hz, and a sound's must be from {min} to {max} Hz", min = limits::RATES.start(), max = limits::RATES.end())]
    Rate(u32),
    /// It is past the limit on file size.
    #[error("it is {0} bytes long, and the limit is {limit} GiB", limit = limits::FILE_BYTES >> 30)]
    FileTooLarge(u64),
    /// It is past the limit on decoded size.
    #[error("decoded, it takes more than {limit} GiB; set `stream = true`", limit = limits::DECODED_BYTES >> 30)]
    DecodedTooLarge,
    /// It is past the limit on length.
    #[error("it is longer than {limit} frames; split it into a sequence", limit = cuewire_dsp::Pcm::MAX_FRAMES)]
    TooLong,
    /// A loop with nothing in it.
    #[error("its loop from frame {start} to frame {end} is empty or reversed")]
    EmptyLoop {
        /// The loop's first frame.
        start: u64,
        /// One past its last.
        end: u64,
    },
    /// A loop that lies outside the clip.
    #[error("its loop starts at frame {start}, and it has only {frames} frames")]
    LoopOutside {
        /// The loop's first frame.
        start: u64,
        /// The clip's length.
        frames: u64,
    },
}

impl Fault {
    pub(crate) fn damaged(cause: impl Into<String>) -> Self {
        Self::Damaged(cause.into())
    }
}

/// Runs code that reads a file, and turns a decoder's or a file source's panic into a fault.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let cause =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Fault::damaged(format!("reading it failed ({})", cause.unwrap_or("no cause given"))))
    })
}
