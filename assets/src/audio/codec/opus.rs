//! Opus, through `opus-pure`. Its multistream decoder knows only the usual mappings, so streams are parted here.
//!
//! On some tonal signals its speech coder strays from libopus by 1%. `ruopus` does not, but without a score of further
//! crates its transform is slow, so it takes only what starts with no transform.

use opus_pure::{MAX_PACKET_SAMPLES, OpusDecoder};

use super::{Decoder, Planes};
use crate::audio::Fault;

/// How an Opus packet's streams make up the channels.
pub(crate) struct OpusLayout {
    pub streams: usize,
    pub coupled: usize,
    pub mapping: Vec<u8>,
    /// The header's output gain, as a factor.
    pub gain: f32,
}

pub(super) struct Opus {
    /// Each with its number of channels.
    streams: Vec<(OpusDecoder, usize)>,
    /// Decided by the first packet.
    speech: Option<Option<ruopus::MultistreamDecoder>>,
    mapping: Vec<u8>,
    gain: f32,
    packet: Vec<u8>,
    samples: Vec<f32>,
}

impl Opus {
    pub fn new(layout: &OpusLayout) -> Result<Self, Fault> {
        let stream = |index| {
            let channels = 1 + usize::from(index < layout.coupled);
            let decoder =
                OpusDecoder::new(48_000, channels).map_err(|cause| Fault::damaged(cause.to_string()))?;
            Ok((decoder, channels))
        };
        Ok(Self {
            streams: (0..layout.streams).map(stream).collect::<Result<_, Fault>>()?,
            speech: None,
            mapping: layout.mapping.clone(),
            gain: layout.gain,
            packet: Vec::new(),
            samples: Vec::new(),
        })
    }

    fn decode_streams(&mut self, mut rest: &[u8], planes: &mut Planes) -> Option<()> {
        let frames =
            opus_pure::packet::samples_48k(rest).ok().filter(|&frames| frames <= MAX_PACKET_SAMPLES)?;
        for plane in planes.iter_mut() {
            plane.clear();
            plane.resize(frames, 0.0);
        }
        let (last, mut first_source) = (self.streams.len() - 1, 0);
        for (index, (decoder, channels)) in self.streams.iter_mut().enumerate() {
            let packet = if index == last {
                rest
            } else {
                rest = take_delimited(rest, &mut self.packet)?;
                &self.packet
            };
            self.samples.resize(frames * *channels, 0.0);
            // The decoder would take an empty packet for a lost one.
            if packet.is_empty() || decoder.decode(packet, frames, &mut self.samples).ok()? != frames {
                return None;
            }
            for (plane, &source) in planes.iter_mut().zip(&self.mapping) {
                if let Some(channel) =
                    usize::from(source).checked_sub(first_source).filter(|it| it < channels)
                {
                    let decoded = self.samples.chunks_exact(*channels).map(|frame| frame[channel]);
                    plane.iter_mut().zip(decoded).for_each(|(out, sample)| *out = sample * self.gain);
                }
            }
            first_source += *channels;
        }
        Some(())
    }
}

impl Decoder for Opus {
    fn decode(&mut self, packet: &[u8], _: usize, planes: &mut Planes) -> bool {
        const FIRST_HYBRID_CONFIGURATION: u8 = 12;
        let is_speech = packet.first().is_some_and(|table| table >> 3 < FIRST_HYBRID_CONFIGURATION);
        let coupled = self.streams.iter().filter(|stream| stream.1 == 2).count();
        let make =
            || ruopus::MultistreamDecoder::with_rate(48_000, self.streams.len(), coupled, &self.mapping);
        let Some(decoder) = self.speech.get_or_insert_with(|| is_speech.then(make)) else {
            return self.decode_streams(packet, planes).is_some();
        };
        let Ok(interleaved) = decoder.decode_packet(packet) else { return false };
        for (channel, plane) in planes.iter_mut().enumerate() {
            plane.clear();
            plane
                .extend(interleaved.chunks_exact(self.mapping.len()).map(|frame| frame[channel] * self.gain));
        }
        true
    }
}

/// Makes a plain packet of the self-delimited one that `bytes` start with, and gives what follows it. The two differ
/// by one more length just before the frames (RFC 6716, appendix B).
fn take_delimited<'a>(bytes: &'a [u8], plain: &mut Vec<u8>) -> Option<&'a [u8]> {
    let mut rest = bytes;
    let byte = |rest: &mut &[u8]| rest.split_off_first().copied().map(usize::from);
    let length = |rest: &mut &[u8]| match byte(rest)? {
        short @ ..252 => Some(short),
        low => Some(low + 4 * byte(rest)?),
    };
    // The bytes that are accounted for, and how many frames have the further length.
    let (mut known, mut alike) = (0, 1);
    match byte(&mut rest)? & 3 {
        0 => {}
        1 => alike = 2,
        2 => known = length(&mut rest)?,
        _ => {
            let count = byte(&mut rest)?;
            let mut has_padding = count & 0x40 != 0;
            while has_padding {
                let padding = byte(&mut rest)?;
                (known, has_padding) = (known + padding.min(254), padding == 255);
            }
            if count & 0x80 == 0 {
                alike = count & 63;
            } else {
                known += (1..count & 63).map(|_| length(&mut rest)).sum::<Option<usize>>()?;
            }
        }
    }
    let head = &bytes[..bytes.len() - rest.len()];
    let size = known + alike * length(&mut rest)?;
    let (frames, after) = rest.split_at_checked(size)?;
    plain.clear();
    plain.extend(head.iter().chain(frames));
    Some(after)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_delimited_packet_loses_only_its_further_length() {
        let cases: [(&[u8], &[u8]); 5] = [
            (&[0, 2, 7, 8], &[0, 7, 8]),
            (&[1, 1, 7, 8], &[1, 7, 8]),
            (&[2, 1, 2, 7, 8, 9], &[2, 1, 7, 8, 9]),
            (&[3, 0x43, 2, 1, 7, 8, 9, 0, 0], &[3, 0x43, 2, 7, 8, 9, 0, 0]),
            (&[3, 0x82, 2, 1, 7, 8, 9], &[3, 0x82, 2, 7, 8, 9]),
        ];
        for (delimited, expected) in cases {
            let (bytes, mut plain) = ([delimited, &[42]].concat(), Vec::new());
            assert_eq!(take_delimited(&bytes, &mut plain), Some(&[42][..]));
            assert_eq!(plain, expected);
            assert_eq!(take_delimited(&delimited[..delimited.len() - 1], &mut plain), None);
        }
    }
}
