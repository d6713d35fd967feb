//! FLAC in its own container.

use symphonia::core::checksum::{Crc8Ccitt, Crc16Ansi};
use symphonia::core::io::Monitor;

use super::{CUT_SHORT, Container, Header, Place, Step, id3};
use crate::audio::Fault;
use crate::audio::bytes::{Bytes, big};
use crate::audio::channels::ChannelMap;
use crate::audio::codec::Coding;
use crate::audio::notes::Tags;

const STREAM_INFO: u8 = 0;
pub(super) const COMMENTS: u8 = 4;

/// The block that describes the whole stream.
pub(super) struct StreamInfo(pub [u8; 34]);

impl StreamInfo {
    pub fn rate(&self) -> u32 {
        (big(&self.0, 10, 3) >> 4) as u32
    }

    fn channel_count(&self) -> u64 {
        u64::from(self.0[12] >> 1 & 7) + 1
    }

    fn bits(&self) -> u64 {
        (big(&self.0, 12, 2) >> 4 & 31) + 1
    }

    pub fn channels(&self, tags: &Tags) -> Result<ChannelMap, Fault> {
        let mask = tags
            .get("WAVEFORMATEXTENSIBLECHANNELMASK")
            .and_then(|text| u32::from_str_radix(text.get(2..)?, 16).ok());
        ChannelMap::from_mask(self.channel_count() as usize, mask.unwrap_or(0))
    }

    pub fn coding(&self) -> Coding {
        Coding::Flac { stream_info: self.0, bits: self.bits() as u32 }
    }
}

/// The header of one frame.
#[derive(Clone, Copy)]
pub(super) struct FrameHeader {
    pub frames: u32,
    /// Its number, and that of the frame which should follow.
    number: u64,
    next_number: u64,
    /// The bits that are the same in every frame of a file.
    format: [u8; 3],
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
        let rate_len = match sizes & 15 {
            12 => 1,
            13 | 14 => 2,
            _ => 0,
        };
        let mut crc = Crc8Ccitt::new(0);
        crc.process_buf_bytes(bytes.get(..6 + more + size_len + rate_len)?);
        let next_number = number + if sync == 0xf9 { u64::from(frames) } else { 1 };
        (crc.crc() == 0).then_some(Self {
            frames,
            number,
            next_number,
            format: [sync, sizes & 15, layout & 15],
        })
    }
}

struct Frames {
    end: u64,
    /// The bytes that one frame of all channels takes at most.
    frame_bytes: u64,
    /// 0 if the encoder did not know.
    stated_frames: i64,
}

pub(super) fn open(file: &mut Bytes, start: u64) -> Result<Header, Fault> {
    let (mut info, mut tags) = (None, Tags::default());
    let mut offset = start + 4;
    loop {
        let header: [u8; 4] = file.array(offset)?;
        let len = big(&header, 1, 3);
        if offset + 4 + len > file.len() {
            return Err(Fault::damaged("it ends inside its headers"));
        }
        match header[0] & 0x7f {
            STREAM_INFO if len == 34 && info.is_none() => info = Some(StreamInfo(file.array(offset + 4)?)),
            STREAM_INFO => return Err(Fault::damaged("its STREAMINFO block is wrong")),
            COMMENTS => tags.add_comments(&file.table(offset + 4, len)?),
            _ => {}
        }
        offset += 4 + len;
        if header[0] & 0x80 != 0 {
            break;
        }
    }
    let info = info.ok_or(Fault::damaged("it has no STREAMINFO block"))?;
    let frames = Frames {
        end: id3::before_trailing(file)?,
        frame_bytes: info.channel_count() * (info.bits() / 8 + 2),
        stated_frames: (big(&info.0, 13, 5) & 0xf_ffff_ffff) as i64,
    };
    Ok(Header {
        rate: info.rate(),
        channels: info.channels(&tags)?,
        coding: info.coding(),
        container: Box::new(frames),
        start: Place { offset, ..Place::default() },
        notes: tags.notes(info.rate()),
    })
}

impl Frames {
    /// The first header in `from..to` that passes `wanted`.
    fn find(
        &self,
        file: &mut Bytes,
        mut from: u64,
        to: u64,
        wanted: &dyn Fn(FrameHeader) -> bool,
    ) -> Result<Option<u64>, Fault> {
        while let Some(offset) = file.find(0xff, from, to.min(self.end))? {
            if file.array::<1>(offset + 1)?[0] & 0xfe == 0xf8
                && FrameHeader::parse(&file.array::<16>(offset)?).is_some_and(wanted)
            {
                return Ok(Some(offset));
            }
            from = offset + 1;
        }
        Ok(None)
    }

    fn end(&self, place: &Place, cut_short: bool) -> Step {
        let cut_short = cut_short || place.frame < self.stated_frames;
        Step::End { frames: place.frame, flaw: cut_short.then_some(CUT_SHORT) }
    }
}

impl Container for Frames {
    // A frame does not state its size: it ends where the one with the next number starts.
    fn step(&self, file: &mut Bytes, place: &mut Place, data: &mut Vec<u8>) -> Result<Step, Fault> {
        let start = place.offset;
        let header = FrameHeader::parse(&file.array::<16>(start)?).filter(|_| start < self.end);
        let Some(header) = header else {
            let Some(found) = self.find(file, start + 1, self.end, &|_| true)? else {
                return Ok(self.end(place, false));
            };
            place.offset = found;
            return Ok(Step::Lost(0));
        };
        let limit = self.end.min(start + 4096 + 2 * u64::from(header.frames) * self.frame_bytes);
        let follows = |next: FrameHeader| next.format == header.format && next.number == header.next_number;
        let later = |next: FrameHeader| next.format == header.format && next.number > header.number;
        let next = match self.find(file, start + 6, limit, &follows)? {
            None => self.find(file, start + 6, self.end, &later)?,
            found => found,
        };
        place.offset = next.unwrap_or(self.end);
        file.append(start, place.offset.min(limit) - start, data)?;
        let mut crc = Crc16Ansi::new(0);
        crc.process_buf_bytes(data);
        // Junk after the last frame spoils its checksum, but then the stated length vouches for it.
        let completes = place.frame + i64::from(header.frames) == self.stated_frames;
        Ok(match next {
            _ if crc.crc() == 0 => Step::Packet(header.frames),
            Some(_) => Step::Lost(header.frames),
            None if completes && has_whole_frame(data) => Step::Packet(header.frames),
            None => self.end(place, true),
        })
    }
}

fn has_whole_frame(data: &[u8]) -> bool {
    let mut crc = Crc16Ansi::new(0);
    data.iter().any(|&byte| {
        crc.process_byte(byte);
        crc.crc() == 0
    })
}
