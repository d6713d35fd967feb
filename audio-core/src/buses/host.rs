//! Runs one kira effect on frames of ours.
//!
//! An effect needs an `Info`, and kira's stand-alone one cannot move to the audio thread, since it is not
//! `Send`. So each effect sits in an otherwise empty kira renderer, which supplies it.

use std::convert::Infallible;

use cuewire_dsp::{CELL, SampleRate};
use kira::backend::{Backend, Renderer};
use kira::effect::Effect;
use kira::info::Info;
use kira::track::MainTrackBuilder;
use kira::{AudioManager, AudioManagerSettings, Capacities, Frame};
use rtrb::{Consumer, Producer, RingBuffer};

pub(super) struct Host {
    renderer: Option<Renderer>,
    input: Producer<Frame>,
    output: Consumer<Frame>,
}

impl Host {
    pub fn new(effect: Box<dyn Effect>, rate: SampleRate) -> Self {
        let ((input, dry), (wet, output)) = (RingBuffer::new(CELL), RingBuffer::new(CELL));
        let guest = Box::new(HostedEffect { effect, dry, wet });
        let Ok(mut manager) = AudioManager::<Detached>::new(AudioManagerSettings {
            capacities: Capacities {
                sub_track_capacity: 1,
                send_track_capacity: 1,
                clock_capacity: 1,
                modulator_capacity: 1,
                listener_capacity: 1,
            },
            main_track_builder: MainTrackBuilder::new().sound_capacity(1).with_built_effect(guest),
            internal_buffer_size: CELL,
            backend_settings: rate,
        });
        Self { renderer: manager.backend_mut().0.take(), input, output }
    }

    /// Takes at most a cell, so the rings always have room.
    pub fn process(&mut self, frames: &mut [Frame]) {
        let Some(renderer) = &mut self.renderer else { return };
        let _ = self.input.push_partial_slice(frames);
        renderer.on_start_processing();
        // The renderer's own output is clipped, so the frames come back by the ring.
        renderer.process(&mut [0.0; CELL][..frames.len()], 1);
        let _ = self.output.pop_partial_slice(frames);
    }
}

struct HostedEffect {
    effect: Box<dyn Effect>,
    dry: Consumer<Frame>,
    wet: Producer<Frame>,
}

impl Effect for HostedEffect {
    fn init(&mut self, rate: u32, max_frames: usize) {
        self.effect.init(rate, max_frames);
    }

    fn process(&mut self, frames: &mut [Frame], frame_seconds: f64, info: &Info) {
        let _ = self.dry.pop_partial_slice(frames);
        self.effect.on_start_processing();
        self.effect.process(frames, frame_seconds, info);
        let _ = self.wet.push_partial_slice(frames);
    }
}

/// A backend that only gives up its renderer.
struct Detached(Option<Renderer>);

impl Backend for Detached {
    type Settings = SampleRate;
    type Error = Infallible;

    fn setup(rate: SampleRate, _: usize) -> Result<(Self, u32), Infallible> {
        Ok((Self(None), rate.0))
    }

    fn start(&mut self, renderer: Renderer) -> Result<(), Infallible> {
        self.0 = Some(renderer);
        Ok(())
    }
}
