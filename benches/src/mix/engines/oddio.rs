//! oddio. It has no pan and no low-pass: a small signal of ours gives it the first, and it is spared the second.

use std::f32::consts::FRAC_PI_4;

use oddio::{Cycle, FixedGain, Frames, Mixer, Seek, Signal, Spatial, SpatialOptions, SpatialScene};

use super::Player;
use crate::Result;
use crate::mix::scene::{Position, RATE, Scene, length};

struct Oddio<S> {
    signal: S,
    handles: Vec<Spatial>,
}

pub fn play(scene: &Scene) -> Box<dyn Player> {
    let clips: Vec<_> = scene.clips.iter().map(|clip| Frames::from_slice(scene.clip_rate, clip)).collect();
    let voices = scene.voices.iter().map(|voice| {
        let mut cycle = Cycle::new(clips[voice.clip].clone());
        cycle.seek(voice.offset as f32 / scene.clip_rate as f32);
        (voice, Pitched { cycle, pitch: voice.pitch })
    });
    if scene.is_moving() {
        let (mut control, signal) = SpatialScene::new();
        let handles = voices.map(|(voice, signal)| {
            let options =
                SpatialOptions { position: voice.position(0.0).into(), radius: 1.0, ..Default::default() };
            control.play(FixedGain::new(signal, voice.decibels()), options)
        });
        return Box::new(Oddio { signal, handles: handles.collect() });
    }
    let (mut control, signal) = Mixer::new();
    for (voice, signal) in voices {
        let (right, left) = ((voice.pan + 1.0) * FRAC_PI_4).sin_cos();
        control.play(Panned { signal, gains: [left * voice.gain, right * voice.gain] });
    }
    Box::new(Oddio { signal, handles: Vec::new() })
}

pub fn play_stereo(scene: &Scene) -> Box<dyn Player> {
    let frames = |clip: &Vec<f32>| Frames::from_slice(scene.clip_rate, clip.as_chunks::<2>().0);
    let (clips, (mut control, signal)): (Vec<_>, _) =
        (scene.clips.iter().map(frames).collect(), Mixer::new());
    for voice in &scene.voices {
        let mut cycle = Cycle::new(clips[voice.clip].clone());
        cycle.seek(voice.offset as f32 / scene.clip_rate as f32);
        // At half power in each channel, as a centred mono voice is.
        control.play(FixedGain::new(Pitched { cycle, pitch: voice.pitch }, voice.decibels() - 3.01));
    }
    Box::new(Oddio { signal, handles: Vec::new() })
}

impl<S: Signal<Frame = [f32; 2]>> Player for Oddio<S> {
    fn place(&mut self, positions: &[Position]) -> Result<()> {
        for (handle, &position) in self.handles.iter_mut().zip(positions) {
            handle.set_motion(position.into(), [0.0; 3].into(), true);
        }
        Ok(())
    }

    fn render(&mut self, out: &mut [f32]) {
        oddio::run(&mut self.signal, RATE, oddio::frame_stereo(out));
    }

    fn power_at(&self, position: Position) -> f32 {
        if self.handles.is_empty() {
            return 1.0;
        }
        let distance = length(position);
        let facing = |side: f32| (4.0 * side * position[0] - position[2]) / 17f32.sqrt() / distance;
        [-1.0, 1.0].map(|side| ((1.0 + facing(side)) / 2.0 / distance).powi(2)).iter().sum()
    }
}

/// oddio's own `Speed` cannot seek, which would force its slower, buffered kind of 3D.
struct Pitched<F = f32> {
    cycle: Cycle<F>,
    pitch: f32,
}

impl<F: oddio::Frame + Copy> Signal for Pitched<F> {
    type Frame = F;

    fn sample(&mut self, interval: f32, out: &mut [F]) {
        self.cycle.sample(interval * self.pitch, out);
    }
}

impl Seek for Pitched {
    fn seek(&mut self, seconds: f32) {
        self.cycle.seek(seconds * self.pitch);
    }
}

struct Panned {
    signal: Pitched,
    gains: [f32; 2],
}

impl Signal for Panned {
    type Frame = [f32; 2];

    fn sample(&mut self, interval: f32, out: &mut [[f32; 2]]) {
        let mut mono = [0.0; 256];
        for out in out.chunks_mut(mono.len()) {
            self.signal.sample(interval, &mut mono[..out.len()]);
            out.iter_mut()
                .zip(&mono)
                .for_each(|(frame, sample)| *frame = self.gains.map(|gain| gain * sample));
        }
    }
}
