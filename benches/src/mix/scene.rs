//! What every engine is asked to play.

use std::f32::consts::{FRAC_PI_2, TAU};
use std::sync::Arc;

/// Of the output, which is stereo.
pub const RATE: u32 = 48_000;
/// Moving voices get a new position this often: every third block of 256.
pub const MOVE_FRAMES: usize = 768;
/// The level of every clip of noise.
pub const CLIP_RMS: f32 = 0.2;

pub type Position = [f32; 3];

#[derive(Clone, Copy, PartialEq)]
pub enum Workload {
    /// Clips at the output's rate and pitch 1.
    Plain,
    /// 44.1 kHz clips, each voice at its own pitch.
    Pitched,
    /// Pitched, in 3D, with distance attenuation and a low-pass per voice.
    Moving,
}

impl Workload {
    pub const ALL: [Self; 3] = [Self::Plain, Self::Pitched, Self::Moving];

    pub fn name(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Pitched => "pitched",
            Self::Moving => "moving",
        }
    }
}

/// A looping mono voice.
#[derive(Clone, Copy)]
pub struct Voice {
    pub clip: usize,
    /// In clip frames.
    pub offset: usize,
    pub gain: f32,
    pub pitch: f32,
    /// From −1 (left) to 1, unless it moves.
    pub pan: f32,
    /// The middle of its range of distances, in metres.
    pub distance: f32,
}

impl Voice {
    pub fn decibels(&self) -> f32 {
        20.0 * self.gain.log10()
    }

    /// Its pan as a place a metre away, for engines that pan only in 3D.
    pub fn direction(&self) -> Position {
        let (sine, cosine) = (self.pan * FRAC_PI_2).sin_cos();
        [sine, 0.0, -cosine]
    }

    /// It swings from side to side in front of the listener, and to and fro.
    pub fn position(&self, seconds: f32) -> Position {
        let phase = self.pan * TAU + seconds * self.pitch;
        let distance = self.distance * (1.0 + 0.25 * (0.7 * phase).cos());
        Self { pan: phase.sin(), ..*self }.direction().map(|part| part * distance)
    }
}

pub fn length(position: Position) -> f32 {
    position.iter().map(|part| part * part).sum::<f32>().sqrt()
}

pub struct Scene {
    pub workload: Workload,
    pub block: usize,
    /// It is mixed for headphones.
    pub is_binaural: bool,
    pub clip_rate: u32,
    pub channels: usize,
    /// Interleaved.
    pub clips: Arc<[Vec<f32>]>,
    pub voices: Vec<Voice>,
}

impl Scene {
    /// Voices over 64 clips of two seconds, each at its own offset, gain and pan, in blocks of 256.
    pub fn new(workload: Workload, voices: usize) -> Self {
        let clip_rate = if workload == Workload::Plain { RATE } else { 44_100 };
        let frames = 2 * clip_rate as usize;
        let mut dice = Random(1);
        let clips: Arc<[_]> = (0..64).map(|_| rumble(&mut dice, frames)).collect();
        // The sum stays well below 1, where some engines clip.
        let loudest = 0.8 / (voices as f32).sqrt();
        let voice = |index| Voice {
            clip: index % clips.len(),
            offset: dice.between(0.0, frames as f32 - 1.0) as usize,
            gain: loudest * dice.between(0.5, 1.0),
            pitch: if workload == Workload::Plain { 1.0 } else { dice.between(0.8, 1.25) },
            pan: dice.between(-1.0, 1.0),
            distance: dice.between(3.0, 12.0),
        };
        Self {
            workload,
            block: 256,
            is_binaural: false,
            clip_rate,
            channels: 1,
            voices: (0..voices).map(voice).collect(),
            clips,
        }
    }

    /// The plain scene with every voice near one pitch. Each has its own fraction of a frame, as in a game.
    pub fn at_pitch(pitch: f32, channels: usize, voices: usize) -> Self {
        let mut scene = Self { channels, ..Self::new(Workload::Plain, voices) };
        let mut dice = Random(2);
        scene.clips = scene.clips.iter().map(|clip| noise(&mut dice, clip.len(), channels)).collect();
        scene.voices.iter_mut().for_each(|voice| voice.pitch = pitch * (0.998 + 0.002 * voice.pan));
        scene
    }

    /// One sine of `cycles` in `frames`.
    pub fn tone(clip_rate: u32, cycles: usize, frames: usize, pitch: f32) -> Self {
        let sample = |frame: usize| {
            0.5 * (std::f64::consts::TAU * (frame * cycles) as f64 / frames as f64).sin() as f32
        };
        let clip = (0..20 * frames).map(sample).collect();
        let voice = Voice { clip: 0, offset: 0, gain: 1.0, pitch, pan: 0.0, distance: 1.0 };
        Self {
            workload: Workload::Pitched,
            block: 256,
            is_binaural: false,
            clip_rate,
            channels: 1,
            clips: [clip].into(),
            voices: vec![voice],
        }
    }

    pub fn is_moving(&self) -> bool {
        self.workload == Workload::Moving
    }

    pub fn first_position(&self, voice: &Voice) -> Position {
        if self.is_moving() { voice.position(0.0) } else { voice.direction() }
    }
}

pub fn sixteen_bits(clip: &[f32]) -> impl Iterator<Item = i16> {
    clip.iter().map(|sample| (sample * 32_768.0).round() as i16)
}

/// Interleaved channels of [`rumble`].
pub fn noise(dice: &mut Random, frames: usize, channels: usize) -> Vec<f32> {
    let planes: Vec<_> = (0..channels).map(|_| rumble(dice, frames)).collect();
    (0..frames * channels).map(|index| planes[index % channels][index / channels]).collect()
}

/// Noise from about 100 Hz to 1 kHz: no two voices correlate, and no resampler or low-pass changes its level.
fn rumble(dice: &mut Random, frames: usize) -> Vec<f32> {
    let mut poles = [0.0; 3];
    let next = |_| {
        poles[0] += 0.1 * (dice.between(-1.0, 1.0) - poles[0]);
        poles[1] += 0.1 * (poles[0] - poles[1]);
        poles[2] += 0.01 * (poles[1] - poles[2]);
        poles[1] - poles[2]
    };
    let noise: Vec<f32> = (0..frames).map(next).collect();
    let rms = (noise.iter().map(|sample| sample * sample).sum::<f32>() / frames as f32).sqrt();
    noise.iter().map(|sample| sample * CLIP_RMS / rms).collect()
}

/// A seeded linear congruential generator.
pub struct Random(pub u64);

impl Random {
    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        low + (high - low) * (self.0 >> 40) as f32 / (1 << 24) as f32
    }
}
