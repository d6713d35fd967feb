//! A file that has been measured, and can be decoded from any frame.

use cuewire_dsp::{Pcm, SampleRate, Samples, Speakers};

use super::bytes::Bytes;
use super::container::{self, Header};
use super::notes::Notes;
use super::part::Part;
use super::{Fault, limits};

pub(crate) struct Track {
    pub rate: SampleRate,
    pub speakers: Speakers,
    pub frames: u64,
    /// Each with its first frame. None is empty.
    parts: Vec<(u64, Part)>,
}

impl Track {
    /// One that is decoded elsewhere.
    #[cfg(feature = "transfer")]
    pub fn without_file(rate: SampleRate, speakers: Speakers, frames: u64) -> Self {
        Self { rate, speakers, frames, parts: Vec::new() }
    }

    /// Reads the headers, and measures each part.
    pub fn measure(file: &mut Bytes) -> Result<(Self, Notes), Fault> {
        let mut header = container::open(file)?;
        if !limits::RATES.contains(&header.rate) {
            return Err(Fault::Rate(header.rate));
        }
        let mut notes = std::mem::take(&mut header.notes);
        let mut track =
            Self { rate: SampleRate(header.rate), speakers: Speakers::MONO, frames: 0, parts: Vec::new() };
        let flaw = track.add_parts(file, header, &mut notes)?;
        if track.frames == 0 {
            return Err(flaw.map_or(Fault::Empty, |flaw| Fault::damaged(format!("{flaw}, before any audio"))));
        }
        notes.warnings.extend(flaw.map(|flaw| format!("{flaw}: {} frames are used", track.frames)));
        Ok((track, notes))
    }

    /// Returns the first reason why they are not all of the file.
    fn add_parts(
        &mut self,
        file: &mut Bytes,
        mut header: Header,
        notes: &mut Notes,
    ) -> Result<Option<String>, Fault> {
        let (mut flaw, mut first_damage, mut high_efficiency) = (None, None, false);
        for count in 1.. {
            let rate = header.rate;
            let (part, found) = Part::measure(file, header)?;
            let following = part.container.following(file, &found.end);
            first_damage = first_damage.or(found.first_damage.map(|frame| self.frames + frame));
            high_efficiency |= found.high_efficiency;
            flaw = flaw.or(self.add(part, rate).err()).or(found.flaw.map(String::from));
            if self.frames > Pcm::MAX_FRAMES {
                return Err(Fault::TooLong);
            }
            let cause = match following {
                Ok(None) => break,
                Ok(Some(next)) if count < limits::PARTS => {
                    header = next;
                    continue;
                }
                Ok(Some(_)) => format!("it has more than {} parts", limits::PARTS),
                Err(fault @ Fault::Io(_)) => return Err(fault),
                Err(fault) => format!("its part at {:.2} s cannot be read ({fault})", self.seconds()),
            };
            flaw.get_or_insert(cause);
            break;
        }
        notes.warnings.extend(first_damage.map(|frame| damage_warning(frame, self.rate)));
        if high_efficiency {
            notes.warnings.push("only the lower band of HE-AAC is decoded; save it as AAC-LC or Opus".into());
        }
        Ok(flaw)
    }

    /// Appends a part, or says why it cannot join the others.
    fn add(&mut self, part: Part, rate: u32) -> Result<(), String> {
        if part.frames == 0 {
            return Ok(());
        }
        let speakers = match (self.speakers, part.channels.speakers) {
            (Speakers::MONO, only) | (only, Speakers::MONO) => only,
            (ours, theirs) => Speakers(ours.0 | theirs.0),
        };
        let change = if rate != self.rate.0 {
            format!("its rate changes from {} to {rate} Hz", self.rate.0)
        } else if !speakers.is_possible() {
            "its speakers change".into()
        } else {
            let first = self.frames;
            (self.speakers, self.frames) = (speakers, first + part.frames);
            self.parts.push((first, part));
            return Ok(());
        };
        Err(format!("{change} at {:.2} s, and that part is left out", self.seconds()))
    }

    fn seconds(&self) -> f64 {
        self.frames as f64 / self.rate.hz()
    }

    /// The part that holds `frame`, and its first frame.
    pub(super) fn part_at(&self, frame: u64) -> (u64, &Part) {
        let (first, part) = &self.parts[self.parts.partition_point(|(first, _)| *first <= frame) - 1];
        (*first, part)
    }

    /// Each part, with its first frame.
    pub(super) fn parts(&self) -> &[(u64, Part)] {
        &self.parts
    }

    /// Whether 16 bits hold every sample exactly.
    pub fn fits_16_bits(&self) -> bool {
        self.parts.iter().all(|(_, part)| part.coding.fits_16_bits())
    }

    /// The bytes that this many decoded frames take.
    pub fn decoded_bytes(&self, frames: u64) -> u64 {
        frames * self.speakers.count() as u64 * if self.fits_16_bits() { 2 } else { 4 }
    }

    /// The size of its tables.
    pub fn memory_bytes(&self) -> usize {
        self.parts.iter().map(|(_, part)| part.memory_bytes()).sum()
    }

    pub fn clip(&self, samples: Samples) -> Pcm {
        Pcm { rate: self.rate, speakers: self.speakers, frames: self.frames, samples }
    }
}

pub(crate) fn damage_warning(frame: u64, rate: SampleRate) -> String {
    format!(
        "it is damaged from {:.2} s on, and what cannot be decoded is left silent or out",
        frame as f64 / rate.hz()
    )
}
