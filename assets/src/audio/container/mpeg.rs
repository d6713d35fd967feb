//! MP3 and raw AAC: frames that each start with a sync word.

use std::ops::Range;

use super::mpeg_frame::{Format, Frame, Search, find_frame, free_len};
use super::{CUT_SHORT, Container, Header, Place, Step, id3};
use crate::audio::Fault;
use crate::audio::bytes::{Bytes, after, big, field};
use crate::audio::channels::ChannelMap;
use crate::audio::codec::{AacConfig, Coding, Mp3Decoder, Mp3Frame};
use crate::audio::notes::Tags;

/// How far into a file the first frame may lie.
const LEADING_JUNK: u64 = 1 << 17;
/// Frames by which an MP3 decoder delays its output.
const DECODER_DELAY: u64 = 529;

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
    let search = Search { run: 4, free_len: 0, whole_file: true };
    let mut found = find_frame(file, starts.clone(), range.end, search)?;
    if found.is_none()
        && let Some(free_len) = free_len(file, starts.clone(), range.end)?
    {
        found = find_frame(file, starts, range.end, Search { free_len, ..search })?;
    }
    part(file, found.ok_or(Fault::NotAudio)?, range.end, tags)
}

fn part(file: &mut Bytes, (mut offset, first): (u64, Frame), end: u64, tags: &Tags) -> Result<Header, Fault> {
    let format = first.format;
    let mut frames = Frames { format, end, stated: None, padding: 0 };
    let mut notes = tags.notes(format.rate);
    let mut delay = None;
    let leader = file.table(offset, first.len)?;
    let (coding, channels) = match format.layer {
        0 if big(&leader, 6, 1) & 3 != 0 => {
            return Err(Fault::Unsupported("raw AAC with several packets in a frame".into()));
        }
        0 => {
            let packet = after(&leader, first.header_len as usize);
            let config = AacConfig::of_stream(format.rate, format.configuration, packet)?;
            (config.coding(), config.channels()?)
        }
        3 => (Coding::Mp3(Mp3Decoder::default()), ChannelMap::customary(Mp3Frame(&leader).channels())?),
        _ => return Err(Fault::Unsupported("MPEG layer II".into())),
    };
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
    /// The first frame of any format from `offset` on.
    fn find(&self, file: &mut Bytes, offset: u64) -> Result<Option<(u64, Frame)>, Fault> {
        let search = Search { run: 2, free_len: self.format.free_len, whole_file: false };
        find_frame(file, offset..self.end, self.end, search)
    }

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
        // Files that are joined keep their tags.
        if &file.array(place.offset)? == b"TAG" {
            place.offset += 128;
        }
        if matches!(file.array(place.offset)?, [b'I', b'D', b'3', 2..=4, 0]) {
            place.offset = id3::skip_leading(file, place.offset, &mut Tags::default())?;
        }
        if place.offset >= self.end {
            return Ok(self.end(place, false));
        }
        let frame = Frame::at(file, place.offset, self.format.free_len)?;
        let Some(frame) = frame.filter(|frame| frame.format == self.format) else {
            return Ok(match self.find(file, place.offset)? {
                Some((offset, _)) if offset > place.offset => {
                    place.offset = offset;
                    Step::Lost(0)
                }
                _ => self.end(place, false),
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

    fn following(&self, file: &mut Bytes, end: &Place) -> Result<Option<Header>, Fault> {
        let found = self
            .find(file, end.offset)?
            .filter(|(offset, frame)| *offset == end.offset && frame.format != self.format);
        found.map(|found| part(file, found, self.end, &Tags::default())).transpose()
    }
}
