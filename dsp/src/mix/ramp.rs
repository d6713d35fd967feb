//! A level on its way from one value to another.

use serde::{Deserialize, Serialize};

use super::kernels::Row;
use crate::CELL;

/// The curve of a [`Ramp`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Shape {
    /// A straight line.
    #[default]
    Linear,
    /// A quarter of a sine wave, so that the powers of a rise and a fall sum to one.
    EqualPower,
}

/// A level that is `from` when `elapsed` is 0, and exactly `to` once it reaches `frames`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ramp {
    /// The first level.
    pub from: f32,
    /// The last level.
    pub to: f32,
    /// The length.
    pub frames: u32,
    /// How much of it has passed.
    pub elapsed: u32,
    /// The curve.
    pub shape: Shape,
}

impl Ramp {
    /// A constant.
    #[inline]
    pub const fn level(value: f32) -> Self {
        Self { from: value, to: value, frames: 0, elapsed: 0, shape: Shape::Linear }
    }

    /// Whether it has reached its last level.
    #[inline]
    pub fn is_done(&self) -> bool {
        self.elapsed >= self.frames
    }

    /// The same ramp, `frames` later.
    #[inline]
    #[must_use]
    pub fn after(self, frames: u64) -> Self {
        let elapsed = u64::from(self.elapsed).saturating_add(frames).min(self.frames.into());
        Self { elapsed: elapsed as u32, ..self }
    }

    /// The level `frames` from now.
    #[inline]
    pub fn value_after(&self, frames: u64) -> f32 {
        let later = self.after(frames);
        if later.is_done() { self.to } else { self.value_at(later.elapsed as f32 * self.per_frame()) }
    }

    /// Multiplies each of the coming frames by its level, and moves on past them. At most a cell.
    #[inline(always)]
    pub(super) fn apply(&mut self, frames: &mut [f32]) {
        let left = self.frames.saturating_sub(self.elapsed) as usize;
        let (moving, settled) = frames.split_at_mut(left.min(frames.len()));
        let (elapsed, per_frame) = (self.elapsed as f32, self.per_frame());
        for (value, rise) in moving.iter_mut().zip(&Row::RISE.samples) {
            *value *= self.value_at((elapsed + rise * CELL as f32) * per_frame);
        }
        if self.to != 1.0 {
            settled.iter_mut().for_each(|value| *value *= self.to);
        }
        self.elapsed += moving.len() as u32;
    }

    #[inline(always)]
    fn per_frame(&self) -> f32 {
        1.0 / self.frames as f32
    }

    /// The level when `part` of the ramp, from 0 to 1, has passed.
    #[inline(always)]
    fn value_at(&self, part: f32) -> f32 {
        match self.shape {
            Shape::Linear => self.from + (self.to - self.from) * part,
            Shape::EqualPower if self.to > self.from => {
                self.from + (self.to - self.from) * quarter_sine(part)
            }
            Shape::EqualPower => self.to + (self.from - self.to) * quarter_sine(1.0 - part),
        }
    }
}

/// sin(x π / 2) for x from 0 to 1, within 4e-6: its Taylor series, which vectorises where libm does not.
#[inline(always)]
fn quarter_sine(x: f32) -> f32 {
    let angle = x * std::f32::consts::FRAC_PI_2;
    let square = angle * angle;
    let series = [1.0 / 362_880.0, -1.0 / 5040.0, 1.0 / 120.0, -1.0 / 6.0, 1.0];
    (angle * series.into_iter().fold(0.0, |sum, term| sum * square + term)).min(1.0)
}
