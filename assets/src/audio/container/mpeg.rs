//! MP3 and raw AAC: frames that each start with a sync word.

use std::ops::Range;

use super::{CUT_SHORT, Container, Header, Place, Step};
use crate::audio::Fault;
use crate::audio::bytes::{Bytes, after, big, field};
use crate::audio::channels::ChannelMap;
use crate::audio::codec::{AAC_RATES, Coding, aac_channels};
use crate::audio::notes::Tags;

/// How far into a file the first frame may lie.
const LEADING_JUNK: u64 = 1 << 17;
/// Frames by which an MP3 decoder delays its output.
const DECODER_DELAY: u64 = 529;

/// What all the frames of one file share.
#[derive(Clone, Copy, PartialEq)]
struct Format {
    /// The MPEG audio layer, or 0 for AAC.
    layer: u8,
    rate: u32,
    /// For AAC, the channel configuration.
    channels: u8,
    frames: u32,
}

#[derive(Clone, Copy)]
struct Frame {
    format: Format,
    len: u64,
    /// The bytes before the payload: for MP3, up to the end of the side information.
    header_len: u64,
}

impl Frame {
    fn at(file: &mut Bytes, offset: u64) -> Result<Option<Self>, Fault> {
        let header: [u8; 7] = file.array(offset)?;
        Ok(match header {
            [0xff, second, ..] if second & 0xf6 == 0xf0 => Self::aac(header),
            [0xff, second, ..] if second & 0xe0 == 0xe0 => Self::mp3(header),
            _ => None,
        })
    }

    fn aac(header: [u8; 7]) -> Option<Self> {
        let rate = *AAC_RATES.get(usize::from(header[2] >> 2 & 15))?;
        let format = Format { layer: 0, rate, channels: (big(&header, 2, 2) >> 6 & 7) as u8, frames: 1024 };
        let (len, header_len) = (big(&header, 3, 3) >> 5 & 0x1fff, if header[1] & 1 == 0 { 9 } else { 7 });
        (len > header_len).then_some(Self { format, len, header_len })
    }

    fn mp3(header: [u8; 7]) -> Option<Self> {
        let (version, layer) = (header[1] >> 3 & 3, 4 - (header[1] >> 1 & 3));
        let halvings = [Some(2), None, Some(1), Some(0)][usize::from(version)]?;
        let rate = [44_100, 48_000, 32_000].get(usize::from(header[2] >> 2 & 3))? >> halvings;
        let kilobits: [u64; 14] = match (layer, halvings) {
            (3, 0) => [32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320],
            (2, 0) => [32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384],
            (2 | 3, _) => [8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160],
            _ => return None,
        };
        let kilobits = kilobits.get(usize::from(header[2] >> 4).checked_sub(1)?)?;
        let frames = if layer == 3 && halvings > 0 { 576 } else { 1152 };
        let channels = if header[3] >> 6 == 3 { 1 } else { 2 };
        let side_information = match (halvings, channels) {
            (0, 2) => 32,
            (0, _) | (_, 2) => 17,
            _ => 9,
        };
        Some(Self {
            format: Format { layer, rate, channels, frames },
            len: u64::from(frames) * kilobits * 125 / u64::from(rate) + u64::from(header[2] >> 1 & 1),
            header_len: 4 + side_information,
        })
    }
}

/// The first frame in `starts` that `run` more like it follow, or fewer up to exactly `end`.
fn find_frame(
    file: &mut Bytes,
    starts: Range<u64>,
    end: u64,
    run: u32,
) -> Result<Option<(u64, Frame)>, Fault> {
    let mut from = starts.start;
    while let Some(offset) = file.find(0xff, from, starts.end)? {
        if let Some(first) = Frame::at(file, offset)? {
            let (mut next, mut found) = (offset + first.len, 0);
            while found < run
                && let Some(frame) = Frame::at(file, next)?.filter(|frame| frame.format == first.format)
            {
                (next, found) = (next + frame.len, found + 1);
            }
            if found == run || next == end || (next > end && offset == starts.start && found > 0) {
                return Ok(Some((offset, first)));
            }
        }
        from = offset + 1;
    }
    Ok(None)
}

struct Frames {
    format: Format,
    end: u64,
    /// How many packets the file says it has, and the clip's length if it has them.
    stated: Option<(u32, i64)>,
    /// Frames of padding in the last packet.
    padding: i64,
}

pub(super) fn open(file: &mut Bytes, range: Range<u64>, tags: &Tags) -> Result<Header, Fault> {
    let starts = range.start..range.end.min(range.start + LEADING_JUNK);
    let (mut offset, first) = find_frame(file, starts, range.end, 4)?.ok_or(Fault::NotAudio)?;
    let format = first.format;
    let mut frames = Frames { format, end: range.end, stated: None, padding: 0 };
    let mut notes = tags.notes(format.rate);
    let mut delay = None;
    let (coding, channels) = match format.layer {
        0 => (Coding::Aac { configuration: format.channels }, aac_channels(format.channels)?),
        3 => (Coding::Mp3, ChannelMap::customary(format.channels.into())?),
        _ => return Err(Fault::Unsupported("MPEG layer II".into())),
    };
    let leader = file.table(offset, first.len)?;
    if format.layer == 3
        && let Some(summary) = Summary::read(&leader, first.header_len as usize)
    {
        offset += first.len;
        let (before, behind) = summary.gaps.unwrap_or((0, 0));
        delay = summary.gaps.map(|_| before + DECODER_DELAY);
        frames.padding = behind.saturating_sub(DECODER_DELAY) as i64;
        let length =
            |packets| (u64::from(packets) * u64::from(format.frames)).saturating_sub(before + behind);
        frames.stated = summary.packets.map(|packets| (packets, length(packets) as i64));
    }
    if delay.is_none()
        && let Some((before, length)) = tags.itunes_gap()
    {
        let before = before + if format.layer == 3 { DECODER_DELAY } else { 0 };
        let packets = before.saturating_add(length).div_ceil(format.frames.into());
        delay = Some(before);
        frames.stated = u32::try_from(packets).ok().map(|packets| (packets, length as i64));
    }
    if delay.is_none() && notes.looping.is_none() {
        notes.loop_warning = Some(match format.layer {
            0 => "raw AAC does not record its encoder's padding, so its loop has a gap; save it as M4A, Ogg Vorbis or FLAC".into(),
            _ => "this MP3 has no LAME tag to record its encoder's padding, so its loop has a gap; encode it again with LAME, or save it as Ogg Vorbis or FLAC".into(),
        });
    }
    let start = Place { frame: -(delay.unwrap_or(0) as i64), offset, ..Place::default() };
    Ok(Header { rate: format.rate, channels, coding, container: Box::new(frames), start, notes })
}

/// What an encoder writes in place of the first frame's audio.
struct Summary {
    packets: Option<u32>,
    /// The frames that it added before and after the sound.
    gaps: Option<(u64, u64)>,
}

impl Summary {
    fn read(frame: &[u8], header_len: usize) -> Option<Self> {
        let count = |bytes, at| Some(big(bytes, at, 4) as u32).filter(|&packets| packets > 0);
        if field(frame, 36, 4) == b"VBRI" {
            return Some(Self { packets: None, gaps: None });
        }
        let at = [header_len, header_len + 2]
            .into_iter()
            .find(|&at| matches!(field(frame, at, 4), b"Xing" | b"Info"))?;
        let flags = big(frame, at + 4, 4);
        let fields = [4, 4, 100, 4].iter().enumerate().filter(|(bit, _)| flags >> bit & 1 == 1);
        let lame = after(frame, at + 8 + fields.map(|(_, len)| len).sum::<usize>());
        let gaps = big(lame, 21, 3);
        Some(Self {
            packets: count(frame, at + 8).filter(|_| flags & 1 == 1),
            gaps: matches!(field(lame, 0, 4), b"LAME" | b"Lavf" | b"Lavc" | b"L3.9")
                .then_some((gaps >> 12, gaps & 0xfff)),
        })
    }
}

impl Frames {
    fn end(&self, place: &Place, cut_short: bool) -> Step {
        match self.stated {
            Some((packets, _)) if place.index + 1 < packets => {
                Step::End { frames: place.frame, flaw: Some(CUT_SHORT) }
            }
            // Encoders differ by a packet or two in what they count.
            Some((packets, frames)) if place.index <= packets.saturating_add(2) => {
                Step::End { frames, flaw: (cut_short && place.index < packets).then_some(CUT_SHORT) }
            }
            _ => Step::End { frames: place.frame - self.padding, flaw: cut_short.then_some(CUT_SHORT) },
        }
    }
}

impl Container for Frames {
    fn step(&self, file: &mut Bytes, place: &mut Place, data: &mut Vec<u8>) -> Result<Step, Fault> {
        if place.offset >= self.end {
            return Ok(self.end(place, false));
        }
        let Some(frame) = Frame::at(file, place.offset)?.filter(|frame| frame.format == self.format) else {
            return Ok(match find_frame(file, place.offset + 1..self.end, self.end, 2)? {
                Some((offset, _)) => {
                    place.offset = offset;
                    Step::Lost(0)
                }
                None => self.end(place, false),
            });
        };
        if place.offset + frame.len > self.end {
            return Ok(self.end(place, true));
        }
        let skip = if self.format.layer == 0 { frame.header_len } else { 0 };
        file.append(place.offset + skip, frame.len - skip, data)?;
        place.offset += frame.len;
        place.index += 1;
        Ok(Step::Packet(self.format.frames))
    }
}
