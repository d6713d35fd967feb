//! From the master bus to a device: its speakers, its rate, a limiter, and its sample format.

use cpal::{FromSample, SizedSample};
use cuewire_dsp::convert::{RateConverter, Wide};
use cuewire_dsp::effects::Limiter;
use cuewire_dsp::mix::Gains;
use cuewire_dsp::{Layout, MAX_CHANNELS, SampleRate, Speaker, Speakers};
use cuewire_voices::space::Panner;

/// The most device frames converted at once.
pub(super) const CHUNK: usize = 512;
const LOOK_AHEAD_SECONDS: f64 = 0.001;
const RELEASE_SECONDS: f32 = 0.1;
/// For joining and leaving in mid-sound.
const FADE_SECONDS: f64 = 0.005;

/// A device's channels and rate.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub rate: SampleRate,
    pub channels: usize,
    /// Raw ALSA puts the back speakers before the centre and the LFE.
    pub alsa_order: bool,
}

impl Shape {
    /// The largest layout whose speakers it has. More than eight channels are not speakers in any known order.
    fn layout(self) -> Layout {
        let channels = if self.channels > MAX_CHANNELS { 2 } else { self.channels };
        (1..=channels).rev().find_map(Layout::from_channels).unwrap_or(Layout::Mono)
    }

    /// The device's channel for each of the layout's.
    fn places(self) -> Vec<usize> {
        use Speaker::{BackLeft, BackRight, Centre, Lfe};
        let speakers = self.layout().speakers();
        let place = |(index, speaker)| match (speaker, self.alsa_order) {
            (Centre | Lfe, true) if self.channels >= 6 => index + 2,
            (BackLeft | BackRight, true) if self.channels >= 6 => index - 2,
            (BackLeft | BackRight, false) if self.channels == 5 => index + 1,
            _ => index,
        };
        speakers.iter().enumerate().map(place).collect()
    }
}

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
    pub fn new(engine_rate: SampleRate, engine_layout: Layout, device: Shape) -> Self {
        let look_ahead = device.rate.frames(LOOK_AHEAD_SECONDS);
        let most_input = (CHUNK as f64 * engine_rate.hz() / device.rate.hz()) as usize + 2;
        Self {
            engine_rate,
            engine_channels: engine_layout.channels(),
            rendered: vec![0.0; most_input * engine_layout.channels()],
            fold: (engine_layout != device.layout()).then(|| fold(engine_layout.speakers(), device.layout())),
            resampler: (engine_rate != device.rate).then(|| RateConverter::new(engine_rate, device.rate)),
            limiter: Limiter::new(1.0, RELEASE_SECONDS, look_ahead as usize, device.rate),
            look_ahead_seconds: look_ahead as f64 / device.rate.hz(),
            places: device.places(),
            channels: device.channels,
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

/// Integers stop one step short of +1, and a 24-bit one would wrap round there.
pub(super) fn encode<T: SizedSample + FromSample<f32>>(sample: f32) -> T {
    T::from_sample(if T::FORMAT.is_float() { sample } else { sample.min(1.0_f32.next_down()) })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The last of 400 frames, with the engine repeating one.
    fn settled(frame: &[f32], channels: usize, alsa_order: bool) -> Vec<f32> {
        let (rate, layout) = (SampleRate(48_000), Layout::from_channels(frame.len()).unwrap());
        let mut converter = Converter::new(rate, layout, Shape { rate, channels, alsa_order });
        let mut out = vec![0.0; 400 * channels];
        converter.fill(&mut out, false, |block| {
            block.chunks_mut(frame.len()).for_each(|to| to.copy_from_slice(frame))
        });
        out.split_off(399 * channels)
    }

    #[test]
    fn each_speaker_reaches_its_own_channel_on_any_device() {
        let surround = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6];
        assert_eq!(settled(&surround, 6, false), surround);
        assert_eq!(settled(&surround, 6, true), [0.1, 0.2, 0.5, 0.6, 0.3, 0.4]);
        assert_eq!(settled(&surround, 7, false), [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.0]);
        assert_eq!(settled(&surround[..4], 5, false), [0.1, 0.2, 0.0, 0.3, 0.4]);
        assert_eq!(settled(&surround[..2], 3, false), [0.1, 0.2, 0.0]);
        assert_eq!(settled(&surround[..2], 10, true), [0.1, 0.2, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
        assert!((settled(&[0.5, 0.5], 1, false)[0] - 0.5_f32.sqrt()).abs() < 1e-6);
    }

    #[test]
    fn a_loud_mix_is_turned_down_and_keeps_its_balance() {
        assert_eq!(settled(&[4.0, -2.0], 2, false), [1.0, -0.5]);
    }

    #[test]
    fn full_scale_and_silence_are_right_in_every_format() {
        assert_eq!([-1.0, 0.0, 1.0].map(encode::<i16>), [i16::MIN, 0, i16::MAX]);
        assert_eq!([-1.0, 0.0, 1.0].map(encode::<u8>), [0, 128, 255]);
        assert_eq!([-1.0, 0.0, 1.0].map(|x| encode::<cpal::I24>(x).inner()), [-(1 << 23), 0, (1 << 23) - 1]);
        assert_eq!([-1.0, 0.0, 1.0].map(encode::<f64>), [-1.0, 0.0, 1.0]);
    }
}
