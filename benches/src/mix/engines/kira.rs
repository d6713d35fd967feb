//! kira, through a backend that keeps its renderer. A 3D voice needs a spatial track of its own.

use std::convert::Infallible;
use std::f32::consts::FRAC_PI_8;
use std::sync::Arc;

use kira::backend::{Backend, Renderer};
use kira::effect::filter::FilterBuilder;
use kira::listener::ListenerHandle;
use kira::sound::PlaybackPosition;
use kira::sound::static_sound::{StaticSoundData, StaticSoundSettings};
use kira::track::{MainTrackBuilder, SpatialTrackBuilder, SpatialTrackHandle};
use kira::{AudioManager, AudioManagerSettings, Capacities, Frame, Tween};

use super::Player;
use crate::Result;
use crate::mix::scene::{Position, RATE, Scene, length};

pub const FAR: f32 = 100.0;

pub struct Offline(Option<Renderer>);

impl Offline {
    pub fn render(&mut self, out: &mut [f32]) {
        if let Some(renderer) = &mut self.0 {
            renderer.on_start_processing();
            renderer.process(out, 2);
        }
    }
}

/// Of interleaved samples.
pub fn sound(samples: &[f32], channels: usize, sample_rate: u32) -> StaticSoundData {
    let frames =
        samples.chunks(channels).map(|frame| Frame::new(frame[0], frame[channels - 1])).collect::<Arc<[_]>>();
    StaticSoundData { sample_rate, frames, settings: StaticSoundSettings::new(), slice: None }
}

impl Backend for Offline {
    type Settings = ();
    type Error = Infallible;

    fn setup((): (), _: usize) -> std::result::Result<(Self, u32), Infallible> {
        Ok((Self(None), RATE))
    }

    fn start(&mut self, renderer: Renderer) -> std::result::Result<(), Infallible> {
        self.0 = Some(renderer);
        Ok(())
    }
}

pub struct Kira {
    manager: AudioManager<Offline>,
    _listener: ListenerHandle,
    pub tracks: Vec<SpatialTrackHandle>,
    pub sounds: Vec<StaticSoundData>,
}

impl Kira {
    pub fn new(scene: &Scene) -> Result<Self> {
        let voices = scene.voices.len();
        let mut manager = AudioManager::<Offline>::new(AudioManagerSettings {
            capacities: Capacities { sub_track_capacity: voices, ..Capacities::default() },
            main_track_builder: MainTrackBuilder::new().sound_capacity(voices),
            internal_buffer_size: scene.block,
            backend_settings: (),
        })?;
        let listener = manager.add_listener([0.0; 3], [0.0, 0.0, 0.0, 1.0])?;
        let sounds: Vec<_> =
            scene.clips.iter().map(|clip| sound(clip, scene.channels, scene.clip_rate)).collect();
        let mut tracks = Vec::new();
        for voice in &scene.voices {
            let sound =
                sounds[voice.clip].loop_region(..).start_position(PlaybackPosition::Samples(voice.offset));
            let sound = sound.volume(voice.decibels()).playback_rate(f64::from(voice.pitch));
            if scene.is_moving() {
                let track =
                    SpatialTrackBuilder::new().sound_capacity(2).sub_track_capacity(0).distances((1.0, FAR));
                let track = track.with_effect(FilterBuilder::new().cutoff(12_000.0));
                let mut track = manager.add_spatial_sub_track(&listener, voice.position(0.0), track)?;
                track.play(sound)?;
                tracks.push(track);
            } else {
                manager.play(sound.panning(voice.pan))?;
            }
        }
        Ok(Self { manager, _listener: listener, tracks, sounds })
    }
}

impl Player for Kira {
    fn place(&mut self, positions: &[Position]) -> Result<()> {
        for (track, &position) in self.tracks.iter_mut().zip(positions) {
            track.set_position(position, Tween::default());
        }
        Ok(())
    }

    fn render(&mut self, out: &mut [f32]) {
        self.manager.backend_mut().render(out);
    }

    fn power_at(&self, position: Position) -> f32 {
        if self.tracks.is_empty() {
            return 2.0;
        }
        spatial_power(position)
    }
}

/// The power in both channels of a voice of power 1, by the pan and distance laws of a spatial track.
pub fn spatial_power(position: Position) -> f32 {
    let distance = length(position);
    let ear = |side: f32| {
        let facing = (side * position[0] * FRAC_PI_8.cos() - position[2] * FRAC_PI_8.sin()) / distance;
        (0.25 + 0.75 * (facing + 1.0) / 2.0).powi(2)
    };
    10f32.powf(-6.0 * (distance - 1.0) / (FAR - 1.0)) * (ear(-1.0) + ear(1.0))
}
