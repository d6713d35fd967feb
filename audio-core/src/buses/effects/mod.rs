//! Makes the effects that a bank names. Each clamps its settings to what it is stable with.

mod compressor;
mod delay;
mod distortion;
mod filter;
mod limiter;
mod reverb;

use cuewire_model::bank::Effect;
use kira::effect::EffectBuilder;

use super::insert::Role;
use super::{BusEffect, EffectSetup, Effects, KiraEffect};

/// A follower has recovered after this many of its time constants.
const TIME_CONSTANTS: f32 = 8.0;

type BuiltEffect = (Box<dyn BusEffect>, Role);

/// Fails with the name of a custom effect that is not registered.
pub(super) fn make<'a>(
    effect: &'a Effect,
    setup: &EffectSetup,
    custom: &Effects,
) -> Result<BuiltEffect, &'a str> {
    Ok(match *effect {
        Effect::Filter { mode, cutoff_hz, resonance, mix } => {
            filter::make(mode, cutoff_hz, resonance, mix, setup)
        }
        Effect::Eq { shape, frequency_hz, gain_db, q } => {
            filter::make_band(shape, frequency_hz, gain_db, q, setup)
        }
        Effect::Delay { time, feedback_db, mix } => delay::make(time, feedback_db, mix, setup),
        Effect::Distortion { hard, drive_db, mix } => distortion::make(hard, drive_db, mix, setup),
        Effect::Compressor { threshold_db, ratio, attack, release, makeup_db, mix } => {
            compressor::make(threshold_db, ratio, attack, release, makeup_db, mix, setup)
        }
        Effect::Reverb { decay, size, damping, pre_delay, mix } => {
            reverb::make(decay, size, damping, pre_delay, mix, setup)
        }
        Effect::Limiter { ceiling_db, release } => limiter::make(ceiling_db, release, setup),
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
