//! Whether two machines heard the same.

use std::fmt;

#[derive(Clone, Copy)]
pub struct Tolerance {
    /// How far apart in time: the greater of these.
    frames: usize,
    milliseconds: usize,
    /// How far apart in level, as a share of the sample and besides that.
    share: f32,
    floor: f32,
    /// Both signals go through two moving averages of 2 ms. A resampled edge rings in a way that depends
    /// on the fraction of a frame at which it falls.
    is_smoothed: bool,
}

/// 1 ms and 0.02 dB.
pub const PEERS: Tolerance =
    Tolerance { frames: 0, milliseconds: 1, share: 0.002, floor: 1e-4, is_smoothed: true };
/// One frame, to which a place that is worked out may be rounded, and 0.005 dB.
pub const ONE_MACHINE: Tolerance =
    Tolerance { frames: 1, milliseconds: 0, share: 0.0005, floor: 1e-4, is_smoothed: true };
/// What the manual promises of a seek.
pub const REPLAY: Tolerance =
    Tolerance { frames: 0, milliseconds: 0, share: 0.0, floor: 1e-5, is_smoothed: false };

pub struct Disagreement {
    seconds: f64,
    expected: f32,
    heard: f32,
    frames: usize,
}

impl Disagreement {
    pub fn frames(&self) -> usize {
        self.frames
    }
}

impl fmt::Display for Disagreement {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { seconds, expected, heard, frames } = *self;
        write!(out, "{frames} frames differ, most at {seconds:.4} s: {heard:.5} in place of {expected:.5}")
    }
}

/// Two interleaved recordings of one stretch, which begins at frame `first` of its scene.
pub struct Pair {
    pub expected: Vec<f32>,
    pub heard: Vec<f32>,
    pub channels: usize,
    pub first: usize,
    pub rate: u32,
}

impl Pair {
    pub fn is_silent(&self) -> bool {
        self.expected.iter().all(|sample| sample.abs() < 2e-3)
    }

    /// Each sample of either must be one that the other passes through at about that time.
    pub fn disagreement(&self, tolerance: Tolerance) -> Option<Disagreement> {
        assert_eq!(self.expected.len(), self.heard.len());
        if self.expected == self.heard {
            return None;
        }
        let millisecond = self.rate as usize / 1000;
        let width = if tolerance.is_smoothed { 2 * millisecond } else { 1 };
        let tolerance =
            Tolerance { frames: tolerance.frames.max(tolerance.milliseconds * millisecond), ..tolerance };
        (0..self.channels).find_map(|channel| {
            let [expected, heard] = [&self.expected, &self.heard].map(|samples| {
                let samples: Vec<f32> =
                    samples.iter().skip(channel).step_by(self.channels).copied().collect();
                averaged(&averaged(&samples, width), width)
            });
            let (mut worst, mut frames) = ((0.0, 0), 0);
            for frame in tolerance.frames..expected.len() - tolerance.frames {
                let excess = excess(&expected, &heard, frame, tolerance)
                    .max(excess(&heard, &expected, frame, tolerance));
                frames += usize::from(excess > 0.0);
                worst = if excess > worst.0 { (excess, frame) } else { worst };
            }
            let seconds = (self.first + worst.1 + width - 1) as f64 / f64::from(self.rate);
            (frames > 0).then(|| Disagreement {
                seconds,
                expected: expected[worst.1],
                heard: heard[worst.1],
                frames,
            })
        })
    }
}

/// How far a sample of `ours` lies outside what `theirs` allows.
fn excess(ours: &[f32], theirs: &[f32], frame: usize, tolerance: Tolerance) -> f32 {
    let (sample, slack) = (ours[frame], tolerance.floor + tolerance.share * ours[frame].abs());
    if !sample.is_finite() {
        return f32::INFINITY;
    }
    if (sample - theirs[frame]).abs() <= slack {
        return 0.0;
    }
    let near = &theirs[frame - tolerance.frames..=frame + tolerance.frames];
    let (low, high) = near.iter().fold((f32::MAX, f32::MIN), |(low, high), &it| (low.min(it), high.max(it)));
    // Two plays may each be off by their own part of that time, which shows where their edges meet.
    let wide = 4 * tolerance.milliseconds * tolerance.frames;
    let around = &theirs[frame.saturating_sub(wide)..theirs.len().min(frame + wide + 1)];
    let edge = around.iter().fold(0.0_f32, |edge, it| edge.max((it - theirs[frame]).abs()));
    (low - sample).max(sample - high) - slack - 0.04 * edge
}

fn averaged(samples: &[f32], width: usize) -> Vec<f32> {
    let mut sum: f64 = samples[..width - 1].iter().map(|&sample| f64::from(sample)).sum();
    let mut means = Vec::with_capacity(samples.len());
    for first in 0..=samples.len() - width {
        sum += f64::from(samples[first + width - 1]);
        means.push((sum / width as f64) as f32);
        sum -= f64::from(samples[first]);
    }
    means
}

#[test]
fn peers_may_be_a_millisecond_apart_and_no_more() {
    let saw = |late: usize, gain: f32| {
        (800..8800).map(|frame| gain * (0.1 + ((frame - late) % 2000) as f32 / 1e4)).collect()
    };
    let agree = |late, gain| {
        Pair { expected: saw(0, 1.0), heard: saw(late, gain), channels: 1, first: 0, rate: 8000 }
            .disagreement(PEERS)
            .is_none()
    };
    assert!(agree(8, 1.0) && agree(0, 1.001));
    assert!(!agree(9, 1.0) && !agree(0, 1.01) && !agree(0, f32::NAN));
}
