//! Reads, from a peer's recording alone, how far from scene time it played. The sync benchmark shares this file.
//!
//! The clip `dial` lasts a second and holds the cosine and sine of one turn, so any one frame gives the place in it,
//! whatever its level. `tick` is one sample on a third channel.

use std::f64::consts::TAU;

use cuewire::{Bank, BankBuilder};

pub const CHANNELS: usize = 4;
const CLIP_RATE: u32 = 48_000;

pub fn clips() -> BankBuilder {
    let turn = |frame: u32| TAU * f64::from(frame) / f64::from(CLIP_RATE);
    let dial: Vec<f32> = (0..CLIP_RATE)
        .flat_map(|frame| [turn(frame).cos(), turn(frame).sin(), 0.0, 0.0])
        .map(|value| value as f32 / 2.0)
        .collect();
    Bank::builder().clip("dial", CLIP_RATE, CHANNELS as _, &dial).clip(
        "tick",
        CLIP_RATE,
        CHANNELS as _,
        &[0.0, 0.0, 1.0, 0.0],
    )
}

/// What one peer played, with true times in seconds.
pub struct Dial {
    true_rate: f64,
    frames: u64,
    /// Every so many frames: the time, and how many milliseconds ahead of it the dial was, if it was sounding.
    /// The dial must have been started on a whole second.
    pub readings: Vec<(f64, Option<f64>)>,
    pub ticks: Vec<f64>,
    interval: f64,
    /// The frame and level of a tick that may still be rising.
    rising: Option<(u64, f32)>,
}

impl Dial {
    /// It takes a reading each `interval` seconds.
    pub fn new(rate_hz: u32, drift_ppm: f64, interval: f64) -> Self {
        let true_rate = f64::from(rate_hz) * (1.0 + drift_ppm / 1e6);
        Self { true_rate, frames: 0, readings: Vec::new(), ticks: Vec::new(), interval, rising: None }
    }

    /// Takes the next part of the recording.
    pub fn read(&mut self, samples: &[f32]) {
        for &[cosine, sine, tick, _] in samples.as_chunks::<CHANNELS>().0 {
            let time = self.frames as f64 / self.true_rate;
            if time >= self.readings.len() as f64 * self.interval {
                let ahead = f64::from(sine).atan2(f64::from(cosine)) / TAU - time;
                self.readings
                    .push((time, (cosine.hypot(sine) > 1e-3).then(|| (ahead - ahead.round()) * 1e3)));
            }
            match self.rising {
                Some((frame, level)) if tick < level => {
                    // A resampled tick rings, and only its peak counts.
                    let peak = frame as f64 / self.true_rate;
                    self.ticks.extend(
                        Some(peak).filter(|peak| self.ticks.last().is_none_or(|last| peak - last > 2e-4)),
                    );
                    self.rising = None;
                }
                _ => self.rising = (tick > 0.3).then_some((self.frames, tick)),
            }
            self.frames += 1;
        }
    }

    pub fn first_audible(&self) -> Option<f64> {
        self.readings.iter().find(|reading| reading.1.is_some()).map(|reading| reading.0)
    }

    /// Whenever both played the dial: the time, and how many milliseconds this one was ahead.
    pub fn loop_lead(&self, other: &Self) -> Vec<(f64, f64)> {
        let pairs = self.readings.iter().zip(&other.readings);
        pairs.filter_map(|(ours, theirs)| Some((ours.0, ours.1? - theirs.1?))).collect()
    }

    /// The same for each tick that both played. Ticks must be over 0.1 s apart.
    pub fn tick_lead(&self, other: &Self) -> Vec<(f64, f64)> {
        let lead = |&ours: &f64| {
            let theirs = other.ticks.get(other.ticks.partition_point(|&tick| tick < ours - 0.05))?;
            (theirs - ours < 0.05).then_some((ours, (theirs - ours) * 1e3))
        };
        self.ticks.iter().filter_map(lead).collect()
    }
}
