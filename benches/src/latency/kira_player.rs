//! kira on its own cpal backend, with the same probe, load and tap as Cuewire.

use std::thread;
use std::time::Duration;

use cuewire::OutputStatus;
use cuewire::internal::latency::{Player, Tap, TapLog, load_clip, probe};
use kira::backend::cpal::{CpalBackend, CpalBackendSettings};
use kira::effect::Effect;
use kira::info::Info;
use kira::sound::static_sound::{StaticSoundData, StaticSoundSettings};
use kira::track::MainTrackBuilder;
use kira::{AudioManager, AudioManagerSettings, Frame};

use crate::Result;

pub struct KiraPlayer {
    manager: AudioManager<CpalBackend>,
    probe: StaticSoundData,
}

impl KiraPlayer {
    /// Opens the default device just as Cuewire had it.
    pub fn start(like: &OutputStatus, voices: u32) -> Result<(Self, TapLog)> {
        let (tap, log) = Tap::new();
        let watcher = Box::new(Watcher { tap, rate_hz: like.rate_hz, frames: 0 });
        let buffer_size = cpal::BufferSize::Fixed(like.buffer_frames);
        let config = cpal::StreamConfig { channels: like.channels, sample_rate: like.rate_hz, buffer_size };
        let mut manager = AudioManager::new(AudioManagerSettings {
            main_track_builder: MainTrackBuilder::new()
                .sound_capacity(voices as usize + 16)
                .with_built_effect(watcher),
            backend_settings: CpalBackendSettings { device: None, config: Some(config) },
            ..AudioManagerSettings::default()
        })?;
        let load = sound(44_100, load_clip(44_100)).loop_region(..);
        for voice in 0..voices {
            manager.play(load.playback_rate(0.8 + 0.45 * f64::from(voice) / f64::from(voices)))?;
        }
        // Cuewire's start waits for the device to be steady; kira's does not.
        thread::sleep(Duration::from_millis(500));
        Ok((Self { manager, probe: sound(48_000, probe(48_000)) }, log))
    }
}

impl Player for KiraPlayer {
    fn post(&mut self) -> cuewire::Result<()> {
        self.manager
            .play(self.probe.clone())
            .map(drop)
            .map_err(|cause| cuewire::Error::Setup(cause.to_string()))
    }

    fn xruns(&self) -> Option<u64> {
        None
    }
}

fn sound(sample_rate: u32, samples: Vec<f32>) -> StaticSoundData {
    let frames = samples.into_iter().map(Frame::from_mono).collect();
    StaticSoundData { sample_rate, frames, settings: StaticSoundSettings::default(), slice: None }
}

struct Watcher {
    tap: Tap,
    rate_hz: u32,
    /// So far in this callback.
    frames: usize,
}

impl Effect for Watcher {
    fn on_start_processing(&mut self) {
        self.tap.begin();
        self.frames = 0;
    }

    fn process(&mut self, frames: &mut [Frame], _: f64, _: &Info) {
        self.tap.see(self.frames, frames.iter().map(|frame| frame.left), self.rate_hz, None);
        self.frames += frames.len();
    }
}
