//! Stands in for geometry in a build without it, where nothing is in a sound's way.

use std::sync::Arc;

use cuewire_model::EmitterId;
use cuewire_model::bank::Bank;
use cuewire_model::command::{Command, Timed};
use glam::Vec3;

#[derive(Debug)]
pub(crate) struct Geometry;

#[derive(Clone, Default)]
pub(crate) struct Meshes {}

impl Meshes {
    pub fn bytes(&self) -> usize {
        0
    }
}

impl Geometry {
    pub fn meshes_after(&self, _: &Meshes) -> Option<Meshes> {
        None
    }

    pub fn take_meshes(&self, _: &Meshes) {}

    pub fn new(_: &Arc<Bank>, _: Option<super::Lookout>) -> Self {
        Self
    }

    pub fn adopt(&self, _: &Arc<Bank>) {}

    pub fn follow(&self, _: &mut Command, _: impl FnOnce(EmitterId) -> Option<Vec3>) {}

    pub fn trace(&self, _: impl FnMut(Timed)) {}
}
