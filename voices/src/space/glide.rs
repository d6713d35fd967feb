//! Smooths values that a game sets once a frame.
//!
//! A straight line to each new value, lasting about as long as updates have lately been apart, cancels the steps at
//! the game's frame rate. Two short lags then round off its corners and the jitter of the frames.

use cuewire_dsp::{CELL, SampleRate};
use serde::{Deserialize, Serialize};

const LAG_SECONDS: f32 = 0.009;
/// The line lasts this many game frames, so that it does not stall when one is late.
const FRAMES_PER_LINE: f32 = 1.25;
/// After this many lags, what is left of a move is under a millionth of it.
const LAGS_TO_SETTLE: f32 = 17.0;
/// Updates further apart than this are separate moves, not a frame rate.
const SLOWEST_FRAME_SECONDS: f32 = 0.21;
const LONE_MOVE_SECONDS: f32 = 0.02;

/// The clock of everything in space that is smoothed.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct SmoothingClock {
    /// Cells so far.
    pub cell: u64,
    /// The length of one.
    pub seconds: f32,
    /// The share of its distance that a lag makes up in one.
    pub lag: f32,
}

impl SmoothingClock {
    pub fn new(rate: SampleRate) -> Self {
        let seconds = (CELL as f64 / rate.hz()) as f32;
        Self { cell: 1, seconds, lag: 1.0 - libm::expf(-seconds / LAG_SECONDS) }
    }
}

/// Some numbers that move together. Stages are kept as distances from the target, which stay precise far
/// from the origin.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Glide<Lanes> {
    target: Lanes,
    line: Lanes,
    rounded: Lanes,
    behind: Lanes,
    /// Cells until the line arrives.
    line_left: f32,
    /// Cells until all is still.
    left: u32,
    /// Cells between updates; 0 if they are not regular.
    interval: f32,
    /// The cell of the last update.
    updated: u64,
}

impl<const N: usize> Glide<[f32; N]> {
    /// Still, at these values.
    pub fn at(target: [f32; N]) -> Self {
        let zero = [0.0; N];
        Self {
            target,
            line: zero,
            rounded: zero,
            behind: zero,
            line_left: 0.0,
            left: 0,
            interval: 0.0,
            updated: 0,
        }
    }

    /// Goes to these values at once, as an update of this cell.
    pub fn jump(&mut self, target: [f32; N], clock: &SmoothingClock) {
        *self = Self { interval: self.interval, updated: clock.cell, ..Self::at(target) };
    }

    /// Sets off for these values.
    #[inline]
    pub fn aim(&mut self, target: [f32; N], clock: &SmoothingClock) {
        let gap = clock.cell.saturating_sub(self.updated) as f32;
        self.updated = clock.cell;
        if gap * clock.seconds > SLOWEST_FRAME_SECONDS {
            self.interval = 0.0;
        } else if gap > 0.0 {
            self.interval =
                if self.interval == 0.0 { gap } else { self.interval + (gap - self.interval) * 0.25 };
        }
        if target == self.target {
            return;
        }
        for player in [&mut self.line, &mut self.rounded, &mut self.behind] {
            for lane in 0..N {
                let distance = player[lane] + (self.target[lane] - target[lane]);
                // A lane that rests while others move would otherwise decay into denormals.
                player[lane] = if distance.abs() < 1e-12 { 0.0 } else { distance };
            }
        }
        self.target = target;
        self.line_left = if self.interval > 0.0 {
            self.interval * FRAMES_PER_LINE
        } else {
            LONE_MOVE_SECONDS / clock.seconds
        };
        self.left = (self.line_left + LAGS_TO_SETTLE * LAG_SECONDS / clock.seconds) as u32 + 1;
    }

    /// Moves on by a cell, and says whether anything moved.
    #[inline(always)]
    pub fn advance(&mut self, clock: &SmoothingClock) -> bool {
        if self.left == 0 {
            return false;
        }
        self.left -= 1;
        if self.left == 0 {
            self.settle();
            return true;
        }
        let kept = if self.line_left > 1.0 { (self.line_left - 1.0) / self.line_left } else { 0.0 };
        self.line_left -= 1.0;
        for lane in 0..N {
            self.line[lane] *= kept;
            self.rounded[lane] += (self.line[lane] - self.rounded[lane]) * clock.lag;
            self.behind[lane] += (self.rounded[lane] - self.behind[lane]) * clock.lag;
        }
        true
    }

    /// Arrives at once.
    pub fn settle(&mut self) {
        *self = Self { interval: self.interval, updated: self.updated, ..Self::at(self.target) };
    }

    /// Where it is going.
    #[inline]
    pub fn target(&self) -> &[f32; N] {
        &self.target
    }

    /// Where one of its numbers is.
    #[inline]
    pub fn now(&self, lane: usize) -> f32 {
        self.target[lane] + self.behind[lane]
    }

    /// Where three of them are.
    #[inline]
    pub fn vector(&self, first: usize) -> glam::Vec3 {
        glam::Vec3::new(self.now(first), self.now(first + 1), self.now(first + 2))
    }
}
