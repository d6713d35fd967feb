//! Decodes any run of a track's frames. Loading and streaming both come through here, so they cannot differ.

use std::sync::Arc;

use cuewire_dsp::Samples;

use super::Fault;
use super::bytes::Bytes;
use super::codec::{Decoder, Planes, Start};
use super::container::{Place, Step};
use super::part::Part;
use super::track::Track;

pub(crate) struct Reader {
    track: Arc<Track>,
    file: Bytes,
    decoder: Option<Box<dyn Decoder>>,
    /// The next packet of the part that is being read.
    place: Place,
    packet: Vec<u8>,
    /// The last packet's frames, which end at `place`.
    planes: Planes,
    /// Where the last read ended.
    position: u64,
    /// It is reading whole parts, and holds them against their checksums.
    verifying: bool,
    /// The first frame that could not be decoded.
    pub first_damage: Option<u64>,
    /// How many samples were NaN or infinite, and became 0.
    pub not_finite: u64,
}

impl Reader {
    pub fn new(track: Arc<Track>, file: Bytes) -> Self {
        Self {
            planes: Planes::new(),
            track,
            file,
            decoder: None,
            place: Place::default(),
            packet: Vec::new(),
            position: 0,
            verifying: false,
            first_damage: None,
            not_finite: 0,
        }
    }

    /// The frame from which it reads on without a seek.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// Decodes the whole track, and fails if it has a checksum that does not match.
    pub fn read_all(&mut self) -> Result<Samples, Fault> {
        self.verifying = true;
        let samples = self.read(0, self.track.frames as usize)?;
        self.verifying = false;
        Ok(samples)
    }

    /// Decodes what has a checksum without keeping it, and fails if that does not match.
    pub fn verify(&mut self) -> Result<(), Fault> {
        self.verifying = true;
        for (first, part) in self.track.clone().parts().iter().filter(|(_, part)| part.coding.has_checksum())
        {
            self.visit(*first, part.frames as usize, &mut |_, _| {})?;
        }
        self.verifying = false;
        Ok(())
    }

    /// Decodes `count` frames from `first`, as planes of the narrowest type that holds them exactly.
    pub fn read(&mut self, first: u64, count: usize) -> Result<Samples, Fault> {
        let len = count * self.track.speakers.count();
        if self.track.fits_16_bits() {
            let mut samples = zeros(len)?;
            self.visit(first, count, &mut |at, run| {
                samples[at..].iter_mut().zip(run).for_each(|(out, sample)| *out = (sample * 32768.0) as i16);
            })?;
            Ok(Samples::I16(samples))
        } else {
            let mut samples = zeros(len)?;
            self.visit(first, count, &mut |at, run| samples[at..at + run.len()].copy_from_slice(run))?;
            self.not_finite += silence_non_finite(&mut samples);
            Ok(Samples::F32(samples))
        }
    }

    /// Passes each decoded run of one channel to `store`, with its index among the planes.
    fn visit(&mut self, first: u64, count: usize, store: &mut dyn FnMut(usize, &[f32])) -> Result<(), Fault> {
        let (track, end) = (self.track.clone(), first + count as u64);
        if first != self.position {
            self.decoder = None;
        }
        self.position = first;
        while self.position < end {
            // From here on, frames are counted from the start of the part.
            let (origin, part) = track.part_at(self.position);
            let frame = self.position - origin;
            let period = part.coding.restart_every(part.pre_roll);
            let segment = period.map_or(0, |period| frame - frame % period);
            if self.decoder.is_none() || frame == segment {
                self.restart(part, if period.is_some() { segment } else { frame })?;
            }
            while self.place.frame <= frame as i64 {
                let start = self.place.frame.max(0) as u64;
                // Pre-roll may fail for want of what came before it.
                if !self.decode_packet(part)? && self.place.frame > frame as i64 {
                    self.first_damage.get_or_insert(origin + start);
                }
            }
            let segment_end = period.map_or(u64::MAX, |period| segment + period);
            let stop = (end - origin).min(self.place.frame as u64).min(segment_end).min(part.frames);
            let skip = self.planes[0].len() - (self.place.frame as u64 - frame) as usize;
            for (channel, source) in part.channels.sources_for(track.speakers).enumerate() {
                if let Some(source) = source {
                    let run = &self.planes[source][skip..][..(stop - frame) as usize];
                    store(channel * count + (self.position - first) as usize, run);
                }
            }
            self.position = origin + stop;
            // Damage has its own warning, and explains a wrong sum.
            let is_due = self.verifying && stop == part.frames && self.first_damage.is_none();
            if is_due && self.decoder.as_mut().is_some_and(|decoder| decoder.fails_checksum()) {
                return Err(Fault::Checksum);
            }
        }
        Ok(())
    }

    /// Starts a new decoder far enough back that its output is right from `frame`.
    fn restart(&mut self, part: &Part, frame: u64) -> Result<(), Fault> {
        let from = frame as i64 - part.pre_roll;
        self.place = part.place_before(from);
        loop {
            let mut next = self.place;
            self.packet.clear();
            match part.container.step(&mut self.file, &mut next, &mut self.packet)? {
                Step::Packet(frames) | Step::Lost(frames) if next.frame + i64::from(frames) <= from => {
                    self.place = Place { frame: next.frame + i64::from(frames), ..next };
                }
                _ => break,
            }
        }
        self.planes.resize(part.channels.speakers.count(), Vec::new());
        self.decoder = Some(part.coding.decoder(Start {
            rate: self.track.rate.0,
            channels: self.planes.len(),
            mid_stream: part.starts_before(&self.place),
            verify: self.verifying && part.coding.has_checksum(),
        })?);
        Ok(())
    }

    /// Returns `false` if the decoder refused the packet.
    fn decode_packet(&mut self, part: &Part) -> Result<bool, Fault> {
        self.packet.clear();
        let step = part.container.step(&mut self.file, &mut self.place, &mut self.packet)?;
        let frames = match step {
            Step::Packet(frames) | Step::Lost(frames) => frames as usize,
            // An MP3's stated length can reach a little past its last packet.
            Step::End { .. } => 1024,
        };
        let decoded = self.decoder.as_mut().is_some_and(|decoder| match step {
            Step::Packet(_) => decoder.decode(&self.packet, frames, &mut self.planes),
            _ => {
                decoder.note_gap();
                false
            }
        });
        for plane in &mut self.planes {
            if !decoded {
                plane.clear();
            }
            plane.resize(frames, 0.0);
        }
        self.place.frame += frames as i64;
        Ok(decoded || !matches!(step, Step::Packet(_)))
    }
}

/// Running out of memory is an error, and not the end of the game.
fn zeros<T: Clone + Default>(len: usize) -> Result<Box<[T]>, Fault> {
    let mut samples = Vec::new();
    samples.try_reserve_exact(len).map_err(|_| Fault::Io(std::io::ErrorKind::OutOfMemory.into()))?;
    samples.resize(len, T::default());
    Ok(samples.into_boxed_slice())
}

/// Returns how many there were.
pub(super) fn silence_non_finite(samples: &mut [f32]) -> u64 {
    samples.iter_mut().filter(|sample| !sample.is_finite()).map(|sample| *sample = 0.0).count() as u64
}
