//! From the master bus to a device: its speakers, its rate and a limiter.

use cuewire_dsp::convert::{RateConverter, Wide};
use cuewire_dsp::effects::Limiter;
use cuewire_dsp::mix::Gains;
use cuewire_dsp::{Layout, SampleRate, Speakers};
use cuewire_voices::space::Panner;

use super::shape::Shape;

/// The most device frames converted at once.
pub(super) const CHUNK: usize = 512;
/// For joining and leaving in mid-sound.
pub(super) const FADE_SECONDS: f64 = 0.005;

pub(super) struct Converter {
    engine_rate: SampleRate,
    engine_channels: usize,
    rendered: Vec<f32>,
    /// Each engine channel's share in each of the device's; none if they have one layout.
    fold: Option<Vec<Wide>>,
    resampler: Option<RateConverter>,
    limiter: Limiter,
    look_ahead_seconds: f64,
    places: Vec<usize>,
    channels: usize,
    level: f32,
    fade_step: f32,
}

impl Converter {
    pub fn new(engine_rate: SampleRate, engine_layout: Layout, device: &Shape) -> Self {
        let (layout, places) = device.routing();
        let (limiter, look_ahead_seconds) = Limiter::for_device(device.rate);
        let most_input = (CHUNK as f64 * engine_rate.hz() / device.rate.hz()) as usize + 2;
        Self {
            engine_rate,
            engine_channels: engine_layout.channels(),
            rendered: vec![0.0; most_input * engine_layout.channels()],
            fold: (engine_layout.speakers() != layout.speakers())
                .then(|| fold(engine_layout.speakers(), layout)),
            resampler: (engine_rate != device.rate).then(|| RateConverter::new(engine_rate, device.rate)),
            limiter,
            look_ahead_seconds,
            places,
            channels: device.channels(),
            level: 0.0,
            fade_step: (FADE_SECONDS * device.rate.hz()).recip() as f32,
        }
    }

    /// From the next frame put out to the one that carries the next frame rendered.
    pub fn delay_seconds(&self) -> f64 {
        let resampling = self.resampler.as_ref().map_or(0.0, RateConverter::delay_frames);
        self.look_ahead_seconds + resampling / self.engine_rate.hz()
    }

    /// Starts from silence, or for an engine's first frame at full level.
    pub fn restart(&mut self, fade_in: bool) {
        self.limiter.clear();
        self.level = f32::from(!fade_in);
    }

    pub fn is_silent(&self) -> bool {
        self.level == 0.0
    }

    /// Fills at most a [`CHUNK`] of frames that start out as zeros, fading towards silence if `closing`.
    pub fn fill(&mut self, out: &mut [f32], closing: bool, render: impl FnOnce(&mut [f32])) {
        let frames = out.len() / self.channels;
        let needed = self.resampler.as_ref().map_or(frames, |resampler| resampler.input_needed(frames));
        let rendered = &mut self.rendered[..needed * self.engine_channels];
        render(rendered);
        let mut input =
            rendered.chunks_exact(self.engine_channels).map(|frame| widen(frame, self.fold.as_deref()));
        let mut pull = || input.next().unwrap_or_default();
        for out in out.chunks_exact_mut(self.channels) {
            let mut frame = match &mut self.resampler {
                Some(resampler) => resampler.next(&mut pull),
                None => pull(),
            };
            self.limiter.process(&mut frame);
            self.level =
                (self.level + if closing { -self.fade_step } else { self.fade_step }).clamp(0.0, 1.0);
            self.places.iter().zip(frame).for_each(|(&place, sample)| out[place] = sample * self.level);
        }
    }
}

fn fold(from: Speakers, to: Layout) -> Vec<Wide> {
    let mut gains = Gains::SILENT;
    Panner::new(to).fold(from, 1.0, &mut gains);
    (0..from.count()).map(|row| std::array::from_fn(|column| gains.get(row, column))).collect()
}

fn widen(frame: &[f32], fold: Option<&[Wide]>) -> Wide {
    let mut wide = Wide::default();
    match fold {
        None => wide[..frame.len()].copy_from_slice(frame),
        Some(rows) => {
            for (sample, row) in frame.iter().zip(rows) {
                wide.iter_mut().zip(row).for_each(|(sum, gain)| *sum += sample * gain);
            }
        }
    }
    wide
}

#[cfg(test)]
mod tests {
    use super::super::shape::{Labels, wav_order};
    use super::*;

    /// The last of 400 frames, with the engine repeating one.
    fn settled(frame: &[f32], labels: Labels) -> Vec<f32> {
        let channels = labels.len();
        let (rate, layout) = (SampleRate(48_000), Layout::from_channels(frame.len()).unwrap());
        let mut converter = Converter::new(rate, layout, &Shape { rate, labels });
        let mut out = vec![0.0; 400 * channels];
        converter.fill(&mut out, false, |block| {
            block.chunks_mut(frame.len()).for_each(|to| to.copy_from_slice(frame))
        });
        out.split_off(399 * channels)
    }

    #[test]
    fn each_speaker_reaches_its_own_channel_on_any_device() {
        let surround = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6];
        assert_eq!(settled(&surround, wav_order(6)), surround);
        let reversed = wav_order(6).into_iter().rev().collect();
        assert_eq!(settled(&surround, reversed), [0.6, 0.5, 0.4, 0.3, 0.2, 0.1]);
        assert_eq!(settled(&surround[..4], wav_order(5)), [0.1, 0.2, 0.0, 0.3, 0.4]);
        assert_eq!(settled(&surround[..2], wav_order(3)), [0.1, 0.2, 0.0]);
        assert!((settled(&[0.5, 0.5], wav_order(1))[0] - 0.5_f32.sqrt()).abs() < 1e-6);
    }

    #[test]
    fn a_loud_mix_is_turned_down_and_keeps_its_balance() {
        assert_eq!(settled(&[4.0, -2.0], wav_order(2)), [1.0, -0.5]);
    }
}
