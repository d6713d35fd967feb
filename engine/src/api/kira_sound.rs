//! Plays an engine as one sound in a kira game.

use std::sync::Arc;

use cuewire_dsp::convert::{RateConverter, Wide};
use cuewire_dsp::{CELL, Layout, SampleRate};
use kira::Frame;
use kira::info::Info;
use kira::sound::{Sound, SoundData};

use super::Mode;
use crate::{Error, Renderer, Result};

/// kira tells its rate only on the audio thread, so converters are made beforehand for rates from these up.
const RATES_HZ: [u32; 5] = [8000, 16_000, 32_000, 44_100, 48_000];
/// The most engine frames for one of kira's.
const STEEPEST: usize = 48;
const FADE_FRAMES: u32 = 256;

/// With the `kira` feature, a stereo engine's renderer can be given to `play` on a kira manager or track. It plays
/// until the last [`Engine`](crate::Engine) handle is dropped: bit for bit if kira runs at the engine's rate, and
/// resampled if not.
impl SoundData for Renderer {
    type Error = Error;
    type Handle = ();

    fn into_sound(self) -> Result<(Box<dyn Sound>, ())> {
        let setup = self.shared.setup;
        if !matches!(setup.layout, Layout::Stereo | Layout::Binaural) {
            return Err(Error::invalid(
                "the layout of an engine in kira",
                "stereo",
                format_args!("{:?}", setup.layout),
            ));
        }
        let rates = RATES_HZ.into_iter().filter(|&rate| rate < setup.rate.0).chain([setup.rate.0]);
        let sound = EngineSound {
            converters: rates.map(|rate| (rate, RateConverter::new(setup.rate, SampleRate(rate)))).collect(),
            renderer: self,
            rate_hz: setup.rate.0,
            converter: None,
            rendered: vec![0.0; 2 * (CELL + 1) * STEEPEST],
            starts_callback: true,
            frames_left: None,
        };
        Ok((Box::new(sound), ()))
    }
}

struct EngineSound {
    renderer: Renderer,
    /// Each with the lowest rate that it serves.
    converters: Vec<(u32, RateConverter)>,
    /// kira's rate, and the converter for it.
    rate_hz: u32,
    converter: Option<usize>,
    rendered: Vec<f32>,
    starts_callback: bool,
    /// Of the fade-out, once the game has dropped the engine.
    frames_left: Option<u32>,
}

impl EngineSound {
    fn follow_rate(&mut self, rate_hz: u32) {
        self.rate_hz = rate_hz;
        let nearest = self.converters.iter().rposition(|&(lowest, _)| lowest <= rate_hz).unwrap_or(0);
        self.converters[nearest].1.retune(SampleRate(rate_hz));
        self.converter = (rate_hz != self.renderer.shared.setup.rate.0).then_some(nearest);
    }

    fn fill(&mut self, out: &mut [Frame]) {
        let mut converter = self.converter.map(|index| &mut self.converters[index].1);
        let needed = converter.as_ref().map_or(out.len(), |converter| converter.input_needed(out.len()));
        let rendered = &mut self.rendered[..2 * needed];
        // kira splits a callback into parts, and only the first tells the device's clock anything.
        if std::mem::take(&mut self.starts_callback) || self.renderer.shared.mode == Mode::Offline {
            self.renderer.render(rendered);
        } else {
            self.renderer.core.render(rendered);
        }
        let mut input = rendered.chunks_exact(2);
        let mut pull = || {
            let mut wide = Wide::default();
            wide[..2].copy_from_slice(input.next().unwrap_or(&[0.0; 2]));
            wide
        };
        for frame in out {
            let [left, right, ..] = match &mut converter {
                Some(converter) => converter.next(&mut pull),
                None => pull(),
            };
            *frame = Frame::new(left, right);
            if let Some(frames_left) = &mut self.frames_left {
                *frames_left = frames_left.saturating_sub(1);
                *frame *= *frames_left as f32 / FADE_FRAMES as f32;
            }
        }
    }
}

impl Sound for EngineSound {
    fn on_start_processing(&mut self) {
        self.starts_callback = true;
        if Arc::strong_count(&self.renderer.shared) == 1 {
            self.frames_left.get_or_insert(FADE_FRAMES);
        }
    }

    fn process(&mut self, out: &mut [Frame], frame_seconds: f64, _: &Info) {
        let rate_hz = (frame_seconds.recip().round() as u32).max(RATES_HZ[0]);
        if rate_hz != self.rate_hz {
            self.follow_rate(rate_hz);
        }
        out.chunks_mut(CELL).for_each(|part| self.fill(part));
    }

    fn finished(&self) -> bool {
        self.frames_left == Some(0)
    }
}
