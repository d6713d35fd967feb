//! Cuewire, as a game drives it from its own audio callback.

use std::fmt::Write;

use cuewire::internal::Simd;
use cuewire::{Bank, Capacities, Cents, Decibels, Emitter, Engine, Layout, MemoryFiles, Pose, Renderer};

use super::{Depth, Player};
use crate::Result;
use crate::mix::scene::{Position, RATE, Scene, length, sixteen_bits};

/// Every event is silent from here on.
pub const FAR: f32 = 60.0;

#[derive(Clone, Copy, PartialEq)]
pub struct Settings {
    pub quality: &'static str,
    pub simd: Simd,
    pub depth: Depth,
}

impl Settings {
    /// What a game gets with 16-bit WAV files and no settings.
    pub fn usual() -> Self {
        Self { quality: "high", simd: Simd::best(), depth: Depth::Sixteen }
    }
}

pub struct Cuewire {
    pub engine: Engine,
    renderer: Renderer,
    pub emitters: Vec<Emitter>,
}

impl Cuewire {
    pub fn new(scene: &Scene, settings: Settings) -> Result<Self> {
        Self::with_capacities(scene, settings, Capacities::for_voices(scene.voices.len() as u32))
    }

    pub fn with_capacities(scene: &Scene, settings: Settings, capacities: Capacities) -> Result<Self> {
        let builder = Engine::builder(bank(scene, settings)?).rate_hz(RATE).capacities(capacities);
        let layout = if scene.is_binaural { Layout::Binaural } else { Layout::Stereo };
        let (engine, renderer) = builder.layout(layout).simd(settings.simd.name()).build()?;
        let mut emitters = Vec::new();
        for voice in &scene.voices {
            let emitter = engine.new_emitter();
            engine.set_emitter(emitter, scene.first_position(voice))?;
            emitters.push(emitter);
            engine
                .event(&format!("loop{}", voice.clip))
                .emitter(emitter)
                .volume(Decibels(voice.decibels()))
                .pitch(Cents(1200.0 * voice.pitch.log2()))
                .age(voice.offset as f64 / f64::from(scene.clip_rate))
                .post()?;
        }
        Ok(Self { engine, renderer, emitters })
    }
}

/// For each clip, a loop, and a one-shot that outranks it. They play through four buses under a fifth.
fn bank(scene: &Scene, settings: Settings) -> Result<Bank> {
    let mut text = format!("quality = '{}'\nbuses.world = {{}}\n", settings.quality);
    for bus in 0..4 {
        writeln!(text, "buses.group{bus} = {{ parent = 'world' }}")?;
    }
    let (mut builder, mut files) = (Bank::builder(), MemoryFiles::new());
    let low_pass = if scene.is_moving() { ", far_low_pass_hz = 2000" } else { "" };
    // The other engines play stereo clips in 2D.
    let space = match scene.channels {
        1 => format!("range = [1, {FAR}], doppler = 0{low_pass}"),
        _ => "volume_db = -3.01".into(),
    };
    for (index, clip) in scene.clips.iter().enumerate() {
        let file = format!("{index}.wav");
        let shared = format!("play = '{file}', bus = 'group{}', {space}", index % 4);
        writeln!(text, "events.loop{index} = {{ {shared}, loop = true }}")?;
        writeln!(text, "events.shot{index} = {{ {shared}, priority = 80 }}")?;
        match settings.depth {
            Depth::Sixteen => files = files.with(&file, wav(scene.clip_rate, scene.channels, clip)),
            Depth::Float => builder = builder.clip(&file, scene.clip_rate, scene.channels, clip),
        }
    }
    Ok(builder.source(files).text("bank.toml", text).build()?)
}

/// A 16-bit WAV file.
pub fn wav(rate: u32, channels: usize, clip: &[f32]) -> Vec<u8> {
    let tag = |name: &[u8; 4]| u32::from_le_bytes(*name);
    let bytes = 2 * clip.len() as u32;
    let riff = [tag(b"RIFF"), 36 + bytes, tag(b"WAVE")];
    let channels = channels as u32;
    let format =
        [tag(b"fmt "), 16, channels << 16 | 1, rate, 2 * channels * rate, (16 << 16) | (2 * channels)];
    let header = riff.into_iter().chain(format).chain([tag(b"data"), bytes]).flat_map(u32::to_le_bytes);
    header.chain(sixteen_bits(clip).flat_map(i16::to_le_bytes)).collect()
}

impl Player for Cuewire {
    fn place(&mut self, positions: &[Position]) -> Result<()> {
        let poses = positions.iter().map(|&position| Pose::at(position));
        Ok(self.engine.set_emitters(self.emitters.iter().copied().zip(poses))?)
    }

    fn render(&mut self, out: &mut [f32]) {
        self.renderer.render(out);
    }

    fn power_at(&self, position: Position) -> f32 {
        power_at(position)
    }
}

pub fn power_at(position: Position) -> f32 {
    let distance = length(position);
    ((FAR - distance) / (FAR - 1.0) / distance).powi(2)
}
