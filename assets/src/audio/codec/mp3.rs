//! MP3, through `symphonia` for the frames that it decodes rightly and `rusty_mp3` for files with any others.
//!
//! The two differ in their last bits, and recordings replay to the bit, so a file never changes its decoder.

use std::ops::Range;

use rusty_mp3::decode::Mp3Decode;
use rusty_mp3::header::FrameHeader;

use super::{Decoder, Planes, Start, stock};
use crate::audio::Fault;
use crate::audio::bytes::big;

#[derive(Clone, Copy, Default)]
pub(crate) enum Mp3Decoder {
    #[default]
    Symphonia,
    Rusty,
}

/// A whole frame, from its sync word on.
#[derive(Clone, Copy)]
pub(crate) struct Mp3Frame<'a>(pub &'a [u8]);

impl Mp3Frame<'_> {
    fn bits(self, at: usize, len: usize) -> usize {
        (big(self.0, at / 8, 3) >> (24 - at % 8 - len)) as usize & ((1 << len) - 1)
    }

    fn is_mpeg_1(self) -> bool {
        self.bits(11, 2) == 3
    }

    fn is_free_format(self) -> bool {
        self.bits(16, 4) == 0
    }

    pub fn channels(self) -> usize {
        if self.bits(24, 2) == 3 { 1 } else { 2 }
    }

    /// Its side information, which follows any checksum.
    fn side(self) -> Range<usize> {
        let start = if self.bits(15, 1) == 0 { 6 } else { 4 };
        start..start + self.side_len()
    }

    pub fn side_len(self) -> usize {
        [[9, 17], [17, 32]][usize::from(self.is_mpeg_1())][self.channels() - 1]
    }

    /// The width of the field that says how far back its bits start.
    fn reach_bits(self) -> usize {
        8 + usize::from(self.is_mpeg_1())
    }

    /// The side information of each granule's channels in turn.
    fn blocks(self) -> impl Iterator<Item = Block> + Clone {
        let channels = self.channels();
        let (granules, first, width, switch) = match self.is_mpeg_1() {
            true => (2, [18, 20][channels - 1], 59, 33),
            false => (1, 8 + channels, 63, 38),
        };
        (0..granules * channels).map(move |index| {
            let at = 8 * self.side().start + first + index * width;
            let window = (self.bits(at + switch, 1) == 1).then(|| self.bits(at + switch + 1, 3));
            Block { bits: self.bits(at, 12), pairs: self.bits(at + 12, 9), window }
        })
    }

    /// How many bytes before its own payload its bits start.
    fn reach(self) -> usize {
        self.bits(8 * self.side().start, self.reach_bits())
    }

    /// Whether its side information is possible. That of a damaged frame seldom is.
    pub fn is_plausible(self) -> bool {
        let held = self.reach() + self.0.len().saturating_sub(self.side().end);
        self.blocks().all(|block| block.pairs <= 288 && !matches!(block.window, Some(0 | 1)))
            && self.blocks().map(|block| block.bits).sum::<usize>() <= 8 * held
    }

    /// Whether `symphonia` refuses or garbles it: free format, a mixed block, or joint stereo over unlike blocks.
    pub fn defeats_symphonia(self) -> bool {
        let windows = self.blocks().map(|block| block.window);
        let is_joint = self.bits(24, 2) == 1 && self.bits(26, 2) != 0;
        self.is_free_format()
            || windows.clone().flatten().any(|window| window & 1 == 1)
            || (is_joint && !windows.clone().step_by(2).eq(windows.skip(1).step_by(2)))
    }
}

struct Block {
    bits: usize,
    pairs: usize,
    /// Two bits of type and one that says mixed. A plain long block has none.
    window: Option<usize>,
}

/// A decoder, and what keeps from it the frames that it would mishandle.
pub(super) struct Mp3 {
    decoder: Box<dyn Decoder>,
    takes_any_channels: bool,
    /// The bytes in its bit reservoir, while a start in mid-stream leaves that too short.
    filling: Option<usize>,
}

impl Mp3 {
    pub fn new(decoder: Mp3Decoder, start: Start) -> Result<Self, Fault> {
        Ok(match decoder {
            Mp3Decoder::Symphonia => Self {
                decoder: stock::mp3(start)?,
                takes_any_channels: false,
                filling: start.mid_stream.then_some(0),
            },
            Mp3Decoder::Rusty => {
                Self { decoder: Box::new(Mp3Decode::new()), takes_any_channels: true, filling: Some(0) }
            }
        })
    }
}

impl Decoder for Mp3 {
    fn decode(&mut self, packet: &[u8], frames: usize, planes: &mut Planes) -> bool {
        let frame = Mp3Frame(packet);
        let side = frame.side();
        // `symphonia` would take a stray frame's channels for those of the file.
        if packet.len() < side.end || !(self.takes_any_channels || frame.channels() == planes.len()) {
            return false;
        }
        let Some(held) = self.filling.take().filter(|&held| held < frame.reach()) else {
            return self.decoder.decode(packet, frames, planes);
        };
        // A silent frame with the same payload fills the reservoir with no noise, and no warning in the game's log.
        self.filling = Some(held + packet.len() - side.end);
        let mut silent = packet.to_vec();
        silent[side.clone()].fill(0);
        silent[side.start..][..2]
            .copy_from_slice(&((held as u16) << (16 - frame.reach_bits())).to_be_bytes());
        self.decoder.decode(&silent, frames, planes)
    }
}

impl Decoder for Mp3Decode {
    fn decode(&mut self, packet: &[u8], _: usize, planes: &mut Planes) -> bool {
        let frame = Mp3Frame(packet);
        // It would decode such a frame to loud noise.
        if !frame.is_plausible() {
            return false;
        }
        let (side, channels) = (frame.side(), frame.channels());
        // It refuses a free-format header, and has no use for the bit rate once it is given the payload.
        let header = FrameHeader::parse([packet[0], packet[1], packet[2] & 0x0f | 0x10, packet[3]]);
        let decoded =
            header.and_then(|header| self.decode_frame(&header, &packet[side.clone()], &packet[side.end..]));
        let Ok(samples) = decoded else { return false };
        for (channel, plane) in planes.iter_mut().enumerate() {
            plane.clear();
            plane.extend(samples.chunks_exact(channels).map(|frame| frame[channel % channels]));
        }
        channels <= planes.len()
    }
}
