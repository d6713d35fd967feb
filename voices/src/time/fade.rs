//! Levels as functions of a play's time.

use cuewire_dsp::mix::{Ramp, Shape};
use serde::{Deserialize, Serialize};

/// A ramp with the time at which it starts.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Fade {
    ramp: Ramp,
    since: i64,
}

impl Fade {
    pub const FULL: Self = Self::steady(1.0);

    pub const fn steady(level: f32) -> Self {
        Self { ramp: Ramp::level(level), since: 0 }
    }

    pub fn rising(time: i64, frames: u32, shape: Shape) -> Self {
        Self::steady(0.0).towards(1.0, time, frames, shape)
    }

    /// What is left of a ramp at `time`.
    pub fn resuming(ramp: Ramp, time: i64) -> Self {
        Self { ramp, since: time }
    }

    /// A fade that leaves this one at `time`.
    pub fn towards(&self, to: f32, time: i64, frames: u32, shape: Shape) -> Self {
        Self { ramp: Ramp { from: self.level(time), to, frames, elapsed: 0, shape }, since: time }
    }

    /// The same, taking `ratio` times as long from `time` on. None if it is over, or only there to avoid a click.
    pub fn stretched(&self, time: i64, ratio: f64, shortest: u32) -> Option<Self> {
        let ramp = Some(self.ramp(time)).filter(|ramp| !ramp.is_done() && ramp.frames > shortest)?;
        let [elapsed, left] = [ramp.elapsed, ramp.frames - ramp.elapsed]
            .map(|frames| ((f64::from(frames) * ratio + 0.5) as u32).min(u32::MAX / 2));
        Some(Self::resuming(Ramp { elapsed, frames: elapsed + left.max(1), ..ramp }, time))
    }

    /// The same, beginning no earlier than `time`.
    pub fn put_off(&self, time: i64) -> Self {
        Self { since: self.since.max(time), ..*self }
    }

    /// When it reaches its last level.
    pub fn end(&self) -> i64 {
        self.since + i64::from(self.ramp.frames - self.ramp.elapsed)
    }

    /// What is left of it at `time`.
    #[inline]
    pub fn ramp(&self, time: i64) -> Ramp {
        self.ramp.after((time - self.since).max(0) as u64)
    }

    #[inline]
    pub fn level(&self, time: i64) -> f32 {
        self.ramp(time).value_after(0)
    }

    /// The most that it will be from `time` on.
    #[inline]
    pub fn peak(&self, time: i64) -> f32 {
        self.level(time).max(self.ramp.to)
    }
}

/// The product of several fades as one ramp, and whether that holds only for its own length: the next `frames`, or
/// until one of the fades ends.
pub fn product(fades: impl Iterator<Item = Fade> + Clone, time: i64, frames: u32) -> (Ramp, bool) {
    let under_way = fades.clone().map(|fade| fade.ramp(time)).filter(|ramp| !ramp.is_done());
    let frames = under_way.map(|ramp| ramp.frames - ramp.elapsed).fold(frames, u32::min);
    let (mut steady, mut moving, mut only) = (1.0, 0, Ramp::level(1.0));
    let (mut from, mut to) = (1.0, 1.0);
    for ramp in fades.map(|fade| fade.ramp(time)) {
        if ramp.is_done() {
            steady *= ramp.to;
        } else {
            (moving, only) = (moving + 1, ramp);
            (from, to) = (from * ramp.value_after(0), to * ramp.value_after(frames.into()));
        }
    }
    let ramp = if moving > 1 { Ramp { from, to, frames, elapsed: 0, shape: Shape::Linear } } else { only };
    (Ramp { from: ramp.from * steady, to: ramp.to * steady, ..ramp }, moving > 1)
}
