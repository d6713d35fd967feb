//! Where a clip or a timer is at any time, by arithmetic alone.
//!
//! Times are frames on a play's own clock, which is 0 when the play begins and stands still while it is paused.
//! A play that begins at an age has its history at negative times.

use cuewire_dsp::CELL;
use cuewire_dsp::playhead::glide_distance;
use serde::{Deserialize, Serialize};

/// Later than anything that happens.
pub const NEVER: i64 = i64::MAX;

/// A time or a position with 32 fractional bits. A looping clip's position counts on through every pass.
pub type FixedPoint = i128;

#[inline]
pub fn fine(whole: i64) -> FixedPoint {
    FixedPoint::from(whole) << 32
}

#[inline]
pub fn round_up(value: FixedPoint) -> i64 {
    ((value + fine(1) - 1) >> 32) as i64
}

pub fn nearest_whole(value: FixedPoint) -> FixedPoint {
    (value + fine(1) / 2) >> 32 << 32
}

/// The finest value for a number of frames, kept within centuries so that no sum overflows.
pub fn fine_frames(frames: f64) -> FixedPoint {
    (frames.clamp(-1e15, 1e15) * fine(1) as f64 + 0.5) as FixedPoint
}

/// A position that moves by a step each frame. A new step is reached by a glide over one cell, as in the mixer.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Playhead {
    position: FixedPoint,
    since: i64,
    from: u64,
    to: u64,
}

impl Playhead {
    pub fn starting(start: FixedPoint, position: FixedPoint, step: u64) -> Self {
        let since = round_up(start);
        Self {
            position: position + (((fine(since) - start) * FixedPoint::from(step)) >> 32),
            since,
            from: step,
            to: step,
        }
    }

    #[inline]
    pub fn step(&self) -> u64 {
        self.to
    }

    /// The larger step of its glide.
    pub fn fastest_step(&self) -> u64 {
        self.from.max(self.to)
    }

    #[inline]
    pub fn at(&self, time: i64) -> FixedPoint {
        let passed = time - self.since;
        if passed <= 0 {
            return self.position + FixedPoint::from(passed) * FixedPoint::from(self.from);
        }
        let gliding = passed.min(CELL as i64);
        self.position
            + FixedPoint::from(glide_distance(self.from, self.to, gliding as usize))
            + FixedPoint::from(passed - gliding) * FixedPoint::from(self.to)
    }

    pub fn at_fine(&self, time: FixedPoint) -> FixedPoint {
        let frame = round_up(time);
        self.at(frame) - (((fine(frame) - time) * FixedPoint::from(self.to)) >> 32)
    }

    /// Where a voice with the final step must be at `time`, to be in the right place once the glide is over.
    pub fn entry_at(&self, time: i64) -> FixedPoint {
        let steady = time.max(self.since + CELL as i64);
        self.at(steady) - FixedPoint::from(steady - time) * FixedPoint::from(self.to)
    }

    /// Ends a glide that is under way, as a voice that starts at [`Self::entry_at`] does.
    pub fn end_glide(&mut self, time: i64) {
        if self.from != self.to && time < self.since + CELL as i64 {
            *self = Self { position: self.entry_at(time), since: time, from: self.to, to: self.to };
        }
    }

    #[inline]
    pub fn glide(&mut self, time: i64, step: u64) {
        *self = Self { position: self.at(time), since: time, from: self.to, to: step };
    }

    pub fn jump(&mut self, time: i64, step: u64) {
        *self = Self { position: self.at(time), since: time, from: step, to: step };
    }

    /// Puts it where it would be `frames` later, which are less than one.
    pub fn nudge(&mut self, frames: FixedPoint) {
        self.position += (frames * FixedPoint::from(self.to)) >> 32;
    }

    /// The first frame on which it is at or past `target`.
    pub fn reaches(&self, target: FixedPoint) -> i64 {
        let steady = self.since + CELL as i64;
        let (base, step) = if self.from == self.to || target <= self.position {
            (self.since, self.from)
        } else if self.at(steady) < target {
            (steady, self.to)
        } else {
            let (mut short, mut past) = (self.since, steady);
            while past - short > 1 {
                let middle = short + (past - short) / 2;
                *(if self.at(middle) < target { &mut short } else { &mut past }) = middle;
            }
            return past;
        };
        let ahead = target - self.at(base);
        if step == 0 {
            return if ahead > 0 { NEVER } else { base };
        }
        let frames = -(-ahead).div_euclid(step.into());
        if frames < 1 << 60 { base + frames as i64 } else { NEVER }
    }

    /// The instant, between frames, at which it is at `target`.
    pub fn moment_of(&self, target: FixedPoint) -> Option<FixedPoint> {
        let frame = Some(self.reaches(target)).filter(|&frame| frame != NEVER)?;
        let over = ((self.at(frame) - target) << 32) / FixedPoint::from(self.to.max(1));
        Some(fine(frame) - over.min(fine(1) - 1))
    }

    /// When a sound must start to be as far on at `time` as a timer is past `target`. The past runs at plain speed.
    pub fn start_for(&self, target: FixedPoint, time: i64) -> Option<FixedPoint> {
        let behind = self.at(time) - target;
        if behind > fine(1) { Some(fine(time) - behind) } else { self.moment_of(target) }
    }
}

#[cfg(test)]
mod tests {
    use cuewire_dsp::playhead::ONE;

    use super::*;

    #[test]
    fn ten_frames_at_one_and_a_half_times_the_speed_end_two_thirds_into_the_seventh() {
        let playhead = Playhead::starting(0, 0, ONE * 3 / 2);
        assert_eq!(playhead.reaches(fine(10)), 7);
        assert!((playhead.moment_of(fine(10)).unwrap() - fine(20) / 3).abs() <= 1);
    }

    #[test]
    fn reaching_is_the_inverse_of_moving_through_a_glide() {
        let mut playhead = Playhead::starting(0, 0, ONE);
        playhead.glide(100, 2 * ONE);
        // The glide averages (1 + 2) / 2 less half a frame's slope.
        assert_eq!(playhead.at(228), fine(100 + 192) - fine(1) / 2);
        for time in 90..400 {
            assert_eq!(playhead.reaches(playhead.at(time)), time);
            assert_eq!(playhead.reaches(playhead.at(time) + 1), time + 1);
        }
    }
}
