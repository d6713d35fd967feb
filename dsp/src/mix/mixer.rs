//! The voices and their sum.

use std::sync::Arc;

use super::{BusBuffers, Gains, Ramp, Route, Simd, Slot, Tone, VoiceStart};
use crate::playhead::{ONE, glide_distance};
use crate::{CELL, Feed, LoopRegion, MAX_CHANNELS, Pcm, SampleRate, Samples};

struct Voice {
    pcm: Arc<Pcm>,
    looping: Option<LoopRegion>,
    at: usize,
    position: i64,
    steps: [u64; 2],
    gains: [Gains; 2],
    route: Route,
    tone: Tone,
    poles: [[f32; 2]; MAX_CHANNELS],
    ramps: [Ramp; 3],
    level: [f32; CELL],
    filled: usize,
    released: bool,
    finished: bool,
}

impl Voice {
    fn fill(&mut self, to: usize) {
        for frame in self.filled..to {
            self.level[frame] = self.ramps.iter().map(|ramp| ramp.value_after(0)).product();
            self.ramps = self.ramps.map(|ramp| ramp.after(1));
        }
        self.filled = self.filled.max(to);
    }

    fn sample(&self, feed: &mut dyn Feed, channel: usize, mut frame: i64) -> f32 {
        if let Some(region) = self.looping.filter(|region| frame >= region.end as i64) {
            frame = region.start as i64 + (frame - region.start as i64) % (region.end - region.start) as i64;
        }
        if frame < 0 || frame >= self.pcm.frames as i64 {
            return 0.0;
        }
        let index = channel * self.pcm.frames as usize + frame as usize;
        match &self.pcm.samples {
            Samples::I16(samples) => f32::from(samples[index]) / 32768.0,
            Samples::F32(samples) => samples[index],
            Samples::External(_) => {
                let mut out = [0.0];
                feed.read(&self.pcm, channel, frame as u64, &mut out);
                out[0]
            }
        }
    }

    fn mix(&mut self, buses: &mut BusBuffers, feed: &mut dyn Feed, rate: f32) {
        self.fill(CELL);
        let [from, to] = self.steps;
        let distance = glide_distance(from, to, CELL - self.at);
        let ready = !matches!(self.pcm.samples, Samples::External(_))
            || feed.prepare(
                &self.pcm,
                self.looping,
                (self.position >> 32) - 1,
                (distance >> 32) as usize + 5,
            );
        let pole = |hz: f32| 1.0 - libm::expf(-std::f32::consts::TAU * hz / rate);
        let (low, high) = (pole(self.tone.low_pass_hz), pole(self.tone.high_pass_hz));
        for channel in (0..self.pcm.speakers.count()).filter(|_| ready) {
            for frame in self.at..CELL {
                let position = self.position + glide_distance(from, to, frame - self.at);
                let [a, b, c, d] =
                    [-1, 0, 1, 2].map(|tap| self.sample(feed, channel, (position >> 32) + tap));
                let t = position as u32 as f32 / ONE as f32;
                let mut x = b + 0.5
                    * t
                    * (c - a + t * (2.0 * a - 5.0 * b + 4.0 * c - d + t * (3.0 * (b - c) + d - a)));
                if self.tone != Tone::OPEN {
                    let poles = &mut self.poles[channel];
                    poles[0] += low * (x - poles[0]);
                    poles[1] += high * (poles[0] - poles[1]);
                    x = poles[0] - poles[1];
                }
                for (bus, factor) in [(self.route.bus, 1.0)].into_iter().chain(self.route.sends) {
                    if factor != 0.0 {
                        for (out, plane) in buses.bus_mut(bus.into()).iter_mut().enumerate() {
                            let (old, new) =
                                (self.gains[0].get(channel, out), self.gains[1].get(channel, out));
                            let gain = old + (new - old) * frame as f32 / CELL as f32;
                            plane[frame] += x * self.level[frame] * gain * factor;
                        }
                    }
                }
            }
        }
        self.position += distance;
        if let Some(region) = self.looping.filter(|region| self.position >> 32 >= region.end as i64 + 1) {
            let (start, length) =
                ((region.start as i64 + 1) << 32, ((region.end - region.start) as i64) << 32);
            self.position = start + (self.position - start) % length;
        }
        (self.at, self.filled, self.steps[0], self.gains[0]) = (0, 0, to, self.gains[1].clone());
    }
}

/// A fixed pool of voices. Only [`Mixer::new`] allocates.
pub struct Mixer {
    voices: Box<[Option<Voice>]>,
    rate: SampleRate,
}

impl Mixer {
    /// A mixer of `slots` voices into `buses` buses of `channels` channels.
    pub fn new(slots: usize, _buses: usize, _channels: usize, rate: SampleRate, _simd: Simd) -> Self {
        Self { voices: (0..slots).map(|_| None).collect(), rate }
    }

    /// Starts a voice, with its full gain and pan on its first frame. When all slots are taken, a released
    /// voice makes room; `None` if there is none.
    pub fn start(&mut self, start: VoiceStart<'_>) -> Option<Slot> {
        let free = self.voices.iter().position(Option::is_none);
        let index = free.or_else(|| self.voices.iter().flatten().position(|voice| voice.released))?;
        self.voices[index] = Some(Voice {
            pcm: start.pcm.clone(),
            looping: start.looping,
            at: start.at,
            position: start.position,
            steps: [start.step; 2],
            gains: [start.gains.clone(), start.gains.clone()],
            route: start.route,
            tone: start.tone,
            poles: [[0.0; 2]; MAX_CHANNELS],
            ramps: [start.level, start.fade, Ramp::level(1.0)],
            level: [0.0; CELL],
            filled: start.at,
            released: false,
            finished: false,
        });
        Some(Slot(index as u32))
    }

    fn with(&mut self, slot: Slot, change: impl FnOnce(&mut Voice)) {
        if let Some(voice) = &mut self.voices[slot.0 as usize] {
            change(voice);
        }
    }

    fn set_ramp(&mut self, slot: Slot, which: usize, at: usize, ramp: Ramp) {
        self.with(slot, |voice| {
            voice.fill(at);
            voice.ramps[which] = ramp;
        });
    }

    /// Glides to a step over the next cell. Not for the cell in which the voice starts.
    pub fn set_step(&mut self, slot: Slot, to: u64) {
        self.with(slot, |voice| voice.steps[1] = to);
    }

    /// Ramps to a pan over the next cell.
    pub fn set_gains(&mut self, slot: Slot, gains: &Gains) {
        self.with(slot, |voice| voice.gains[1] = gains.clone());
    }

    /// Changes the sends. The bus stays as it is.
    pub fn set_route(&mut self, slot: Slot, route: Route) {
        self.with(slot, |voice| voice.route.sends = route.sends);
    }

    /// Changes the filters.
    pub fn set_tone(&mut self, slot: Slot, tone: Tone) {
        self.with(slot, |voice| voice.tone = tone);
    }

    /// Replaces the level from frame `at` of the next cell.
    pub fn set_level(&mut self, slot: Slot, at: usize, ramp: Ramp) {
        self.set_ramp(slot, 0, at, ramp);
    }

    /// Replaces the fade from frame `at` of the next cell.
    pub fn set_fade(&mut self, slot: Slot, at: usize, ramp: Ramp) {
        self.set_ramp(slot, 1, at, ramp);
    }

    /// Fades to silence over `frames` from frame `at` of the next cell, then frees the slot.
    pub fn release(&mut self, slot: Slot, at: usize, frames: u32) {
        self.set_ramp(slot, 2, at, Ramp { to: 0.0, frames, ..Ramp::level(1.0) });
        self.with(slot, |voice| voice.released = true);
    }

    /// The clip has ended, or will in the next cell: frees the slot after its tails.
    pub fn finish(&mut self, slot: Slot) {
        self.with(slot, |voice| voice.finished = true);
    }

    /// Adds a cell of every voice to its buses.
    pub fn mix(&mut self, buses: &mut BusBuffers, feed: &mut dyn Feed) {
        for slot in &mut self.voices {
            let Some(voice) = slot else { continue };
            voice.mix(buses, feed, self.rate.0 as f32);
            let ended = voice.looping.is_some() || voice.position >> 32 > voice.pcm.frames as i64;
            if voice.released && voice.ramps[2].is_done() || voice.finished && ended {
                *slot = None;
            }
        }
    }

    /// The slots in use, those that are fading out included.
    pub fn active(&self) -> usize {
        self.voices.iter().flatten().count()
    }
}
