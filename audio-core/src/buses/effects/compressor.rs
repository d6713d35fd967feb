//! kira's compressor.

use std::time::Duration;

use kira::Decibels;
use kira::effect::compressor::CompressorBuilder;

use super::{BuiltEffect, Role, TIME_CONSTANTS, from_kira};
use crate::buses::EffectSetup;

pub(super) fn make(
    threshold_db: f32,
    ratio: f32,
    attack: f32,
    release: f32,
    makeup_db: f32,
    mix: f32,
    setup: &EffectSetup,
) -> BuiltEffect {
    let seconds = |seconds: f32| Duration::try_from_secs_f32(seconds.min(60.0)).unwrap_or_default();
    let compressor = || {
        CompressorBuilder::new()
            .threshold(f64::from(threshold_db))
            .ratio(f64::from(ratio.max(1.0)))
            .attack_duration(seconds(attack))
            .release_duration(seconds(release))
            .makeup_gain(Decibels(makeup_db.min(48.0)))
    };
    (Box::new(from_kira(setup, compressor, release * TIME_CONSTANTS)), Role::Shaper { mix })
}
