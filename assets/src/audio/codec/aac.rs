//! What `symphonia` does not tell or take of AAC: its configuration, program config elements, and the upper band.

use std::io;

use symphonia_core::io::{BitReaderLtr, FiniteBitStream, ReadBitsLtr};

use super::{Coding, Decoder, Planes, Start};
use crate::audio::Fault;
use crate::audio::bytes::after;
use crate::audio::channels::ChannelMap;

/// The rates that AAC headers name by index.
pub(crate) const AAC_RATES: [u32; 13] =
    [96_000, 88_200, 64_000, 48_000, 44_100, 32_000, 24_000, 22_050, 16_000, 12_000, 11_025, 8000, 7350];

// Kinds of element in a packet.
const SINGLE: u32 = 0;
const PAIR: u32 = 1;
const DATA: u32 = 4;
const PROGRAM: u32 = 5;
const FILL: u32 = 6;

pub(crate) struct AacConfig {
    pub rate: u32,
    channels: u32,
    /// It says that it is HE-AAC. Many such files do not.
    pub high_efficiency: bool,
}

impl AacConfig {
    /// From an MP4's AudioSpecificConfig.
    pub fn read(bytes: &[u8]) -> Result<Self, Fault> {
        let bits = &mut BitReaderLtr::new(bytes);
        let unreadable = |_| Fault::damaged("its description of the audio is unreadable");
        let (object, mut config) = Self::read_start(bits).map_err(unreadable)?;
        if object != 2 {
            return Err(Fault::Unsupported("AAC other than the low-complexity profile".into()));
        }
        // Some writers stop before these fields.
        if bits.read_bool().unwrap_or(false) {
            return Err(Fault::Unsupported("AAC with packets of 960 frames".into()));
        }
        let _ = skip_if_flagged(bits, 14).and_then(|()| bits.ignore_bit());
        if config.channels == 0 {
            config.channels = read_program(bits).map_err(unreadable)?;
        }
        // An extension's sync word, the object type of the upper band, and whether that is present.
        config.high_efficiency |= bits.read_bits_leq32(17).ok() == Some(0x2b7 << 6 | 5 << 1 | 1);
        Ok(config)
    }

    /// Also returns the object type of the lower band.
    fn read_start(bits: &mut BitReaderLtr<'_>) -> io::Result<(u32, Self)> {
        let read_rate = |bits: &mut BitReaderLtr<'_>| match bits.read_bits_leq32(4)? {
            15 => bits.read_bits_leq32(24),
            index => AAC_RATES.get(index as usize).copied().ok_or(io::ErrorKind::InvalidData.into()),
        };
        let mut object = bits.read_bits_leq32(5)?;
        let (rate, channels) = (read_rate(bits)?, bits.read_bits_leq32(4)?);
        let high_efficiency = matches!(object, 5 | 29);
        if high_efficiency {
            object = read_rate(bits).and_then(|_| bits.read_bits_leq32(5)).unwrap_or(2);
        }
        Ok((object, Self { rate, channels, high_efficiency }))
    }

    /// From a raw stream, whose header may leave the channels to the first packet.
    pub fn of_stream(rate: u32, configuration: u8, packet: &[u8]) -> Result<Self, Fault> {
        let channels = match (configuration, Lead::read(packet)) {
            (0, Ok(Lead { program_channels: Some(channels), .. })) => channels,
            (0, _) => return Err(Fault::damaged("it does not say how many channels it has")),
            _ => configuration.into(),
        };
        Ok(Self { rate, channels, high_efficiency: false })
    }

    pub fn channels(&self) -> Result<ChannelMap, Fault> {
        match self.channels {
            0..=2 => ChannelMap::customary(self.channels as usize),
            _ => Err(Fault::Unsupported("AAC with more than two channels".into())),
        }
    }

    pub fn coding(&self) -> Coding {
        Coding::Aac { high_efficiency: self.high_efficiency }
    }
}

fn skip_if_flagged(bits: &mut BitReaderLtr<'_>, count: u32) -> io::Result<()> {
    if bits.read_bool()? { bits.ignore_bits(count) } else { Ok(()) }
}

/// Passes over a program config element, and returns its number of channels.
fn read_program(bits: &mut BitReaderLtr<'_>) -> io::Result<u32> {
    bits.ignore_bits(10)?;
    let mut counts = [4, 4, 4, 2, 3, 4];
    for count in &mut counts {
        *count = bits.read_bits_leq32(*count)?;
    }
    let [front, side, back, low, data, coupling] = counts;
    [4, 4, 3].into_iter().try_for_each(|mixdown| skip_if_flagged(bits, mixdown))?;
    let mut channels = low;
    for _ in 0..front + side + back {
        channels += 1 + (bits.read_bits_leq32(5)? >> 4);
    }
    bits.ignore_bits(4 * (low + data) + 5 * coupling)?;
    bits.realign();
    let comment = bits.read_bits_leq32(8)?;
    bits.ignore_bits(8 * comment)?;
    Ok(channels)
}

/// What comes before a packet's audio.
struct Lead {
    program_channels: Option<u32>,
    /// The bytes up to the end of the program config element.
    program_len: usize,
}

impl Lead {
    /// Fails if no audio follows.
    fn read(packet: &[u8]) -> io::Result<Self> {
        let (bits, mut lead) =
            (&mut BitReaderLtr::new(packet), Self { program_channels: None, program_len: 0 });
        loop {
            let bytes = match bits.read_bits_leq32(3)? {
                SINGLE | PAIR => return Ok(lead),
                PROGRAM => {
                    lead.program_channels = Some(read_program(bits)?);
                    lead.program_len = packet.len() - bits.bits_left() as usize / 8;
                    0
                }
                FILL => match bits.read_bits_leq32(4)? {
                    15 => 14 + bits.read_bits_leq32(8)?,
                    bytes => bytes,
                },
                DATA => {
                    let aligned = bits.read_bits_leq32(5)? & 1 == 1;
                    let bytes = match bits.read_bits_leq32(8)? {
                        255 => 255 + bits.read_bits_leq32(8)?,
                        bytes => bytes,
                    };
                    if aligned {
                        bits.realign();
                    }
                    bytes
                }
                _ => return Err(io::ErrorKind::InvalidData.into()),
            };
            bits.ignore_bits(8 * bytes)?;
        }
    }
}

/// Whether a packet seems to end with HE-AAC's upper band, perhaps before padding.
///
/// Only decoding tells where the lower band ends, so this works back from the end, and chance can fool it.
pub(super) fn has_upper_band(packet: &[u8]) -> bool {
    let bits = |at: usize, len: usize| {
        (at..at + len).fold(0, |value, bit| {
            value << 1 | packet.get(bit / 8).map_or(0, |byte| usize::from(byte >> (7 - bit % 8) & 1))
        })
    };
    // The start and type of each fill element that could end at `end`.
    let fills = |end: usize| {
        let short = (1..15).map(|bytes| (bytes, 7, (FILL as usize) << 4 | bytes));
        let long = (15..270).map(|bytes| (bytes, 15, ((FILL as usize) << 4 | 15) << 8 | (bytes - 14)));
        short.chain(long).filter_map(move |(bytes, header_len, header)| {
            let start = end.checked_sub(header_len + 8 * bytes)?;
            (bits(start, header_len) == header).then(|| (start, bits(start + header_len, 4)))
        })
    };
    let is_upper = |kind| matches!(kind, 13 | 14);
    // The last element is three ones.
    let end = (2..8 * packet.len()).rfind(|&at| bits(at, 1) == 1).map_or(0, |last| last - 2);
    fills(end)
        .any(|(start, kind)| is_upper(kind) || (kind <= 1 && fills(start).any(|(_, kind)| is_upper(kind))))
}

/// Guards a `symphonia` decoder.
pub(super) struct Aac {
    start: Start,
    decoder: Box<dyn Decoder>,
}

impl Aac {
    pub fn new(start: Start) -> Result<Self, Fault> {
        Ok(Self { start, decoder: super::stock::aac(start)? })
    }
}

impl Decoder for Aac {
    fn decode(&mut self, packet: &[u8], frames: usize, planes: &mut Planes) -> bool {
        // For a packet with no audio the decoder would repeat the last one.
        let decoded = Lead::read(packet)
            .is_ok_and(|lead| self.decoder.decode(after(packet, lead.program_len), frames, planes));
        // It remembers which elements a damaged packet had, and would refuse the good ones that follow.
        if !decoded && let Ok(fresh) = Self::new(self.start) {
            *self = fresh;
        }
        decoded
    }
}
