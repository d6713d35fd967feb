//! How long changes take.

use cuewire_dsp::{CELL, Frame, SampleRate};
use serde::{Deserialize, Serialize};

use super::glide::Glide;

/// The shortest move from silence to full level that does not click.
const SHORTEST_SECONDS: f64 = 0.005;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct FadeTiming {
    pub rate: SampleRate,
    /// The engine's first frame, on which its grid starts.
    pub first: Frame,
}

impl FadeTiming {
    /// Nothing has been heard before this frame.
    pub fn is_first(&self, frame: Frame) -> bool {
        frame <= self.first
    }

    /// The first frame of the cell that holds `frame`.
    pub fn cell_of(&self, frame: Frame) -> Frame {
        Frame(frame.0 - (frame - self.first) % CELL as u64)
    }

    pub fn frames(&self, seconds: f32) -> u64 {
        self.rate.frames(seconds.into())
    }

    /// The frames for a gain to move by `distance`: as asked, but never so few as to click.
    pub fn ramp(&self, seconds: f32, distance: f32) -> u64 {
        let shortest = self.rate.frames(SHORTEST_SECONDS).max(CELL as u64);
        self.frames(seconds).max((shortest as f32 * distance.abs().max(1.0)) as u64)
    }

    /// Moves a gain over `seconds`. With none, a move on the first frame is in force at once.
    pub fn fade(&self, glide: &mut Glide, frame: Frame, to: f32, seconds: f32) {
        let at_once = seconds <= 0.0 && self.is_first(frame);
        let (shortest, frames) = (self.ramp(0.0, 1.0), self.frames(seconds));
        // A level that was set just before is where the fade starts, so that is reached first.
        let set = glide
            .nearing(frame, self.ramp(0.0, glide.target() - glide.at(frame)).max(shortest) + CELL as u64);
        if let Some(set) = set.filter(|_| frames > glide.end() - frame + shortest) {
            let left = glide.end() - frame;
            glide.set(self.cell_of(frame), frame, set + (to - set) * left as f32 / frames as f32, left);
            return glide.then(frame + left, to, frames - left);
        }
        glide.set(
            self.cell_of(frame),
            frame,
            to,
            if at_once { 0 } else { self.ramp(seconds, to - glide.at(frame)) },
        );
    }

    /// As [`Self::fade`], unless the gain is heading there already. Tells whether it was not.
    pub fn steer(&self, glide: &mut Glide, frame: Frame, to: f32, seconds: f32) -> bool {
        let differs = glide.target() != to;
        if differs {
            self.fade(glide, frame, to, seconds);
        }
        differs
    }
}
