//! What only the packets of a file tell, gathered while it is measured.

use super::mp3::{Mp3Decoder, Mp3Frame};
use super::{Coding, aac};
use crate::audio::Fault;
use crate::audio::channels::ChannelMap;

/// How many AAC packets are searched for an upper band.
const AAC_SAMPLE: u32 = 64;

#[derive(Default)]
pub(crate) struct PacketScan {
    packets: u32,
    smallest_packet: Option<usize>,
    with_upper_band: u32,
    /// MP3 frames that `symphonia` cannot decode, less those that are damaged and may only seem so.
    beyond_symphonia: i64,
    /// Those of the last MP3 frame.
    channels: usize,
    /// Whether two frames in a row had one channel, and two. A lone frame is taken for damage.
    runs: [bool; 2],
}

impl PacketScan {
    pub fn add(&mut self, coding: &Coding, packet: &[u8]) {
        self.packets = self.packets.saturating_add(1);
        self.smallest_packet = Some(self.smallest_packet().min(packet.len()));
        match coding {
            Coding::Mp3(_) => {
                let frame = Mp3Frame(packet);
                self.beyond_symphonia +=
                    if frame.is_plausible() { frame.defeats_symphonia().into() } else { -1 };
                self.runs[frame.channels() - 1] |= frame.channels() == self.channels;
                self.channels = frame.channels();
            }
            Coding::Aac { .. } if self.packets <= AAC_SAMPLE => {
                self.with_upper_band += u32::from(aac::has_upper_band(packet));
            }
            _ => {}
        }
    }

    pub(super) fn smallest_packet(&self) -> usize {
        self.smallest_packet.unwrap_or(usize::MAX)
    }

    /// The decoder that is right for these MP3 frames, and their channels.
    pub fn mp3(&self) -> Result<(Mp3Decoder, ChannelMap), Fault> {
        let channels =
            self.runs.iter().rposition(|&seen| seen).map_or(self.channels.max(1), |index| index + 1);
        let needs_rusty = self.beyond_symphonia > 0 || self.runs == [true; 2];
        Ok((
            if needs_rusty { Mp3Decoder::Rusty } else { Mp3Decoder::Symphonia },
            ChannelMap::customary(channels)?,
        ))
    }

    pub fn is_high_efficiency(&self, coding: &Coding, rate: u32) -> bool {
        // An upper band that is not declared doubles the rate, to at most 48 kHz.
        let is_seen = rate <= 24_000 && self.with_upper_band > (self.packets.min(AAC_SAMPLE) / 2).max(1);
        is_seen || matches!(coding, Coding::Aac { high_efficiency: true })
    }
}
