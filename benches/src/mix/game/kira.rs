//! kira has the buses and effects. It is spared Doppler and containers, and holds the streams in memory.

use kira::effect::compressor::CompressorBuilder;
use kira::effect::filter::FilterBuilder;
use kira::effect::reverb::ReverbBuilder;
use kira::listener::ListenerHandle;
use kira::sound::PlaybackPosition;
use kira::sound::static_sound::StaticSoundData;
use kira::track::{
    MainTrackBuilder, SendTrackBuilder, SendTrackHandle, SpatialTrackBuilder, SpatialTrackHandle,
    TrackBuilder, TrackHandle,
};
use kira::{AudioManager, AudioManagerSettings, Capacities, Mix, Tween};

use super::script::{Clip, GAIN, GROUPS, SEND_DB, Script, Turn};
use super::{BLOCK, Game};
use crate::Result;
use crate::mix::engines::kira::{FAR, Offline, sound, spatial_power};
use crate::mix::scene::Position;

struct Kira {
    manager: AudioManager<Offline>,
    _kept: (ListenerHandle, [SendTrackHandle; 2], Vec<TrackHandle>),
    emitters: Vec<SpatialTrackHandle>,
    shots: Vec<StaticSoundData>,
}

pub fn start(script: &Script) -> Result<Box<dyn Game>> {
    let mut manager = AudioManager::<Offline>::new(AudioManagerSettings {
        capacities: Capacities::default(),
        main_track_builder: MainTrackBuilder::new()
            .with_effect(CompressorBuilder::new().threshold(-12.0).ratio(4.0)),
        internal_buffer_size: BLOCK,
        backend_settings: (),
    })?;
    let listener = manager.add_listener([0.0; 3], [0.0, 0.0, 0.0, 1.0])?;
    let mut hall =
        || manager.add_send_track(SendTrackBuilder::new().with_effect(ReverbBuilder::new().mix(Mix::WET)));
    let halls = [hall()?, hall()?];
    let group =
        |group: usize| manager.add_sub_track(TrackBuilder::new().with_send(&halls[group % 2], SEND_DB));
    let mut groups = (0..GROUPS).map(group).collect::<std::result::Result<Vec<_>, _>>()?;
    let load = |clip: &Clip| sound(&clip.samples, clip.channels, clip.rate).volume(20.0 * GAIN.log10());
    let (loops, mut emitters): (Vec<_>, _) = (script.loops.iter().map(load).collect(), Vec::new());
    for (index, voice) in script.emitters.iter().enumerate() {
        let track = SpatialTrackBuilder::new().sound_capacity(32).sub_track_capacity(0).distances((1.0, FAR));
        let track = track.with_effect(FilterBuilder::new().cutoff(12_000.0));
        let mut track =
            groups[index % GROUPS].add_spatial_sub_track(&listener, voice.position(0.0), track)?;
        let sound = loops[voice.clip].loop_region(..).start_position(PlaybackPosition::Samples(voice.offset));
        track.play(sound.playback_rate(f64::from(voice.pitch)))?;
        emitters.push(track);
    }
    script.streams.iter().try_for_each(|clip| manager.play(load(clip).loop_region(..)).map(drop))?;
    let shots = script.shots.iter().map(load).collect();
    Ok(Box::new(Kira { manager, _kept: (listener, halls, groups), emitters, shots }))
}

impl Game for Kira {
    fn take_turn(&mut self, turn: &Turn) -> Result<()> {
        for (track, pose) in self.emitters.iter_mut().zip(&turn.poses) {
            track.set_position(pose[0], Tween::default());
        }
        for shot in &turn.shots {
            for clip in shot.clips() {
                self.emitters[shot.emitter].play(self.shots[clip].playback_rate(f64::from(shot.pitch)))?;
            }
        }
        Ok(())
    }

    fn render(&mut self, out: &mut [f32]) {
        self.manager.backend_mut().render(out);
    }

    fn power_at(&self, position: Position) -> f32 {
        spatial_power(position)
    }
}
