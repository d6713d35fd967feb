//! File formats, as sequences of packets with exact lengths.
//!
//! A container has no reading state besides a small [`Place`], so a stream returns to any packet with one read,
//! and a loaded clip and a streamed one count their frames in the same way.

mod aiff;
mod blocks;
mod chunks;
mod flac;
mod id3;
mod mp4;
mod mp4_boxes;
mod mp4_table;
mod mpeg;
mod ogg;
mod wav;
mod xiph;

use super::Fault;
use super::bytes::Bytes;
use super::channels::ChannelMap;
use super::codec::Coding;
use super::notes::{Notes, Tags};

/// The start of a packet.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Place {
    /// The clip frame that it decodes to. An encoder's delay lies before 0.
    pub frame: i64,
    pub offset: u64,
    /// These two mean what the container wants.
    pub index: u32,
    pub carry: u32,
}

/// What lies at a [`Place`].
pub(crate) enum Step {
    /// A packet that decodes to this many frames.
    Packet(u32),
    /// Damage, in place of this many frames.
    Lost(u32),
    /// The end, with the clip's length and any reason why that is not all of the file.
    End { frames: i64, flaw: Option<&'static str> },
}

const CUT_SHORT: &str = "it is cut short";

pub(crate) trait Container: Send + Sync {
    /// Appends the packet at `place` to `data`, and moves all of `place` but its frame on.
    fn step(&self, file: &mut Bytes, place: &mut Place, data: &mut Vec<u8>) -> Result<Step, Fault>;

    /// The packet that holds `frame`, or the end, if arithmetic can tell.
    fn locate(&self, _frame: i64) -> Option<Place> {
        None
    }

    /// The size of its tables.
    fn memory_bytes(&self) -> usize {
        0
    }
}

/// What a file's headers say.
pub(crate) struct Header {
    pub rate: u32,
    pub channels: ChannelMap,
    pub coding: Coding,
    pub container: Box<dyn Container>,
    pub start: Place,
    pub notes: Notes,
}

/// Tells the format by the content, and reads its headers.
pub(crate) fn open(file: &mut Bytes) -> Result<Header, Fault> {
    let mut tags = Tags::default();
    let start = id3::skip_leading(file, &mut tags)?;
    let magic: [u8; 32] = file.array(start)?;
    match (&magic[..4], &magic[4..8], &magic[8..12]) {
        _ if file.len() == 0 => Err(Fault::Empty),
        _ if magic.starts_with(b"version https://git-lfs") => Err(Fault::LfsPointer),
        (b"RIFF" | b"RIFX" | b"RF64" | b"BW64", _, b"WAVE") => wav::open(file, start),
        (b"FORM", _, b"AIFF" | b"AIFC") => aiff::open(file, start),
        (b"fLaC", ..) => flac::open(file, start),
        (b"OggS", ..) => ogg::open(file, start),
        (_, b"ftyp", _) => mp4::open(file, start),
        _ => {
            let end = id3::before_trailing(file)?;
            mpeg::open(file, start..end, &tags)
        }
    }
}
