//! The few tools from which the demo's sounds are made.

use std::f32::consts::TAU;

/// Frames a second of every sound.
pub const RATE: u32 = 48_000;
const HZ: f32 = RATE as f32;

/// The nearest whole number of frames.
pub fn frames(seconds: f32) -> usize {
    (seconds * HZ).round() as usize
}

/// A signal from a function of time in seconds.
pub fn signal(seconds: f32, mut at: impl FnMut(f32) -> f32) -> Vec<f32> {
    (0..frames(seconds)).map(|frame| at(frame as f32 / HZ)).collect()
}

/// The frequency of a MIDI note.
pub fn pitch(note: u8) -> f32 {
    440.0 * ((f32::from(note) - 69.0) / 12.0).exp2()
}

/// From 0 at 0 to 1 at 1, with no corner.
pub fn ease(share: f32) -> f32 {
    let share = share.clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

/// Seeded white noise.
pub struct Noise(u64);

impl Noise {
    pub fn new(seed: u64) -> Self {
        Self(seed.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }

    /// Even between `low` and `high`.
    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        low + (high - low) * (self.0 >> 40) as f32 / (1 << 24) as f32
    }

    pub fn sample(&mut self) -> f32 {
        self.between(-1.0, 1.0)
    }

    /// A band of noise that swells for `attack` seconds and dies away with a time constant of `decay`.
    pub fn burst(&mut self, hz: f32, q: f32, attack: f32, decay: f32) -> Vec<f32> {
        let mut filter = Filter::new(hz, q);
        signal(attack + 8.0 * decay, |time| {
            filter.band(self.sample()) * ease(time / attack) * (-(time - attack).max(0.0) / decay).exp()
        })
    }
}

/// A state-variable filter, which stays stable while it is retuned.
#[derive(Default)]
pub struct Filter {
    warp: f32,
    damping: f32,
    state: [f32; 2],
}

impl Filter {
    pub fn new(hz: f32, q: f32) -> Self {
        let mut filter = Self::default();
        filter.tune(hz, q);
        filter
    }

    pub fn tune(&mut self, hz: f32, q: f32) {
        (self.warp, self.damping) = ((TAU / 2.0 * hz / HZ).tan(), 1.0 / q);
    }

    /// A band-pass with a gain of 1 at its centre.
    pub fn band(&mut self, input: f32) -> f32 {
        self.step(input).0 * self.damping
    }

    pub fn low(&mut self, input: f32) -> f32 {
        self.step(input).1
    }

    fn step(&mut self, input: f32) -> (f32, f32) {
        let band = (self.state[0] + self.warp * (input - self.state[1]))
            / (1.0 + self.warp * (self.warp + self.damping));
        let low = self.state[1] + self.warp * band;
        self.state = [2.0 * band - self.state[0], 2.0 * low - self.state[1]];
        (band, low)
    }
}

/// Something struck: a sum of modes, each a frequency, a level and a time constant.
pub fn strike(modes: &[(f32, f32, f32)]) -> Vec<f32> {
    let mut sum = Vec::new();
    for &(hz, level, decay) in modes {
        let mode =
            signal(8.0 * decay, |time| (TAU * hz * time).sin() * ease(time / 0.0015) * (-time / decay).exp());
        add(&mut sum, 0.0, &mode, level);
    }
    sum
}

/// Mixes a part in, lengthening the track if need be.
pub fn add(track: &mut Vec<f32>, at: f32, part: &[f32], gain: f32) {
    let start = frames(at);
    track.resize(track.len().max(start + part.len()), 0.0);
    track[start..].iter_mut().zip(part).for_each(|(sum, sample)| *sum += sample * gain);
}

/// Makes a seamless loop: whatever rings on past the end is heard over the start.
pub fn wrapped(track: &[f32], seconds: f32) -> Vec<f32> {
    let mut turn = vec![0.0; frames(seconds)];
    for pass in track.chunks(turn.len()) {
        add(&mut turn, 0.0, pass, 1.0);
    }
    turn
}

/// Makes a seamless loop of a noise that has no pauses, by an equal-power overlap of its ends.
pub fn looped_noise(seconds: f32, mut at: impl FnMut(f32) -> f32) -> Vec<f32> {
    let overlap = 0.5;
    let fade = |time: f32| (TAU / 4.0 * (time / overlap).clamp(0.0, 1.0)).sin();
    wrapped(
        &signal(seconds + overlap, |time| at(time) * fade(time) * fade(seconds + overlap - time)),
        seconds,
    )
}
