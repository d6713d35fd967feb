//! Makes the effects that a bank names. Settings are clamped to what each effect is stable with.

use std::time::Duration;

use cuewire_dsp::effects::{Limiter, Reverb, ReverbSettings, flushed};
use cuewire_dsp::{CELL, MAX_CHANNELS};
use cuewire_model::bank::{Effect, EqShape, FilterMode};
use kira::effect::EffectBuilder;
use kira::effect::compressor::CompressorBuilder;
use kira::effect::distortion::{DistortionBuilder, DistortionKind};
use kira::effect::eq_filter::{EqFilterBuilder, EqFilterKind};
use kira::effect::filter::{self, FilterBuilder};
use kira::{Decibels, Mix};

use super::delay::Delay;
use super::insert::Role;
use super::{BusEffect, EffectSetup, Effects, KiraEffect};

/// The highest cutoff, as a share of the rate. At a half, kira's filters blow up.
const HIGHEST_CUTOFF: f64 = 0.49;
/// A filter's ringing passes through zero for no longer than this.
const FILTER_MEMORY_SECONDS: f32 = 0.05;
/// A follower has recovered after this many of its time constants.
const TIME_CONSTANTS: f32 = 8.0;

/// Fails with the name of a custom effect that is not registered.
pub(super) fn make<'a>(
    effect: &'a Effect,
    setup: &EffectSetup,
    custom: &Effects,
) -> Result<(Box<dyn BusEffect>, Role), &'a str> {
    let hertz = |hz: f32| f64::from(hz).min(setup.rate().hz() * HIGHEST_CUTOFF);
    let seconds = |seconds: f32| Duration::try_from_secs_f32(seconds.min(60.0)).unwrap_or_default();
    Ok(match *effect {
        Effect::Filter { mode, cutoff_hz, resonance, mix } => {
            let filter = FilterBuilder::new().mode(filter_mode(mode)).cutoff(hertz(cutoff_hz));
            let filter = filter.resonance(f64::from(resonance)).mix(Mix(mix));
            (Box::new(Filter::new(setup, || filter)), Role::Shaper)
        }
        Effect::Eq { shape, frequency_hz, gain, q } => {
            let gain = Decibels(gain.0.clamp(-96.0, 48.0));
            let band = || EqFilterBuilder::new(eq_kind(shape), hertz(frequency_hz), gain, f64::from(q));
            (Box::new(Filter::new(setup, band)), Role::Shaper)
        }
        Effect::Distortion { hard, drive, mix } => {
            let kind = if hard { DistortionKind::HardClip } else { DistortionKind::SoftClip };
            // kira divides by the drive, and takes −60 dB for zero.
            let drive = Decibels(drive.0.clamp(-59.0, 96.0));
            let distortion = DistortionBuilder::new().kind(kind).drive(drive).mix(Mix(mix));
            (Box::new(from_kira(setup, || distortion, 0.0)), Role::Shaper)
        }
        Effect::Compressor { threshold, ratio, attack, release, makeup, mix } => {
            let compressor = || {
                CompressorBuilder::new()
                    .threshold(f64::from(threshold.0))
                    .ratio(f64::from(ratio.max(1.0)))
                    .attack_duration(seconds(attack))
                    .release_duration(seconds(release))
                    .makeup_gain(Decibels(makeup.0.min(48.0)))
                    .mix(Mix(mix))
            };
            (Box::new(from_kira(setup, compressor, release * TIME_CONSTANTS)), Role::Shaper)
        }
        Effect::Limiter { ceiling, release } => {
            // No look-ahead, so that the bus stays in time with the others.
            let limiter = Limiter::new(ceiling.gain(), release, 0, setup.rate());
            (Box::new(BusLimiter { limiter, release }), Role::Shaper)
        }
        Effect::Delay { time, feedback, mix } => {
            (Box::new(Delay::new(time, feedback, setup)), Role::wet(mix))
        }
        Effect::Reverb { decay, size, damping, pre_delay, mix } => {
            let reverb =
                Reverb::new(ReverbSettings { decay, size, damping, pre_delay }, setup.rate(), setup.layout);
            let memory_seconds = (reverb.memory_frames() as f64 / setup.rate().hz()) as f32;
            (Box::new(BusReverb { reverb, memory_seconds }), Role::wet(mix))
        }
        Effect::Custom { ref name } => (custom.make(name, setup).ok_or(name.as_str())?, Role::Custom),
    })
}

fn from_kira<B: EffectBuilder>(
    setup: &EffectSetup,
    builder: impl Fn() -> B,
    memory_seconds: f32,
) -> KiraEffect {
    KiraEffect::new(setup, || builder().build().0).with_memory_seconds(memory_seconds)
}

fn filter_mode(mode: FilterMode) -> filter::FilterMode {
    match mode {
        FilterMode::LowPass => filter::FilterMode::LowPass,
        FilterMode::HighPass => filter::FilterMode::HighPass,
        FilterMode::BandPass => filter::FilterMode::BandPass,
        FilterMode::Notch => filter::FilterMode::Notch,
    }
}

fn eq_kind(shape: EqShape) -> EqFilterKind {
    match shape {
        EqShape::Bell => EqFilterKind::Bell,
        EqShape::LowShelf => EqFilterKind::LowShelf,
        EqShape::HighShelf => EqFilterKind::HighShelf,
    }
}

/// One of kira's filters, kept out of the denormal range while some of its channels are silent.
struct Filter(KiraEffect);

impl Filter {
    /// Too small to survive [`flushed`], or to change any real sample.
    const STIR: f32 = 1e-20;

    fn new<B: EffectBuilder>(setup: &EffectSetup, builder: impl Fn() -> B) -> Self {
        Self(from_kira(setup, builder, FILTER_MEMORY_SECONDS))
    }
}

impl BusEffect for Filter {
    fn process(&mut self, channels: &mut [&mut [f32]]) {
        for channel in channels.iter_mut() {
            channel.iter_mut().step_by(3).for_each(|sample| *sample += Self::STIR);
        }
        self.0.process(channels);
        for channel in channels {
            channel.iter_mut().for_each(|sample| *sample = flushed(*sample));
        }
    }

    fn memory_seconds(&self) -> f32 {
        self.0.memory_seconds()
    }
}

struct BusLimiter {
    limiter: Limiter,
    release: f32,
}

impl BusEffect for BusLimiter {
    fn process(&mut self, channels: &mut [&mut [f32]]) {
        for index in 0..CELL {
            let mut frame = [0.0; MAX_CHANNELS];
            frame.iter_mut().zip(&*channels).for_each(|(sample, channel)| *sample = channel[index]);
            self.limiter.process(&mut frame);
            channels.iter_mut().zip(frame).for_each(|(channel, sample)| channel[index] = sample);
        }
    }

    fn memory_seconds(&self) -> f32 {
        self.release * TIME_CONSTANTS
    }

    fn clear(&mut self) {
        self.limiter.clear();
    }
}

struct BusReverb {
    reverb: Reverb,
    memory_seconds: f32,
}

impl BusEffect for BusReverb {
    fn process(&mut self, channels: &mut [&mut [f32]]) {
        let mut block = [[0.0; CELL]; MAX_CHANNELS];
        let block = &mut block[..channels.len()];
        block.iter_mut().zip(&*channels).for_each(|(copy, channel)| copy.copy_from_slice(channel));
        self.reverb.process(block);
        channels.iter_mut().zip(&*block).for_each(|(channel, wet)| channel.copy_from_slice(wet));
    }

    fn memory_seconds(&self) -> f32 {
        self.memory_seconds
    }

    fn clear(&mut self) {
        self.reverb.clear();
    }
}
