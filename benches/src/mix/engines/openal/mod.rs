//! OpenAL Soft, on its loopback device.
#![expect(unsafe_code)]

pub mod api;

use std::ffi::c_int;

use self::api::*;
use super::{Depth, Player};
use crate::Result;
use crate::mix::scene::{Position, Scene, length};

pub struct OpenAl {
    context: Context<'static>,
    sources: Vec<u32>,
    channels: usize,
}

impl OpenAl {
    pub fn new(al: &'static Api, scene: &Scene, resampler: &str, depth: Depth) -> Result<Self> {
        let context = Context::with_hrtf(al, scene.voices.len(), false, scene.is_binaural)?;
        let buffer = |clip: &Vec<f32>| context.buffer(clip, scene.channels, scene.clip_rate, depth);
        let (buffers, resampler): (Vec<_>, _) =
            (scene.clips.iter().map(buffer).collect(), context.resampler(resampler)?);
        let low_pass = if scene.is_moving() { context.low_pass() } else { 0 };
        let sources = context.sources(scene.voices.len());
        context.change(|al| {
            for (&source, voice) in sources.iter().zip(&scene.voices) {
                // SAFETY: the context is current, and a position is three floats.
                unsafe {
                    (al.source_int)(source, BUFFER, buffers[voice.clip]);
                    (al.source_int)(source, LOOPING, 1);
                    (al.source_int)(source, SOURCE_RESAMPLER, resampler);
                    (al.source_int)(source, SAMPLE_OFFSET, voice.offset as c_int);
                    (al.source_int)(source, DIRECT_FILTER, low_pass);
                    (al.source_float)(source, GAIN_KEY, voice.gain);
                    (al.source_float)(source, PITCH, voice.pitch);
                    (al.source_floats)(source, POSITION, scene.first_position(voice).as_ptr());
                    (al.play)(source);
                }
            }
        })?;
        Ok(Self { context, sources, channels: scene.channels })
    }
}

impl Player for OpenAl {
    fn place(&mut self, positions: &[Position]) -> Result<()> {
        self.context.change(|al| {
            for (&source, position) in self.sources.iter().zip(positions) {
                // SAFETY: the context is current, and a position is three floats.
                unsafe { (al.source_floats)(source, POSITION, position.as_ptr()) };
            }
        })
    }

    fn render(&mut self, out: &mut [f32]) {
        self.context.render(out);
    }

    fn power_at(&self, position: Position) -> f32 {
        length(position).powi(-2) * self.channels as f32
    }
}
