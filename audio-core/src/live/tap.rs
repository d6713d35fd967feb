//! The audio thread's end of one source.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use cuewire_dsp::{CELL, SampleRate};
use rtrb::Consumer;

use super::{Format, Gauges};

/// The buffer's level is averaged over this many seconds, which hides the steps of packets and callbacks.
const AVERAGE_SECONDS: f64 = 1.0;
/// An error in that level is made up in about this time.
const STEERING_SECONDS: f64 = 10.0;
/// Under 9 cents.
pub(super) const MOST_TRIM: f64 = 0.005;

#[derive(Clone, Copy, Debug, PartialEq)]
enum State {
    /// Gathering its first samples.
    Starting,
    Playing,
    /// Gathering samples after an underrun.
    Refilling,
}

#[derive(Debug)]
pub(super) struct Tap {
    pub slot: u16,
    /// What it plays in this cell, by channel.
    pub cell: Box<[[f32; CELL]]>,
    /// Its samples go into recordings.
    pub is_recorded: bool,
    ring: Consumer<f32>,
    gauges: Arc<Gauges>,
    state: State,
    hz: f64,
    /// Frames to keep in hand.
    target: usize,
    drifts: bool,
    /// Seconds by which the buffer has lately been over its target.
    excess: f64,
    /// What has been learnt of the source's clock.
    skew: f64,
}

impl Tap {
    pub fn new(
        slot: u16,
        format: &Format,
        rate: SampleRate,
        ring: Consumer<f32>,
        gauges: Arc<Gauges>,
    ) -> Self {
        Self {
            slot,
            cell: vec![[0.0; CELL]; format.channels.into()].into(),
            is_recorded: false,
            ring,
            gauges,
            state: State::Starting,
            hz: rate.hz(),
            target: (rate.frames(format.buffer) as usize).max(3 * CELL),
            drifts: format.drifts,
            excess: 0.0,
            skew: 0.0,
        }
    }

    /// Takes the next cell. False once the source has ended and all of it has been played.
    pub fn advance(&mut self) -> bool {
        // Read first, so that the count below includes all that was written before the end.
        let ended = self.gauges.ended.load(Acquire);
        let frames = self.ring.slots() / self.cell.len();
        self.cell.fill([0.0; CELL]);
        if self.state != State::Playing && frames < self.target && !ended {
            return true;
        }
        self.take(frames.min(CELL));
        if std::mem::replace(&mut self.state, State::Playing) == State::Refilling {
            self.shape(|share| share);
        }
        if ended {
            return frames > 0;
        }
        if frames < 2 * CELL {
            // The next cell may not be whole, and this is the last chance to fade.
            self.shape(|share| 1.0 - share);
            self.state = State::Refilling;
            self.gauges.underruns.fetch_add(1, Relaxed);
        } else if self.drifts {
            self.steer(frames);
        }
        true
    }

    fn take(&mut self, frames: usize) {
        let channels = self.cell.len();
        for (index, sample) in self.ring.read_chunk(frames * channels).into_iter().flatten().enumerate() {
            self.cell[index % channels][index / channels] = sample;
        }
    }

    fn shape(&mut self, gain: fn(f32) -> f32) {
        for (frame, sample) in self.cell.iter_mut().flat_map(|plane| plane.iter_mut().enumerate()) {
            *sample *= gain(frame as f32 / CELL as f32);
        }
    }

    /// A proportional and integral control, critically damped.
    fn steer(&mut self, frames: usize) {
        let seconds = CELL as f64 / self.hz;
        self.excess +=
            ((frames as f64 - self.target as f64) / self.hz - self.excess) * seconds / AVERAGE_SECONDS;
        let trim = self.skew + self.excess / STEERING_SECONDS;
        if trim.abs() < MOST_TRIM {
            self.skew += self.excess * seconds / (4.0 * STEERING_SECONDS * STEERING_SECONDS);
        }
        self.gauges.trim.store(trim.clamp(-MOST_TRIM, MOST_TRIM) as f32, Relaxed);
    }
}
