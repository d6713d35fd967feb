//! The probe, and how it is found in a recording.

use std::f64::consts::TAU;

const SECONDS: f64 = 0.02;
/// It sweeps over what small speakers and microphones pass, and what fits the lowest rate.
const SWEEP_HZ: [f64; 2] = [400.0, 3800.0];
const LEVEL: f64 = 0.4;
/// The normalised correlation that counts as hearing it. Noise stays under half of this.
const LIKENESS: f64 = 0.5;
/// A mean square under −70 dB is silence, whatever its shape.
const QUIETEST: f64 = 1e-7;

/// A short sweep that starts at its full level, so that its first frame can be told.
pub fn probe(rate_hz: u32) -> Vec<f32> {
    let sample = |frame: u32| {
        let time = f64::from(frame) / f64::from(rate_hz);
        let cycles = time * (SWEEP_HZ[0] + (SWEEP_HZ[1] - SWEEP_HZ[0]) * time / (2.0 * SECONDS));
        (LEVEL * (TAU * cycles).cos()) as f32
    };
    (0..(SECONDS * f64::from(rate_hz)) as u32).map(sample).collect()
}

/// A second of a tone so quiet that thousands of voices of it do not hide the probe.
pub fn load_clip(rate_hz: u32) -> Vec<f32> {
    (0..rate_hz)
        .map(|frame| (1e-6 * (TAU * 100.0 * f64::from(frame) / f64::from(rate_hz)).sin()) as f32)
        .collect()
}

/// Looks through a recording as it grows.
pub(super) struct Search<'a> {
    probe: &'a [f32],
    next: usize,
    /// The place and likeness of the best match so far.
    best: Option<(usize, f64)>,
}

impl<'a> Search<'a> {
    pub fn new(probe: &'a [f32]) -> Self {
        Self { probe, next: 0, best: None }
    }

    /// Where the probe starts, either way up, once no better match has followed for a quarter of its length.
    pub fn advance(&mut self, recording: &[f32]) -> Option<usize> {
        let probe_energy = dot(self.probe, self.probe);
        while let Some(window) = recording.get(self.next..self.next + self.probe.len()) {
            let energy = dot(window, window).max(QUIETEST * window.len() as f64);
            let likeness = dot(window, self.probe).abs() / (energy * probe_energy).sqrt();
            if likeness > self.best.map_or(LIKENESS, |best| best.1) {
                self.best = Some((self.next, likeness));
            }
            self.next += 1;
            if let Some((place, _)) = self.best.filter(|best| self.next > best.0 + self.probe.len() / 4) {
                return Some(place);
            }
        }
        None
    }
}

fn dot(a: &[f32], b: &[f32]) -> f64 {
    let mut lanes = [0.0; 16];
    for (a, b) in a.as_chunks::<16>().0.iter().zip(b.as_chunks::<16>().0) {
        lanes = std::array::from_fn(|lane| lanes[lane] + a[lane] * b[lane]);
    }
    lanes.iter().sum::<f32>().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn noise(frames: usize, level: f32) -> Vec<f32> {
        let draw = |frame| cuewire_model::variation::mix_key(7, frame as u64) as i32 as f32 / i32::MAX as f32;
        (0..frames).map(|frame| level * draw(frame)).collect()
    }

    #[test]
    fn a_faint_inverted_probe_is_found_to_the_frame_under_noise_as_loud() {
        let (probe, mut recording) = (probe(48_000), noise(5000, 0.005));
        recording[1234..].iter_mut().zip(&probe).for_each(|(sample, probe)| *sample -= 0.01 * probe);
        let mut search = Search::new(&probe);
        assert_eq!(search.advance(&recording[..2000]), None);
        assert_eq!(search.advance(&recording), Some(1234));
    }

    #[test]
    fn silence_noise_and_a_tone_are_not_the_probe() {
        let tone = (0..5000).map(|frame| (frame as f32 * 0.2).sin()).collect();
        for recording in [vec![0.0; 5000], noise(5000, 0.5), tone] {
            assert_eq!(Search::new(&probe(48_000)).advance(&recording), None);
        }
    }
}
