//! A mesh, as the game describes it.

use std::sync::Arc;

use cuewire_assets::Printable;
use cuewire_dsp::Decibels;
use glam::{Affine3, Vec3};

use super::{Coordinates, Pose, muffling};
use crate::geometry::{Geometry, Placed, Shape};
use crate::{Bank, Result, check};

/// Triangles that sound must go through or round, for [`Engine::set_mesh`](crate::Engine::set_mesh).
///
/// Plain data: safe on any thread. It is checked by the call that takes it.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Mesh<'a> {
    source: Source<'a>,
    pose: Option<Pose>,
    volume: Option<Decibels>,
    low_pass_hz: Option<f32>,
}

#[derive(Clone, Copy, Debug)]
enum Source<'a> {
    Memory(&'a [[f32; 3]], &'a [[u32; 3]]),
    #[cfg(feature = "mesh-files")]
    File(&'a std::path::Path),
    Same,
}

impl<'a> Mesh<'a> {
    const TRANSMISSION: (Decibels, f32) = (Decibels(-24.0), 500.0);

    fn of(source: Source<'a>) -> Self {
        Self { source, pose: None, volume: None, low_pass_hz: None }
    }

    /// Vertices in the game's coordinates, and for each triangle the indices of three of them.
    pub fn new(vertices: &'a [[f32; 3]], triangles: &'a [[u32; 3]]) -> Self {
        Self::of(Source::Memory(vertices, triangles))
    }

    /// An `.obj` file in the game's coordinates, or a `.gltf` or `.glb` file in its format's own. It is read as
    /// the bank's files are.
    #[cfg(feature = "mesh-files")]
    pub fn file(path: &'a (impl AsRef<std::path::Path> + ?Sized)) -> Self {
        Self::of(Source::File(path.as_ref()))
    }

    /// The mesh that has the name already, with all that is not set here. This is how a door moves.
    pub fn same() -> Self {
        Self::of(Source::Same)
    }

    /// Where its origin is, and how it is turned.
    pub fn pose(self, pose: impl Into<Pose>) -> Self {
        Self { pose: Some(pose.into()), ..self }
    }

    /// What each of its walls does to a sound's level; −24 dB by default.
    pub fn transmission(self, volume: Decibels) -> Self {
        Self { volume: Some(volume), ..self }
    }

    /// The cutoff of what passes through it; 500 Hz by default.
    pub fn transmission_low_pass_hz(self, low_pass_hz: f32) -> Self {
        Self { low_pass_hz: Some(low_pass_hz), ..self }
    }

    #[cfg_attr(not(feature = "mesh-files"), expect(unused_variables, reason = "only a file needs the bank"))]
    pub(crate) fn placed(
        &self,
        name: &str,
        geometry: &Geometry,
        bank: &Bank,
        coordinates: &Coordinates,
    ) -> Result<Placed> {
        let old = matches!(self.source, Source::Same).then(|| geometry.mesh(name)).transpose()?;
        let (volume, low_pass_hz) = old
            .as_ref()
            .map_or(Self::TRANSMISSION, |old| (old.transmission.volume, old.transmission.low_pass_hz));
        let volume = check::within("transmission_db", self.volume.unwrap_or(volume).0, -1000.0..=0.0)?;
        let transmission = muffling(Decibels(volume), self.low_pass_hz.unwrap_or(low_pass_hz))?;
        let pose = self.pose.map(|pose| pose.checked(coordinates)).transpose()?;
        let place = pose.map(|pose| Affine3::from_rotation_translation(pose.orientation, pose.position));
        let (shape, basis) = match self.source {
            Source::Same => {
                let old = old.map_or_else(|| geometry.mesh(name), Ok)?;
                return Ok(Placed::new(old.shape, old.basis, place.unwrap_or(old.place), transmission));
            }
            Source::Memory(vertices, triangles) => (
                Shape::new(&Vec::from_iter(vertices.iter().copied().map(Vec3::from)), triangles)?,
                coordinates.basis(),
            ),
            #[cfg(feature = "mesh-files")]
            Source::File(path) => {
                let blame = |cause: &dyn std::fmt::Display| crate::Error::in_file(path, cause);
                let all = cuewire_assets::mesh::load(&**bank.source(), path, Shape::MAX_TRIANGLES)
                    .map_err(|cause| blame(&cause))?;
                let shape = Shape::new(&all.vertices, &all.corners).map_err(|cause| blame(&cause))?;
                (shape, if all.is_in_metres { glam::Mat3::IDENTITY } else { coordinates.basis() })
            }
        };
        if shape.skipped > 0 {
            let (name, count) = (Printable(name), shape.skipped);
            tracing::warn!(
                "mesh `{name}`: {count} of its triangles have no area or a vertex that is not finite, and are left out"
            );
        }
        Ok(Placed::new(Arc::new(shape), basis, place.unwrap_or(Affine3::IDENTITY), transmission))
    }
}
