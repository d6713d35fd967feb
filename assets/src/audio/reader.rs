//! Decodes any run of a track's frames. Loading and streaming both come through here, so they cannot differ.

use std::sync::Arc;

use cuewire_dsp::Samples;

use super::Fault;
use super::bytes::Bytes;
use super::codec::{Decoder, Planes};
use super::container::{Place, Step};
use super::track::Track;

pub(crate) struct Reader {
    track: Arc<Track>,
    file: Bytes,
    decoder: Option<Box<dyn Decoder>>,
    /// The next packet.
    place: Place,
    packet: Vec<u8>,
    /// The last packet's frames, which end at `place`.
    planes: Planes,
    /// Where the last read ended.
    position: u64,
    /// The first frame that could not be decoded.
    pub first_damage: Option<u64>,
    /// How many samples were NaN or infinite, and became 0.
    pub not_finite: u64,
}

impl Reader {
    pub fn new(track: Arc<Track>, file: Bytes) -> Self {
        Self {
            planes: vec![Vec::new(); track.channels.speakers.count()],
            track,
            file,
            decoder: None,
            place: Place::default(),
            packet: Vec::new(),
            position: 0,
            first_damage: None,
            not_finite: 0,
        }
    }

    /// The frame from which it reads on without a seek.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// Decodes `count` frames from `first`, as planes of the narrowest type that holds them exactly.
    pub fn read(&mut self, first: u64, count: usize) -> Result<Samples, Fault> {
        let len = count * self.planes.len();
        if self.track.coding.fits_16_bits() {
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
        let end = first + count as u64;
        let period = self.track.coding.restart_every().unwrap_or(u64::MAX);
        if first != self.position {
            self.decoder = None;
        }
        self.position = first;
        while self.position < end {
            let segment = self.position - self.position % period;
            if self.decoder.is_none() || (self.position == segment && segment > 0) {
                self.restart(if period == u64::MAX { self.position } else { segment })?;
            }
            while self.place.frame <= self.position as i64 {
                self.decode_packet()?;
            }
            let stop = end.min(self.place.frame as u64).min(segment.saturating_add(period));
            let skip = self.planes[0].len() - (self.place.frame as u64 - self.position) as usize;
            for (channel, &source) in self.track.channels.sources[..self.planes.len()].iter().enumerate() {
                let run = &self.planes[source][skip..][..(stop - self.position) as usize];
                store(channel * count + (self.position - first) as usize, run);
            }
            self.position = stop;
        }
        Ok(())
    }

    /// Starts a new decoder far enough back that its output is right from `frame`.
    fn restart(&mut self, frame: u64) -> Result<(), Fault> {
        let from = frame as i64 - self.track.pre_roll;
        self.place = self.track.place_before(from);
        loop {
            let mut next = self.place;
            self.packet.clear();
            match self.track.container.step(&mut self.file, &mut next, &mut self.packet)? {
                Step::Packet(frames) | Step::Lost(frames) if next.frame + i64::from(frames) <= from => {
                    self.place = Place { frame: next.frame + i64::from(frames), ..next };
                }
                _ => break,
            }
        }
        self.decoder = Some(self.track.coding.decoder(self.track.rate.0, self.planes.len())?);
        Ok(())
    }

    fn decode_packet(&mut self) -> Result<(), Fault> {
        self.packet.clear();
        let (frames, decoded) =
            match self.track.container.step(&mut self.file, &mut self.place, &mut self.packet)? {
                Step::Packet(frames) => {
                    let decoded = self.decoder.as_mut().is_some_and(|decoder| {
                        decoder.decode(&self.packet, frames as usize, &mut self.planes)
                    });
                    // Pre-roll may fail for want of what came before it.
                    if !decoded && self.place.frame + i64::from(frames) > self.position as i64 {
                        self.first_damage.get_or_insert(self.place.frame.max(0) as u64);
                    }
                    (frames, decoded)
                }
                Step::Lost(frames) => (frames, false),
                // An MP3's stated length can reach a little past its last packet.
                Step::End { .. } => (1024, false),
            };
        for plane in &mut self.planes {
            if !decoded {
                plane.clear();
            }
            plane.resize(frames as usize, 0.0);
        }
        self.place.frame += i64::from(frames);
        Ok(())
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
