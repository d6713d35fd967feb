//! Ogg pages. A [`Place`] is a page's offset and an index into its table of segments.

use symphonia::core::checksum::Crc32;
use symphonia::core::io::Monitor;

use super::xiph::{self, Timing};
use super::{CUT_SHORT, Container, Header, Place, Step};
use crate::audio::bytes::{Bytes, little};
use crate::audio::{Fault, limits};

const HEADER_LEN: usize = 27;
const CONTINUED: u8 = 1;
const FIRST: u8 = 2;
const LAST: u8 = 4;

struct Page {
    offset: u64,
    header: [u8; HEADER_LEN + 255],
}

impl Page {
    fn at(file: &mut Bytes, offset: u64) -> Result<Self, Fault> {
        Ok(Self { offset, header: file.array(offset)? })
    }

    fn has(&self, flag: u8) -> bool {
        self.header[5] & flag != 0
    }

    /// The frames decoded by the end of the page's last whole packet.
    fn granule(&self) -> i64 {
        little(&self.header, 6, 8) as i64
    }

    fn serial(&self) -> u64 {
        little(&self.header, 14, 4)
    }

    fn segments(&self) -> &[u8] {
        &self.header[HEADER_LEN..][..self.header[HEADER_LEN - 1].into()]
    }

    /// Where a segment starts, or the page ends.
    fn offset_of(&self, segment: usize) -> u64 {
        let before: u64 = self.segments().iter().take(segment).map(|&len| u64::from(len)).sum();
        self.offset + (HEADER_LEN + self.segments().len()) as u64 + before
    }

    fn end(&self) -> u64 {
        self.offset_of(usize::MAX)
    }

    fn is_intact(&self, file: &mut Bytes) -> Result<bool, Fault> {
        if !self.header.starts_with(b"OggS\0") || self.end() > file.len() {
            return Ok(false);
        }
        let mut crc = Crc32::new(0);
        crc.process_buf_bytes(&self.header[..22]);
        crc.process_buf_bytes(&[0; 4]);
        file.visit(self.offset + 26, self.end() - self.offset - 26, &mut |piece| {
            crc.process_buf_bytes(piece)
        })?;
        Ok(u64::from(crc.crc()) == little(&self.header, 22, 4))
    }

    /// The first intact page from `offset` on.
    fn find(file: &mut Bytes, mut offset: u64) -> Result<Option<Self>, Fault> {
        while let Some(found) = file.find(b'O', offset, u64::MAX)? {
            let page = Self::at(file, found)?;
            if page.is_intact(file)? {
                return Ok(Some(page));
            }
            offset = found + 1;
        }
        Ok(None)
    }
}

enum Found {
    Packet,
    Gap,
    End,
}

/// Appends the next packet of one logical stream to `data`. Afterwards `place` is on the page where it ended.
fn next_packet(file: &mut Bytes, serial: u64, place: &mut Place, data: &mut Vec<u8>) -> Result<Found, Fault> {
    let mut page = Page::at(file, place.offset)?;
    // Set while passing over the rest of a packet whose start is lost.
    let mut lost = false;
    loop {
        let first = place.index as usize;
        let rest = page.segments().get(first..).unwrap_or_default();
        let ends_at = rest.iter().position(|&len| len < 255);
        let next = first + ends_at.map_or(rest.len(), |last| last + 1);
        place.index = next as u32;
        lost |= data.len() as u64 > limits::TABLE_BYTES;
        if !lost {
            file.append(page.offset_of(first), page.offset_of(next) - page.offset_of(first), data)?;
        }
        if ends_at.is_some() {
            return Ok(if lost { Found::Gap } else { Found::Packet });
        }
        if page.has(LAST) {
            return Ok(Found::End);
        }
        let mut expected = page.end();
        page = loop {
            let Some(found) = Page::find(file, expected)? else { return Ok(Found::End) };
            lost |= found.offset != expected;
            if found.serial() == serial {
                break found;
            }
            expected = found.end();
        };
        (place.offset, place.index) = (page.offset, 0);
        if !page.has(CONTINUED) && (lost || !data.is_empty()) {
            return Ok(Found::Gap);
        }
        lost |= page.has(CONTINUED) && data.is_empty();
    }
}

struct Packets {
    serial: u64,
    timing: Timing,
    /// The granule of the clip's frame 0.
    origin: i64,
}

pub(super) fn open(file: &mut Bytes, start: u64) -> Result<Header, Fault> {
    let mut page = Page::at(file, start)?;
    loop {
        if !page.is_intact(file)? {
            return Err(Fault::damaged("its first pages are unreadable"));
        } else if !page.has(FIRST) {
            return Err(Fault::Unsupported("an Ogg file with no Vorbis, Opus or FLAC in it".into()));
        } else if xiph::is_audio(&file.array::<8>(page.offset_of(0))?) {
            break;
        }
        page = Page::at(file, page.end())?;
    }
    let serial = page.serial();
    let mut place = Place { offset: page.offset, ..Place::default() };
    let stream = xiph::read_headers(&mut || {
        let mut packet = Vec::new();
        match next_packet(file, serial, &mut place, &mut packet)? {
            Found::Packet => Ok(packet),
            _ => Err(Fault::damaged("its headers are incomplete")),
        }
    })?;
    let mut packets = Packets { serial, timing: stream.timing, origin: 0 };
    // A stream cut from a longer one starts at a later granule; an earlier one marks frames to drop.
    let first_granule = packets.first_granule(file, place)?;
    packets.origin = first_granule.max(0) + stream.pre_skip;
    place.frame = first_granule - packets.origin;
    Ok(Header {
        rate: stream.rate,
        channels: stream.channels,
        coding: stream.coding,
        container: Box::new(packets),
        start: place,
        notes: stream.tags.notes(stream.rate),
    })
}

impl Packets {
    /// The granule at which decoding starts, worked back from the end of the first page of audio.
    fn first_granule(&self, file: &mut Bytes, mut place: Place) -> Result<i64, Fault> {
        let (mut first_page, mut frames) = (None, 0);
        while let Step::Packet(more) = self.step(file, &mut place, &mut Vec::new())?
            && *first_page.get_or_insert(place.offset) == place.offset
        {
            frames += i64::from(more);
        }
        let Some(offset) = first_page else { return Ok(0) };
        let page = Page::at(file, offset)?;
        // On a last page, a short granule trims the end instead.
        let known = (0..1 << 62).contains(&page.granule()) && !page.has(LAST);
        Ok(if known { page.granule() - frames } else { 0 })
    }
}

impl Container for Packets {
    fn step(&self, file: &mut Bytes, place: &mut Place, data: &mut Vec<u8>) -> Result<Step, Fault> {
        loop {
            match next_packet(file, self.serial, place, data)? {
                Found::Packet if data.is_empty() => {}
                Found::Packet => {
                    return Ok(self
                        .timing
                        .frames(data, &mut place.carry)
                        .map_or(Step::Lost(0), Step::Packet));
                }
                Found::Gap => return Ok(Step::Lost(0)),
                Found::End => {
                    let page = Page::at(file, place.offset)?;
                    if !page.has(LAST) {
                        return Ok(Step::End { frames: place.frame, flaw: Some(CUT_SHORT) });
                    }
                    let stated = if page.granule() < 0 { i64::MAX } else { page.granule() - self.origin };
                    let after = Page::at(file, page.end())?;
                    let chained = after.has(FIRST) && after.is_intact(file)?;
                    let flaw =
                        chained.then_some("it is several Ogg files joined, and only the first is read");
                    return Ok(Step::End { frames: place.frame.min(stated), flaw });
                }
            }
        }
    }
}
