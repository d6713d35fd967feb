//! An offline engine with test signals, and ways to measure what it renders.

use std::f64::consts::TAU;

use cuewire::{Bank, Emitter, Engine, EngineBuilder, Pose, Renderer};

pub const RATE: usize = 48_000;
/// The level of the clip `steady`, and the amplitude of the tones.
pub const LEVEL: f32 = 0.5;

pub struct Rig {
    pub engine: Engine,
    renderer: Renderer,
}

/// The gain of the default attenuation over the range 1 to 40 m.
pub fn inverse(distance: f32) -> f32 {
    (40.0 - distance.max(1.0)) / 39.0 / distance.max(1.0)
}

/// A bank with the clips `steady`, `tone` (1 kHz) and `high` (8 kHz), looping events of those names with a range
/// of 1 to 40 m, and whatever `more` adds. The clip `only_N_of_M` has M channels, and is steady in channel N.
pub fn bank(more: &str) -> Bank {
    let sine = |hz: f64| {
        (0..4800).map(|n| LEVEL * (TAU * hz * f64::from(n) / RATE as f64).sin() as f32).collect::<Vec<_>>()
    };
    let mut text = format!("{more}\n");
    for name in ["steady", "tone", "high"] {
        text += &format!("[events.{name}]\nplay = '{name}'\nloop = true\nrange = [1, 40]\n");
    }
    let mut bank = Bank::builder().text("bank.toml", text).clip("steady", 48_000, 1, &[LEVEL; 4800]);
    for channels in [2, 6, 8] {
        for channel in 0..channels {
            let samples: Vec<_> =
                (0..480 * channels).map(|n| if n % channels == channel { LEVEL } else { 0.0 }).collect();
            bank = bank.clip(&format!("only_{channel}_of_{channels}"), 48_000, channels, &samples);
        }
    }
    bank.clip("tone", 48_000, 1, &sine(1000.0)).clip("high", 48_000, 1, &sine(8000.0)).build().unwrap()
}

impl Rig {
    pub fn new(more: &str) -> Self {
        Self::from(Engine::builder(bank(more)))
    }

    pub fn from(builder: EngineBuilder) -> Self {
        let (engine, renderer) = builder.offline().unwrap();
        Self { engine, renderer }
    }

    /// Posts an event on a new emitter.
    pub fn play(&self, event: &str, pose: impl Into<Pose>) -> Emitter {
        let emitter = self.engine.new_emitter();
        self.engine.set_emitter(emitter, pose).unwrap();
        self.engine.event(event).emitter(emitter).post().unwrap();
        emitter
    }

    pub fn render(&mut self, seconds: f64) -> Audio {
        let channels = self.engine.layout().channels();
        let mut samples = vec![0.0; (seconds * RATE as f64).round() as usize * channels];
        self.renderer.render(&mut samples);
        assert!(samples.iter().all(|sample| sample.is_finite()));
        Audio { samples, channels }
    }

    /// Runs a game at `hz` frames a second, calling `frame` with the time before each.
    pub fn game(&mut self, seconds: f64, hz: u32, mut frame: impl FnMut(&Engine, f32)) -> Audio {
        let mut all = self.render(0.0);
        for step in 0..(seconds * f64::from(hz)).round() as u32 {
            frame(&self.engine, step as f32 / hz as f32);
            all.samples.extend(self.render(1.0 / f64::from(hz)).samples);
        }
        all
    }

    /// Each channel's gain for a steady clip, once every change has ended.
    pub fn gains(&mut self) -> Vec<f32> {
        let audio = self.render(0.8);
        audio.gains_at(audio.frames() - 1)
    }

    /// The same for all channels together, by power.
    pub fn gain(&mut self) -> f32 {
        total(&self.gains())
    }

    /// Puts an emitter somewhere at once, and gives each channel's gain for its steady clip.
    pub fn gains_from(&mut self, emitter: Emitter, pose: impl Into<Pose>) -> Vec<f32> {
        self.engine.set_emitter(emitter, pose.into().teleport()).unwrap();
        let audio = self.render(0.08);
        audio.gains_at(audio.frames() - 1)
    }
}

pub fn total(gains: &[f32]) -> f32 {
    gains.iter().map(|gain| gain * gain).sum::<f32>().sqrt()
}

pub fn decibels(ratio: f32) -> f32 {
    20.0 * ratio.log10()
}

#[track_caller]
pub fn assert_near(actual: f32, expected: f32, within: f32) {
    assert!((actual - expected).abs() <= within, "{actual} is not within {within} of {expected}");
}

#[track_caller]
pub fn assert_gains(actual: &[f32], expected: &[f32]) {
    let agree =
        actual.len() == expected.len() && actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 2e-4);
    assert!(agree, "{actual:?} is not {expected:?}");
}

/// The gain of a two-pole Butterworth low-pass, by the bilinear transform.
pub fn low_pass(hz: f32, cutoff_hz: f32) -> f32 {
    let warp = |hz: f32| (std::f32::consts::PI * hz / RATE as f32).tan();
    (1.0 + (warp(hz) / warp(cutoff_hz)).powi(4)).sqrt().recip()
}

#[derive(Clone)]
pub struct Audio {
    pub samples: Vec<f32>,
    pub channels: usize,
}

impl Audio {
    pub fn frames(&self) -> usize {
        self.samples.len() / self.channels
    }

    pub fn gains_at(&self, frame: usize) -> Vec<f32> {
        self.samples[frame * self.channels..][..self.channels].iter().map(|sample| sample / LEVEL).collect()
    }

    pub fn between(&self, from: f64, to: f64) -> Self {
        let index = |seconds: f64| (seconds * RATE as f64).round() as usize * self.channels;
        Self { samples: self.samples[index(from)..index(to)].to_vec(), channels: self.channels }
    }

    pub fn channel(&self, channel: usize) -> Self {
        Self {
            samples: self.samples.iter().skip(channel).step_by(self.channels).copied().collect(),
            channels: 1,
        }
    }

    /// Over all channels, by power.
    pub fn rms(&self) -> f32 {
        (self.samples.iter().map(|&sample| f64::from(sample).powi(2)).sum::<f64>() / self.frames() as f64)
            .sqrt() as f32
    }

    /// The gain that a tone has had.
    pub fn tone_gain(&self) -> f32 {
        self.rms() * 2.0_f32.sqrt() / LEVEL
    }

    /// The changes from frame to frame, which stress high notes.
    pub fn steps(&self) -> Self {
        let samples = self.samples.iter().zip(&self.samples[self.channels..]).map(|(a, b)| b - a).collect();
        Self { samples, channels: self.channels }
    }

    pub fn peak(&self) -> f32 {
        self.samples.iter().fold(0.0, |peak, sample| peak.max(sample.abs()))
    }

    /// The amplitude at one frequency in the first channel, under a Hann window.
    pub fn amplitude_at(&self, hz: f64) -> f32 {
        let frames = self.frames() as f64;
        let turn = |angle: f64| (angle.cos(), angle.sin());
        let times = |a: (f64, f64), b: (f64, f64)| (a.0 * b.0 - a.1 * b.1, a.0 * b.1 + a.1 * b.0);
        let (probe_step, window_step) = (turn(TAU * hz / RATE as f64), turn(TAU / frames));
        let (mut probe, mut window, mut sum) = ((1.0, 0.0), (1.0, 0.0), (0.0, 0.0));
        for &sample in self.samples.iter().step_by(self.channels) {
            let weighted = f64::from(sample) * (1.0 - window.0);
            sum = (sum.0 + weighted * probe.0, sum.1 + weighted * probe.1);
            (probe, window) = (times(probe, probe_step), times(window, window_step));
        }
        (2.0 * sum.0.hypot(sum.1) / frames) as f32
    }

    /// The frequency of a lone tone in the first channel, from its upward zero crossings.
    pub fn hz(&self) -> f32 {
        let samples = self.channel(0).samples;
        let rising = samples.windows(2).enumerate().filter(|(_, pair)| pair[0] < 0.0 && pair[1] >= 0.0);
        let times: Vec<_> =
            rising.map(|(n, pair)| n as f64 + f64::from(pair[0] / (pair[0] - pair[1]))).collect();
        ((times.len() - 1) as f64 * RATE as f64 / (times[times.len() - 1] - times[0])) as f32
    }
}
