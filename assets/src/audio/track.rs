//! A file that has been measured, and can be decoded from any frame.

use cuewire_dsp::{Pcm, SampleRate, Samples};

use super::bytes::Bytes;
use super::channels::ChannelMap;
use super::codec::Coding;
use super::container::{self, Container, Header, Place, Step};
use super::notes::Notes;
use super::{Fault, limits};

/// Frames between bookmarks, at least: 64 kB of them in an hour.
const BOOKMARK_SPACING: i64 = 1 << 16;

pub(crate) struct Track {
    pub rate: SampleRate,
    pub channels: ChannelMap,
    pub frames: u64,
    pub(super) coding: Coding,
    pub(super) container: Box<dyn Container>,
    pub(super) pre_roll: i64,
    /// The first is the start of the file.
    bookmarks: Vec<Place>,
}

impl Track {
    /// Reads the headers and counts the frames that are really there, without decoding them.
    pub fn measure(file: &mut Bytes) -> Result<(Self, Notes), Fault> {
        let Header { rate, channels, coding, container, start, mut notes } = container::open(file)?;
        if !limits::RATES.contains(&rate) {
            return Err(Fault::Rate(rate));
        }
        let mut bookmarks = vec![start];
        let mut place = container.locate(i64::MAX).unwrap_or(start);
        let (mut packet, mut smallest_packet) = (Vec::new(), usize::MAX);
        let mut first_damage = None;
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
                    smallest_packet = smallest_packet.min(packet.len());
                    place.frame += i64::from(frames);
                }
                Step::Lost(frames) => {
                    first_damage.get_or_insert(place.frame.max(0));
                    place.frame += i64::from(frames);
                }
                Step::End { frames, flaw } => break (frames.min(Pcm::MAX_FRAMES as i64), flaw),
            }
        };
        if frames <= 0 {
            return Err(flaw.map_or(Fault::Empty, |flaw| Fault::damaged(format!("{flaw}, before any audio"))));
        }
        notes.warnings.extend(first_damage.map(|frame| damage_warning(frame as u64, SampleRate(rate))));
        notes.warnings.extend(flaw.map(|flaw| format!("{flaw}: {frames} frames are used")));
        bookmarks.shrink_to_fit();
        let pre_roll = coding.pre_roll(smallest_packet);
        let (rate, frames) = (SampleRate(rate), frames as u64);
        Ok((Self { rate, channels, frames, coding, container, pre_roll, bookmarks }, notes))
    }

    /// A packet that starts at or before `frame`, or else the first.
    pub(super) fn place_before(&self, frame: i64) -> Place {
        let later = || self.bookmarks.partition_point(|place| place.frame <= frame);
        self.container.locate(frame).unwrap_or_else(|| self.bookmarks[later().saturating_sub(1)])
    }

    /// The bytes that this many decoded frames take.
    pub fn decoded_bytes(&self, frames: u64) -> u64 {
        frames * self.channels.speakers.count() as u64 * if self.coding.fits_16_bits() { 2 } else { 4 }
    }

    /// The size of its tables.
    pub fn memory_bytes(&self) -> usize {
        let headers = if let Coding::Vorbis { packets, .. } = &self.coding { packets.setup.len() } else { 0 };
        size_of_val(&self.bookmarks[..]) + self.container.memory_bytes() + headers
    }

    pub fn clip(&self, samples: Samples) -> Pcm {
        Pcm { rate: self.rate, speakers: self.channels.speakers, frames: self.frames, samples }
    }
}

pub(crate) fn damage_warning(frame: u64, rate: SampleRate) -> String {
    format!(
        "it is damaged from {:.2} s on, and what cannot be decoded is left silent or out",
        frame as f64 / rate.hz()
    )
}
