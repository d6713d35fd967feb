//! Uncompressed samples, and the two telephone codings.

use super::{Decoder, Planes};
use crate::audio::Fault;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SampleKind {
    Signed,
    Unsigned,
    Float,
    ALaw,
    MuLaw,
}

#[derive(Clone, Copy)]
pub(crate) struct PcmFormat {
    kind: SampleKind,
    bytes: usize,
    big_endian: bool,
}

impl PcmFormat {
    pub fn new(kind: SampleKind, bytes: usize, big_endian: bool) -> Result<Self, Fault> {
        match (kind, bytes) {
            (SampleKind::Signed, 1..=4 | 8) | (SampleKind::Float, 4 | 8) => {
                Ok(Self { kind, bytes, big_endian })
            }
            (SampleKind::Unsigned | SampleKind::ALaw | SampleKind::MuLaw, 1) => {
                Ok(Self { kind, bytes, big_endian })
            }
            _ => Err(Fault::Unsupported(format!("a sample of {} bits in this coding", bytes * 8))),
        }
    }

    pub fn fits_16_bits(self) -> bool {
        self.bytes <= 2
    }
}

impl Decoder for PcmFormat {
    fn decode(&mut self, packet: &[u8], _: usize, planes: &mut Planes) -> bool {
        const INTEGER: f32 = 1.0 / (1u64 << 63) as f32;
        let integer = |word: u64| word as i64 as f32 * INTEGER;
        let order = self.big_endian;
        match (self.kind, self.bytes) {
            (SampleKind::Signed, 1) => spread::<1>(packet, order, planes, integer),
            (SampleKind::Signed, 2) => spread::<2>(packet, order, planes, integer),
            (SampleKind::Signed, 3) => spread::<3>(packet, order, planes, integer),
            (SampleKind::Signed, 4) => spread::<4>(packet, order, planes, integer),
            (SampleKind::Signed, _) => spread::<8>(packet, order, planes, integer),
            (SampleKind::Unsigned, _) => spread::<1>(packet, order, planes, |word| integer(word ^ 1 << 63)),
            (SampleKind::Float, 4) => {
                spread::<4>(packet, order, planes, |word| f32::from_bits((word >> 32) as u32))
            }
            (SampleKind::Float, _) => spread::<8>(packet, order, planes, |word| f64::from_bits(word) as f32),
            (SampleKind::ALaw, _) => spread::<1>(packet, order, planes, |word| a_law((word >> 56) as u8)),
            (SampleKind::MuLaw, _) => spread::<1>(packet, order, planes, |word| mu_law((word >> 56) as u8)),
        }
        true
    }
}

/// De-interleaves samples of `N` bytes, which `convert` gets in the top of a word.
fn spread<const N: usize>(
    packet: &[u8],
    big_endian: bool,
    planes: &mut Planes,
    convert: impl Fn(u64) -> f32,
) {
    let channels = planes.len();
    for (channel, plane) in planes.iter_mut().enumerate() {
        plane.clear();
        plane.extend(packet.as_chunks::<N>().0.chunks_exact(channels).map(|frame| {
            let mut word = [0; 8];
            word[..N].copy_from_slice(&frame[channel]);
            convert(if big_endian {
                u64::from_be_bytes(word)
            } else {
                u64::from_le_bytes(word) << (64 - 8 * N)
            })
        }));
    }
}

fn a_law(code: u8) -> f32 {
    let code = i32::from(code ^ 0x55);
    let (segment, step) = (code >> 4 & 7, (code & 15) * 16 + 8);
    let magnitude = if segment == 0 { step } else { (step + 256) << (segment - 1) };
    (if code & 0x80 != 0 { magnitude } else { -magnitude }) as f32 / 32768.0
}

fn mu_law(code: u8) -> f32 {
    const BIAS: i32 = 132;
    let code = i32::from(!code);
    let magnitude = (((code & 15) * 8 + BIAS) << (code >> 4 & 7)) - BIAS;
    (if code & 0x80 != 0 { -magnitude } else { magnitude }) as f32 / 32768.0
}
