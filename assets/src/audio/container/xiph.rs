//! The codecs that Ogg carries: their header packets, and how many frames a packet holds.

use super::flac;
use super::flac_frame::FrameHeader;
use crate::audio::Fault;
use crate::audio::bytes::{after, field, little};
use crate::audio::channels::ChannelMap;
use crate::audio::codec::{Coding, OpusLayout, StreamInfo, VorbisPackets};
use crate::audio::notes::Tags;

/// Tells a packet's length from its first bytes.
pub(super) enum Timing {
    /// The block size of each mode.
    Vorbis(Vec<u32>),
    Opus,
    Flac,
}

impl Timing {
    /// `previous_block` is Vorbis's memory from packet to packet. `None` is for a packet that is not audio.
    pub fn frames(&self, packet: &[u8], previous_block: &mut u32) -> Option<u32> {
        match self {
            Self::Vorbis(blocks) => {
                let first = usize::from(*packet.first().filter(|&first| first & 1 == 0)?);
                let block = *blocks.get(first >> 1 & (blocks.len().next_power_of_two() - 1))?;
                let previous = std::mem::replace(previous_block, block);
                Some(if previous == 0 { 0 } else { (previous + block) / 4 })
            }
            Self::Opus => {
                let frames = opus_pure::packet::samples_48k(packet).ok()?;
                Some(frames as u32).filter(|frames| (1..=5760).contains(frames))
            }
            Self::Flac => FrameHeader::parse(packet).map(|header| header.frames),
        }
    }
}

/// What a stream's header packets say.
pub(super) struct Stream {
    pub rate: u32,
    pub channels: ChannelMap,
    pub coding: Coding,
    pub timing: Timing,
    /// Frames to drop from the start.
    pub pre_skip: i64,
    pub tags: Tags,
}

type NextPacket<'a> = &'a mut dyn FnMut() -> Result<Vec<u8>, Fault>;

/// Whether a stream that starts with these bytes is one of ours.
pub(super) fn is_audio(first: &[u8]) -> bool {
    [&b"\x01vorbis"[..], b"OpusHead", b"\x7fFLAC"].iter().any(|magic| first.starts_with(magic))
}

/// Reads the header packets of a stream that [`is_audio`].
pub(super) fn read_headers(next: NextPacket) -> Result<Stream, Fault> {
    let first = next()?;
    let second = next()?;
    let mut tags = Tags::default();
    match first.first() {
        Some(1) => {
            tags.add_comments(after(&second, 7));
            vorbis(first, &next()?, tags)
        }
        Some(b'O') => {
            tags.add_comments(after(&second, 8));
            opus(&first, tags)
        }
        _ => {
            let info = field(&first, 17, 34)
                .try_into()
                .map_err(|_| Fault::damaged("its FLAC header is too short"))?;
            let info = StreamInfo(info);
            let mut block = second;
            while let Some(&kind) = block.first() {
                if kind & 0x7f == flac::COMMENTS {
                    tags.add_comments(after(&block, 4));
                }
                block = if kind & 0x80 == 0 { next()? } else { Vec::new() };
            }
            let channels = flac::channels(info.format(), &tags)?;
            Ok(Stream {
                rate: info.format().rate,
                channels,
                coding: Coding::Flac(info),
                timing: Timing::Flac,
                pre_skip: 0,
                tags,
            })
        }
    }
}

fn vorbis(identification: Vec<u8>, setup: &[u8], tags: Tags) -> Result<Stream, Fault> {
    let sizes = little(&identification, 28, 1);
    let (short, long) = (1 << (sizes & 15), 1 << (sizes >> 4));
    let modes = vorbis_modes(setup).ok_or(Fault::damaged("its Vorbis setup is unreadable"))?;
    let rate = little(&identification, 12, 4) as u32;
    let channels = ChannelMap::vorbis(little(&identification, 11, 1) as usize)?;
    Ok(Stream {
        rate,
        channels,
        coding: Coding::Vorbis {
            packets: VorbisPackets::new(identification, setup.to_vec()),
            long_block: long,
        },
        timing: Timing::Vorbis(modes.into_iter().map(|is_long| if is_long { long } else { short }).collect()),
        pre_skip: 0,
        tags,
    })
}

/// Whether each mode has long blocks. Modes end the setup packet, and reading them backwards spares parsing
/// all the codebooks: after a 6-bit count, each is a flag, 32 zeros and a mapping below 64.
fn vorbis_modes(setup: &[u8]) -> Option<Vec<bool>> {
    const MODE_BITS: usize = 41;
    let bits = |at: usize, len: usize| {
        (0..len).fold(0, |value, bit| value | u64::from(setup[(at + bit) / 8] >> ((at + bit) % 8) & 1) << bit)
    };
    let framing_bit = (0..setup.len() * 8).rfind(|&at| bits(at, 1) == 1)?;
    let start_of = |count: usize| framing_bit.checked_sub(count * MODE_BITS).filter(|&start| start >= 6);
    let (count, start) = (1..=64)
        .map_while(|count| Some((count, start_of(count)?)))
        .take_while(|&(_, start)| bits(start + 1, 32) == 0 && bits(start + 33, 8) < 64)
        .filter(|&(count, start)| bits(start - 6, 6) + 1 == count as u64)
        .last()?;
    Some((0..count).map(|mode| bits(start + mode * MODE_BITS, 1) == 1).collect())
}

fn opus(head: &[u8], tags: Tags) -> Result<Stream, Fault> {
    let (count, family) = (little(head, 9, 1) as usize, little(head, 18, 1));
    let channels = match family {
        0 | 1 => ChannelMap::vorbis(count)?,
        255 => ChannelMap::customary(count)?,
        2 => ChannelMap::field(cuewire_dsp::Ambisonics::AmbiX, count)?,
        _ => return Err(Fault::Unsupported(format!("Opus with channel mapping family {family}"))),
    };
    let (streams, coupled, mapping) = match family {
        0 => (1, count - 1, (0..count as u8).collect()),
        _ => (little(head, 19, 1) as usize, little(head, 20, 1) as usize, field(head, 21, count).to_vec()),
    };
    let in_range = mapping.iter().all(|&source| source == 255 || usize::from(source) < streams + coupled);
    if !(1..=count).contains(&streams) || coupled > streams || mapping.len() != count || !in_range {
        return Err(Fault::damaged("its Opus channel mapping is wrong"));
    }
    let gain_db = f32::from(little(head, 16, 2) as i16) / 256.0;
    let layout = OpusLayout { streams, coupled, mapping, gain: libm::exp10f(gain_db / 20.0) };
    let pre_skip = little(head, 10, 2) as i64;
    Ok(Stream { rate: 48_000, channels, coding: Coding::Opus(layout), timing: Timing::Opus, pre_skip, tags })
}
