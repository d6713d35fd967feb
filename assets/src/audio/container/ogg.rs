//! Ogg streams. A [`Place`] is a page's offset and an index into its table of segments.

use super::ogg_page::{CONTINUED, FIRST, LAST, Page};
use super::xiph::{self, Timing};
use super::{CUT_SHORT, Container, Header, Place, Step};
use crate::audio::bytes::Bytes;
use crate::audio::{Fault, limits};

/// The pages of one stream, which is one link of a chained file.
#[derive(Clone, Copy)]
struct Link {
    serial: u64,
    /// The offset of its last page with data.
    last_data: u64,
    /// Whether its last page says so. The flag means nothing on any other.
    is_whole: bool,
    last_granule: Option<i64>,
    /// Where the next link's audio starts.
    next: Option<u64>,
}

impl Link {
    fn scan(file: &mut Bytes, first: &Page) -> Result<Self, Fault> {
        let mut link = Self {
            serial: first.serial(),
            last_data: first.offset,
            is_whole: false,
            last_granule: None,
            next: None,
        };
        let (mut offset, mut past_first_pages) = (first.end(), false);
        while let Some(page) = Page::find(file, offset, u64::MAX)? {
            if past_first_pages && page.has(FIRST) && starts_audio(file, &page)? {
                link.next = Some(page.offset);
                break;
            }
            past_first_pages |= !page.has(FIRST);
            offset = page.end();
            if page.serial() != link.serial {
                continue;
            }
            link.is_whole = page.has(LAST) || (link.is_whole && !page.has_data());
            // Some writers leave a granule at 0.
            let is_stated = page.granule() > 0 || (page.granule() == 0 && link.last_granule <= Some(0));
            if is_stated || page.has_data() {
                link.last_granule = is_stated.then(|| page.granule());
            }
            if page.has_data() {
                link.last_data = page.offset;
            }
        }
        Ok(link)
    }
}

fn starts_audio(file: &mut Bytes, page: &Page) -> Result<bool, Fault> {
    Ok(xiph::is_audio(&file.array::<8>(page.offset_of(0))?))
}

enum Found {
    Packet,
    Gap,
    End,
}

/// Appends the next packet of one logical stream to `data`. Afterwards `place` is on the page where it ended.
fn next_packet(file: &mut Bytes, link: &Link, place: &mut Place, data: &mut Vec<u8>) -> Result<Found, Fault> {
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
        let (mut expected, mut skipped) = (page.end(), false);
        let next = loop {
            let Some(found) = Page::find(file, expected, link.last_data + 1)? else { return Ok(Found::End) };
            skipped |= found.offset != expected;
            if found.serial() == link.serial {
                break found;
            }
            expected = found.end();
        };
        // With no page missing, the lengths of the segments tell more surely than the flag whether a packet goes on.
        let is_next = next.follows(&page);
        page = next;
        (place.offset, place.index) = (page.offset, 0);
        if !is_next {
            lost |= skipped;
            if !page.has(CONTINUED) && (lost || !data.is_empty()) {
                return Ok(Found::Gap);
            }
            lost |= page.has(CONTINUED) && data.is_empty();
        }
    }
}

struct Packets {
    link: Link,
    timing: Timing,
    /// The granule of the clip's frame 0.
    origin: i64,
}

pub(super) fn open(file: &mut Bytes, start: u64) -> Result<Header, Fault> {
    let mut page = Page::at(file, start)?;
    loop {
        if !page.is_intact(file)? {
            return Err(Fault::damaged("its first pages are unreadable"));
        } else if starts_audio(file, &page)? {
            break;
        } else if !page.has(FIRST) {
            return Err(Fault::Unsupported("an Ogg file with no Vorbis, Opus or FLAC in it".into()));
        }
        page = Page::at(file, page.end())?;
    }
    let link = Link::scan(file, &page)?;
    let mut place = Place { offset: page.offset, ..Place::default() };
    let stream = xiph::read_headers(&mut || {
        let mut packet = Vec::new();
        match next_packet(file, &link, &mut place, &mut packet)? {
            Found::Packet => Ok(packet),
            _ => Err(Fault::damaged("its headers are incomplete")),
        }
    })?;
    let mut packets = Packets { link, timing: stream.timing, origin: 0 };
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
        let known =
            (0..1 << 62).contains(&page.granule()) && !(self.link.is_whole && offset == self.link.last_data);
        Ok(if known { page.granule() - frames } else { 0 })
    }
}

impl Container for Packets {
    fn step(&self, file: &mut Bytes, place: &mut Place, data: &mut Vec<u8>) -> Result<Step, Fault> {
        loop {
            match next_packet(file, &self.link, place, data)? {
                Found::Packet if data.is_empty() => {}
                Found::Packet => {
                    return Ok(self
                        .timing
                        .frames(data, &mut place.carry)
                        .map_or(Step::Lost(0), Step::Packet));
                }
                Found::Gap => return Ok(Step::Lost(0)),
                Found::End if !self.link.is_whole => {
                    return Ok(Step::End { frames: place.frame, flaw: Some(CUT_SHORT) });
                }
                Found::End => {
                    let stated = self.link.last_granule.map_or(i64::MAX, |granule| granule - self.origin);
                    return Ok(Step::End { frames: place.frame.min(stated), flaw: None });
                }
            }
        }
    }

    fn following(&self, file: &mut Bytes, _: &Place) -> Result<Option<Header>, Fault> {
        self.link.next.map(|start| open(file, start)).transpose()
    }
}
