//! File formats, as sequences of packets with exact lengths.
//!
//! A container has no reading state besides a small [`Place`], so a stream returns to any packet with one read,
//! and a loaded clip and a streamed one count their frames in the same way.

mod aiff;
pub(super) mod aiff_layout;
mod blocks;
mod chunks;
mod flac;
mod flac_frame;
mod id3;
mod mp4;
mod mp4_boxes;
mod mp4_table;
mod mpeg;
mod mpeg_frame;
mod ogg;
mod ogg_page;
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
const JOINED: &str = "it is several files joined, and only the first is read";

/// How some formats start that are not read, so that the error can name them.
const OTHER_FORMATS: [(&[u8], &str); 9] = [
    (b"caff", "CAF"),
    (b"\x1a\x45\xdf\xa3", "Matroska or WebM"),
    (b"\x30\x26\xb2\x75", "WMA"),
    (b"riff\x2e\x91", "Wave64"),
    (b".snd\0", "Sun AU"),
    (b"wvpk", "WavPack"),
    (b"#!AMR", "AMR"),
    (b"MThd", "MIDI"),
    (b"FSB5", "FMOD's FSB"),
];

pub(crate) trait Container: Send + Sync {
    /// Appends the packet at `place` to `data`, and moves all of `place` but its frame on.
    fn step(&self, file: &mut Bytes, place: &mut Place, data: &mut Vec<u8>) -> Result<Step, Fault>;

    /// The packet that holds `frame`, or the end, if arithmetic can tell.
    fn locate(&self, _frame: i64) -> Option<Place> {
        None
    }

    /// The headers of the part that follows this one, whose packets stopped at `end`.
    fn following(&self, _file: &mut Bytes, _end: &Place) -> Result<Option<Header>, Fault> {
        Ok(None)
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
    let start = id3::skip_leading(file, 0, &mut tags)?;
    let magic: [u8; 32] = file.array(start)?;
    let end = id3::before_trailing(file, &mut Tags::default())?;
    let mut header = match (&magic[..4], &magic[4..8], &magic[8..12]) {
        _ if file.len() == 0 => Err(Fault::Empty),
        _ if magic.starts_with(b"version https://git-lfs") => Err(Fault::LfsPointer),
        (b"RIFF" | b"RIFX" | b"RF64" | b"BW64", _, b"WAVE") => wav::open(file, start),
        (b"FORM", _, b"AIFF" | b"AIFC") => aiff::open(file, start),
        (b"fLaC", ..) => flac::open(file, start),
        (b"OggS", ..) => ogg::open(file, start),
        (_, b"ftyp", _) => mp4::open(file, start),
        _ => mpeg::open(file, start..end, &tags).map_err(|fault| {
            match (fault, OTHER_FORMATS.iter().find(|(start, _)| magic.starts_with(start))) {
                (Fault::NotAudio, Some((_, name))) => Fault::Unsupported((*name).into()),
                (fault, _) => fault,
            }
        }),
    }?;
    // Taggers put ID3 and APE tags around files of any format.
    id3::before_trailing(file, &mut tags)?;
    header.notes.look_for_loop(&tags, header.rate);
    Ok(header)
}
