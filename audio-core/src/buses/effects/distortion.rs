//! kira's distortion.

use kira::Decibels;
use kira::effect::distortion::{DistortionBuilder, DistortionKind};

use super::{BuiltEffect, Role, from_kira};
use crate::buses::EffectSetup;

pub(super) fn make(hard: bool, drive_db: f32, mix: f32, setup: &EffectSetup) -> BuiltEffect {
    let kind = if hard { DistortionKind::HardClip } else { DistortionKind::SoftClip };
    // kira divides by the drive, and takes −60 dB for zero.
    let drive = Decibels(drive_db.clamp(-59.0, 96.0));
    let distortion = DistortionBuilder::new().kind(kind).drive(drive);
    (Box::new(from_kira(setup, || distortion, 0.0)), Role::Shaper { mix })
}
