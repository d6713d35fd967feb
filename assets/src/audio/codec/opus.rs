//! Opus, through `ruopus`.

use ruopus::MultistreamDecoder;

use super::{Decoder, Planes};

/// How an Opus packet's streams make up the channels.
pub(crate) struct OpusLayout {
    pub streams: usize,
    pub coupled: usize,
    pub mapping: Vec<u8>,
    /// The header's output gain, as a factor.
    pub gain: f32,
}

pub(super) struct Opus {
    decoder: MultistreamDecoder,
    gain: f32,
}

impl Opus {
    pub fn new(layout: &OpusLayout) -> Self {
        let decoder = MultistreamDecoder::with_rate(48_000, layout.streams, layout.coupled, &layout.mapping);
        Self { decoder, gain: layout.gain }
    }
}

impl Decoder for Opus {
    fn decode(&mut self, packet: &[u8], _: usize, planes: &mut Planes) -> bool {
        let Ok(interleaved) = self.decoder.decode_packet(packet) else { return false };
        let channels = planes.len();
        for (channel, plane) in planes.iter_mut().enumerate() {
            plane.clear();
            plane.extend(interleaved.chunks_exact(channels).map(|frame| frame[channel] * self.gain));
        }
        true
    }
}
