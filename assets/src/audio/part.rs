//! A run of packets that share one set of headers. Most files are one part; a chained Ogg file has several.

use cuewire_dsp::Pcm;

use super::Fault;
use super::bytes::Bytes;
use super::channels::ChannelMap;
use super::codec::{Coding, PacketScan};
use super::container::{Container, Header, Place, Step};

/// Frames between bookmarks, at least: 64 kB of them in an hour.
const BOOKMARK_SPACING: i64 = 1 << 16;

pub(super) struct Part {
    pub channels: ChannelMap,
    pub frames: u64,
    pub coding: Coding,
    pub container: Box<dyn Container>,
    /// Frames to decode and drop before a new decoder's output is right.
    pub pre_roll: i64,
    /// The first is the start of the part.
    bookmarks: Vec<Place>,
}

/// What measuring a part has found besides its length.
pub(super) struct ScanResults {
    pub first_damage: Option<u64>,
    /// Why it is not all there.
    pub flaw: Option<&'static str>,
    pub high_efficiency: bool,
    /// Where its packets stop.
    pub end: Place,
}

impl Part {
    /// Counts the frames that are really there, without decoding them.
    pub fn measure(file: &mut Bytes, header: Header) -> Result<(Self, ScanResults), Fault> {
        let Header { rate, mut channels, mut coding, container, start, .. } = header;
        let mut bookmarks = vec![start];
        let mut place = container.locate(i64::MAX).unwrap_or(start);
        let (mut packet, mut survey, mut first_damage) = (Vec::new(), PacketScan::default(), None);
        let (frames, flaw) = loop {
            if place.frame > Pcm::MAX_FRAMES as i64 {
                return Err(Fault::TooLong);
            }
            if bookmarks.last().is_some_and(|last| place.frame - last.frame >= BOOKMARK_SPACING) {
                bookmarks.push(place);
            }
            packet.clear();
            match container.step(file, &mut place, &mut packet)? {
                Step::Packet(frames) => {
                    survey.add(&coding, &packet);
                    place.frame += i64::from(frames);
                }
                Step::Lost(frames) => {
                    first_damage.get_or_insert(place.frame.max(0) as u64);
                    place.frame += i64::from(frames);
                }
                Step::End { frames, flaw } => break (frames.clamp(0, Pcm::MAX_FRAMES as i64) as u64, flaw),
            }
        };
        match &mut coding {
            Coding::Mp3(decoder) => (*decoder, channels) = survey.mp3()?,
            Coding::Flac(info) if first_damage.is_some() || info.frames() != frames => info.forget_checksum(),
            _ => {}
        }
        bookmarks.shrink_to_fit();
        let pre_roll = coding.pre_roll(&survey);
        let high_efficiency = survey.is_high_efficiency(&coding, rate);
        let findings = ScanResults { first_damage, flaw, high_efficiency, end: place };
        Ok((Self { channels, frames, coding, container, pre_roll, bookmarks }, findings))
    }

    /// A packet that starts at or before `frame`, or else the first.
    pub fn place_before(&self, frame: i64) -> Place {
        let later = || self.bookmarks.partition_point(|place| place.frame <= frame);
        self.container.locate(frame).unwrap_or_else(|| self.bookmarks[later().saturating_sub(1)])
    }

    /// Whether any packet lies before `place`.
    pub fn starts_before(&self, place: &Place) -> bool {
        self.bookmarks[0].frame < place.frame
    }

    /// The size of its tables.
    pub fn memory_bytes(&self) -> usize {
        let headers = if let Coding::Vorbis { packets, .. } = &self.coding { packets.setup.len() } else { 0 };
        size_of_val(&self.bookmarks[..]) + self.container.memory_bytes() + headers
    }
}
