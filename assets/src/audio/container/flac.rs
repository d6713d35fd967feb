//! FLAC in its own container.

use symphonia_core::checksum::Crc16Ansi;
use symphonia_core::io::Monitor;

use super::flac_frame::FrameHeader;
use super::{CUT_SHORT, Container, Header, Place, Step, id3, wav};
use crate::audio::Fault;
use crate::audio::bytes::{Bytes, after, big, little};
use crate::audio::channels::ChannelMap;
use crate::audio::codec::{Coding, FlacFormat, StreamInfo};
use crate::audio::notes::{Notes, Tags};

const STREAM_INFO: u8 = 0;
const APPLICATION: u8 = 2;
pub(super) const COMMENTS: u8 = 4;

/// A [`Place`]'s index once the frames have stopped at another file that is joined on.
const AT_NEXT_FILE: u32 = 1;

pub(super) fn channels(format: FlacFormat, tags: &Tags) -> Result<ChannelMap, Fault> {
    let mask = tags
        .get("WAVEFORMATEXTENSIBLECHANNELMASK")
        .and_then(|text| u32::from_str_radix(text.get(2..)?, 16).ok());
    ChannelMap::from_mask(format.channels.into(), mask.unwrap_or(0))
}

struct Frames {
    end: u64,
    info: StreamInfo,
    /// That of the first frame. The part ends where it changes.
    format: FlacFormat,
}

pub(super) fn open(file: &mut Bytes, start: u64) -> Result<Header, Fault> {
    let (mut info, mut tags, mut sampler_loop) = (None, Tags::default(), None);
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
            // A chunk that was kept from the WAV it was made of.
            APPLICATION if &file.array(offset + 4)? == b"riffsmpl" => {
                sampler_loop = wav::sampler_loop(after(&file.table(offset + 4, len.min(72))?, 12), little);
            }
            _ => {}
        }
        offset += 4 + len;
        if header[0] & 0x80 != 0 {
            break;
        }
    }
    let info = info.ok_or(Fault::damaged("it has no STREAMINFO block"))?;
    let mut notes = tags.notes(info.format().rate);
    notes.loop_hint = notes.loop_hint.or(sampler_loop);
    Ok(Header { notes, ..part(file, offset, info, &tags)? })
}

fn part(file: &mut Bytes, offset: u64, info: StreamInfo, tags: &Tags) -> Result<Header, Fault> {
    let stated = info.format();
    let first = FrameHeader::parse(&file.array::<16>(offset)?).map_or(stated, |first| first.format(stated));
    let format = FlacFormat { rate: first.rate, ..stated };
    Ok(Header {
        rate: stated.rate,
        channels: channels(stated, tags)?,
        coding: Coding::Flac(info),
        container: Box::new(Frames { end: id3::before_trailing(file, &mut Tags::default())?, info, format }),
        start: Place { offset, ..Place::default() },
        notes: Notes::default(),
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

    /// Where the frame after the one at `start` begins. A frame does not state its size.
    fn next_frame(
        &self,
        file: &mut Bytes,
        header: FrameHeader,
        start: u64,
        limit: u64,
        end: u64,
    ) -> Result<Option<u64>, Fault> {
        let (from, limit) = (start + 6, limit.min(end));
        if let Some(next) =
            self.find(file, from, limit, &|next| next.is_like(&header) && next.follows(&header))?
        {
            return Ok(Some(next));
        }
        // A change of format is believed if this frame's checksum ends there.
        if let Some(next) = self.find(file, from, limit, &|next| next.follows(&header))?
            && is_intact(&file.table(start, next - start)?)
        {
            return Ok(Some(next));
        }
        self.find(file, from, end, &|next| next.is_like(&header) && next.is_after(&header))
    }

    fn end(&self, place: &Place, cut_short: bool) -> Step {
        let cut_short = cut_short || place.frame < self.info.frames() as i64;
        Step::End { frames: place.frame, flaw: cut_short.then_some(CUT_SHORT) }
    }

    fn header_at(&self, file: &mut Bytes, offset: u64) -> Result<Option<FrameHeader>, Fault> {
        Ok(FrameHeader::parse(&file.array::<16>(offset)?).filter(|_| offset < self.end))
    }
}

impl Container for Frames {
    fn step(&self, file: &mut Bytes, place: &mut Place, data: &mut Vec<u8>) -> Result<Step, Fault> {
        let start = place.offset;
        if place.index == AT_NEXT_FILE {
            return Ok(self.end(place, false));
        }
        let Some(header) = self.header_at(file, start)? else {
            let Some(found) = self.find(file, start + 1, self.end, &|_| true)? else {
                return Ok(self.end(place, false));
            };
            place.offset = found;
            return Ok(Step::Lost(0));
        };
        let format = header.format(self.info.format());
        let frame_bytes = u64::from(format.channels) * u64::from(format.bits / 8 + 2);
        let limit = self.end.min(start + 4096 + 2 * u64::from(header.frames) * frame_bytes);
        let completes = place.frame + i64::from(header.frames) == self.info.frames() as i64;
        let next_file = if completes { file.search(b"fLaC\0\0\0\x22", start, self.end)? } else { None };
        let next = self.next_frame(file, header, start, limit, next_file.unwrap_or(self.end))?;
        let stop = next.or(next_file).unwrap_or(self.end);
        file.append(start, stop.min(limit) - start, data)?;
        // Junk after the last frame spoils its checksum, but then the stated length vouches for it, if there is one.
        let may_be_last = next.is_none() && (completes || self.info.frames() == 0);
        let is_whole = is_intact(data) || (may_be_last && has_whole_frame(data));
        if is_whole && format != self.format {
            return Ok(Step::End { frames: place.frame, flaw: None });
        }
        place.offset = stop;
        if next.is_none() && next_file.is_some() {
            place.index = AT_NEXT_FILE;
        }
        Ok(match next {
            _ if is_whole => Step::Packet(header.frames),
            Some(_) => Step::Lost(header.frames),
            None => self.end(place, true),
        })
    }

    fn following(&self, file: &mut Bytes, end: &Place) -> Result<Option<Header>, Fault> {
        if end.index == AT_NEXT_FILE {
            return open(file, end.offset).map(Some);
        }
        let Some(header) = self.header_at(file, end.offset)? else { return Ok(None) };
        let frames = self.info.frames().saturating_sub(end.frame as u64);
        let info = self.info.of_part(header.format(self.info.format()), frames);
        part(file, end.offset, info, &Tags::default()).map(Some)
    }
}

fn is_intact(frame: &[u8]) -> bool {
    let mut crc = Crc16Ansi::new(0);
    crc.process_buf_bytes(frame);
    crc.crc() == 0
}

fn has_whole_frame(data: &[u8]) -> bool {
    let mut crc = Crc16Ansi::new(0);
    data.iter().any(|&byte| {
        crc.process_byte(byte);
        crc.crc() == 0
    })
}
