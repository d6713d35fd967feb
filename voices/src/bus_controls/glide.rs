//! A value as a function of the frame: straight lines that start on frames of their own.

use arrayvec::ArrayVec;
use cuewire_dsp::{CELL, Frame};
use serde::{Deserialize, Serialize};

/// A gain over one cell.
#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "it lives on the audio thread's stack, where a box cannot")]
pub enum CellGain {
    /// The same on every frame.
    Steady(f32),
    /// One for each frame.
    Moving([f32; CELL]),
}

impl CellGain {
    /// Multiplies this gain by another.
    pub fn scale(&mut self, other: &Self) {
        self.merge(other, |a, b| a * b);
    }

    /// Keeps the lower of this gain and another.
    pub(super) fn lower_to(&mut self, other: &Self) {
        self.merge(other, f32::min);
    }

    fn merge(&mut self, other: &Self, join: impl Fn(f32, f32) -> f32) {
        match (&mut *self, other) {
            (Self::Steady(a), Self::Steady(b)) => *a = join(*a, *b),
            (Self::Steady(a), Self::Moving(b)) => *self = Self::Moving(b.map(|b| join(*a, b))),
            (Self::Moving(a), Self::Steady(b)) => a.iter_mut().for_each(|a| *a = join(*a, *b)),
            (Self::Moving(a), Self::Moving(b)) => a.iter_mut().zip(b).for_each(|(a, b)| *a = join(*a, *b)),
        }
    }
}

/// Takes its first step on `start`, and stands at `to` on its last frame.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Ramp {
    start: Frame,
    frames: u64,
    from: f32,
    to: f32,
}

impl Ramp {
    fn at(&self, frame: Frame) -> f32 {
        let steps = (frame - self.start).saturating_add(1);
        if steps >= self.frames {
            return self.to;
        }
        self.from + (self.to - self.from) * (steps as f32 / self.frames as f32)
    }
}

/// It remembers the lines of the cell being mixed. If more start in one cell than it can hold, the newest
/// takes over the start of the one before.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Glide {
    before: f32,
    ramps: ArrayVec<Ramp, 6>,
}

impl Glide {
    pub fn level(value: f32) -> Self {
        Self { before: value, ramps: ArrayVec::new() }
    }

    pub fn at(&self, frame: Frame) -> f32 {
        self.ramps.iter().rfind(|ramp| ramp.start <= frame).map_or(self.before, |ramp| ramp.at(frame))
    }

    /// Where it ends up.
    pub fn target(&self) -> f32 {
        self.ramps.last().map_or(self.before, |ramp| ramp.to)
    }

    /// The first frame from which it stands at its target.
    pub fn end(&self) -> Frame {
        self.ramps.last().map_or(Frame(0), |ramp| ramp.start + ramp.frames)
    }

    /// The higher of where it is and where it is going.
    pub fn peak(&self, frame: Frame) -> f32 {
        self.at(frame).max(self.target())
    }

    /// Heads for `to` from a frame of the cell being mixed. With no frames it has always been there.
    pub fn set(&mut self, cell: Frame, start: Frame, to: f32, frames: u64) {
        if frames == 0 {
            *self = Self::level(to);
            return;
        }
        let superseded = self.ramps.iter().rposition(|ramp| ramp.start <= cell && ramp.start < start);
        self.ramps.drain(..superseded.unwrap_or(0));
        self.then(start, to, frames);
    }

    /// Heads for `to` from any later frame, in place of what was planned from there on.
    pub fn then(&mut self, mut start: Frame, to: f32, frames: u64) {
        self.cancel_from(start);
        if self.ramps.is_full() {
            start = self.ramps.pop().map_or(start, |ramp| ramp.start);
        }
        let from = self.at(start);
        self.ramps.push(Ramp { start, frames, from, to });
    }

    /// Its target, if it is on a line of at most `longest` frames that is not over at `frame`.
    pub fn nearing(&self, frame: Frame, longest: u64) -> Option<f32> {
        let ramp = self.ramps.last().filter(|ramp| ramp.frames <= longest && self.end() > frame)?;
        Some(ramp.to)
    }

    /// Goes from where `heard` stands to its own course, in `frames` from `frame`. Tells whether they differ.
    pub fn ease_from(&mut self, heard: &Self, frame: Frame, frames: u64) -> bool {
        let (before, joined) = (Frame(frame.0.saturating_sub(1)), frame + frames);
        if self.at(before) == heard.at(before) {
            return false;
        }
        let course = std::mem::replace(self, Self::level(heard.at(before)));
        self.then(frame, course.at(joined), frames);
        let in_force = course.ramps.iter().rposition(|ramp| ramp.start <= joined).unwrap_or(0);
        for ramp in course.ramps[in_force..].iter().filter(|ramp| ramp.start + ramp.frames > joined) {
            let start = ramp.start.max(joined);
            self.then(start, ramp.to, ramp.start + ramp.frames - start);
        }
        true
    }

    /// Drops the lines that would start at or after a frame.
    pub fn cancel_from(&mut self, frame: Frame) {
        self.ramps.retain(|ramp| ramp.start < frame);
    }

    pub fn over(&self, cell: Frame) -> CellGain {
        if self.end() <= cell {
            return CellGain::Steady(self.target());
        }
        CellGain::Moving(std::array::from_fn(|index| self.at(cell + index as u64)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(glide: &Glide, frames: std::ops::Range<u64>) -> Vec<f32> {
        frames.map(|frame| glide.at(Frame(frame))).collect()
    }

    #[test]
    fn a_line_takes_its_first_step_on_its_own_frame() {
        let mut glide = Glide::level(0.0);
        glide.set(Frame(0), Frame(2), 4.0, 4);
        assert_eq!(values(&glide, 0..7), [0.0, 0.0, 1.0, 2.0, 3.0, 4.0, 4.0]);
    }

    #[test]
    fn a_second_change_in_a_cell_leaves_the_frames_before_it_alone() {
        let mut glide = Glide::level(0.0);
        glide.set(Frame(0), Frame(1), 8.0, 8);
        glide.set(Frame(0), Frame(4), 0.0, 2);
        assert_eq!(values(&glide, 0..7), [0.0, 1.0, 2.0, 3.0, 2.0, 0.0, 0.0]);
    }

    #[test]
    fn a_change_undone_on_its_frame_never_happened() {
        let mut glide = Glide::level(1.0);
        glide.set(Frame(0), Frame(3), 0.0, 4);
        glide.set(Frame(0), Frame(3), 1.0, 4);
        assert_eq!(values(&glide, 0..9), [1.0; 9]);
    }

    #[test]
    fn a_change_on_every_frame_stays_smooth_and_ends_at_the_last_target() {
        let mut glide = Glide::level(1.0);
        (0..128).for_each(|frame| glide.set(Frame(0), Frame(frame), (frame % 2) as f32 * 0.5, 200));
        let all = values(&glide, 0..400);
        assert!(all.windows(2).all(|pair| (pair[1] - pair[0]).abs() <= 0.0101));
        assert_eq!(all[399], 0.5);
    }
}
