//! Stands in for geometry in a build without it, where nothing is in a sound's way.

use std::sync::Arc;

use cuewire_model::EmitterId;
use cuewire_model::bank::Bank;
use cuewire_model::command::{Command, Timed};
use glam::Vec3;

#[derive(Debug)]
pub(crate) struct Geometry;

impl Geometry {
    pub fn new(_: &Arc<Bank>, _: Option<super::Lookout>) -> Self {
        Self
    }

    pub fn adopt(&self, _: &Arc<Bank>) {}

    pub fn follow(&self, _: &mut Command, _: impl FnOnce(EmitterId) -> Option<Vec3>) {}

    pub fn trace(&self, _: impl FnMut(Timed)) {}
}
