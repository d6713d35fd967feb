//! The header of a FLAC frame.

use symphonia_core::checksum::Crc8Ccitt;
use symphonia_core::io::Monitor;

use crate::audio::bytes::big;
use crate::audio::codec::FlacFormat;

/// The rates and sample sizes that a header names by index. With 0 it leaves them to the stream's header.
const RATES: [u32; 12] =
    [0, 88_200, 176_400, 192_000, 8000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000, 96_000];
const BITS: [u8; 8] = [0, 8, 12, 0, 16, 20, 24, 32];

#[derive(Clone, Copy)]
pub(super) struct FrameHeader {
    pub frames: u32,
    /// Its number, and that of the frame which should follow.
    number: u64,
    next_number: u64,
    /// Whether its number counts frames of audio, and not packets.
    variable: bool,
    format: FlacFormat,
}

impl FrameHeader {
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let &[0xff, sync @ (0xf8 | 0xf9), sizes, layout, lead, ..] = bytes else { return None };
        // The number is coded as UTF-8 is.
        let (more, top) = match lead.leading_ones() as usize {
            0 => (0, lead),
            ones @ 2..=7 => (ones - 1, lead & (0x7f >> ones)),
            _ => return None,
        };
        let number = bytes
            .get(5..5 + more)?
            .iter()
            .fold(u64::from(top), |number, &byte| number << 6 | u64::from(byte & 0x3f));
        let (frames, size_len) = match u32::from(sizes >> 4) {
            0 => return None,
            1 => (192, 0),
            code @ 2..=5 => (144 << code, 0),
            code @ (6 | 7) => (big(bytes, 5 + more, code as usize - 5) as u32 + 1, code as usize - 5),
            code => (1 << code, 0),
        };
        let extra = |len| big(bytes, 5 + more + size_len, len) as u32;
        let (rate, rate_len) = match sizes & 15 {
            12 => (1000 * extra(1), 1),
            13 => (extra(2), 2),
            14 => (10 * extra(2), 2),
            index => (*RATES.get(usize::from(index))?, 0),
        };
        let channels = match layout >> 4 {
            independent @ 0..8 => independent + 1,
            8..=10 => 2,
            _ => return None,
        };
        let mut crc = Crc8Ccitt::new(0);
        crc.process_buf_bytes(bytes.get(..6 + more + size_len + rate_len)?);
        let next_number = number + if sync == 0xf9 { u64::from(frames) } else { 1 };
        let format = FlacFormat { rate, channels, bits: BITS[usize::from(layout >> 1 & 7)] };
        (crc.crc() == 0).then_some(Self { frames, number, next_number, variable: sync == 0xf9, format })
    }

    /// Its format, with that of the `stream` where it says nothing.
    pub fn format(&self, stream: FlacFormat) -> FlacFormat {
        let FlacFormat { rate, channels, bits } = self.format;
        FlacFormat {
            rate: if rate == 0 { stream.rate } else { rate },
            channels,
            bits: if bits == 0 { stream.bits } else { bits },
        }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        (self.variable, self.format) == (other.variable, other.format)
    }

    pub fn follows(&self, earlier: &Self) -> bool {
        self.number == earlier.next_number
    }

    pub fn is_after(&self, earlier: &Self) -> bool {
        self.number > earlier.number
    }
}
