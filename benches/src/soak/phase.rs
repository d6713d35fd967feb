//! Reads from a device's samples how far a loop is from where arithmetic puts it.

use std::f64::consts::TAU;

/// Neither the rate nor the length divides anything else, so rounding in a playhead would add up.
pub const CLIP_RATE: u32 = 11_025;
const CLIP_FRAMES: u32 = 7919;
const CLIP_SECONDS: f64 = CLIP_FRAMES as f64 / CLIP_RATE as f64;
/// Frames between readings.
const STRIDE: u64 = 80;

/// The cosine and sine of one turn, so that any one frame gives the place in it.
pub fn clip() -> Vec<f32> {
    let turns = (0..CLIP_FRAMES).map(|frame| TAU * f64::from(frame) / f64::from(CLIP_FRAMES));
    turns.flat_map(|angle| [angle.cos(), angle.sin()]).map(|value| value as f32 / 2.0).collect()
}

pub struct Phase {
    true_rate: f64,
    start: f64,
    frames: u64,
}

impl Phase {
    /// For a loop that began at `start`, on a device that plays `true_rate` frames in each true second.
    pub fn new(true_rate: f64, start: f64) -> Self {
        Self { true_rate, start, frames: 0 }
    }

    /// Takes the next stereo samples, and tells `each` how many milliseconds ahead the loop is, if it sounds.
    pub fn read(&mut self, samples: &[f32], mut each: impl FnMut(Option<f64>)) {
        for &[cosine, sine] in samples.as_chunks().0 {
            if self.frames.is_multiple_of(STRIDE) {
                let due = (self.frames as f64 / self.true_rate - self.start) / CLIP_SECONDS;
                let turns = f64::from(sine).atan2(cosine.into()) / TAU - due;
                each((cosine.hypot(sine) > 0.25).then(|| (turns - turns.round()) * CLIP_SECONDS * 1e3));
            }
            self.frames += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_that_follows_its_own_crystal_is_seen_to_drift() {
        let (mut phase, mut last) = (Phase::new(f64::from(CLIP_RATE) * 1.0001, 0.0), None);
        (0..100).for_each(|_| phase.read(&clip(), |lead| last = lead));
        // 100 ppm of 71.8 s.
        assert!((last.unwrap() - 7.18).abs() < 0.01, "{last:?}");
    }
}
