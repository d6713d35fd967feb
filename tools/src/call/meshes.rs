//! Calls that hand over geometry.

use cuewire_dsp::Decibels;
use cuewire_engine::Engine;
use cuewire_error::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::space::turned;
use super::{Apply, Caller};

/// Adds a mesh, or replaces the one of this name. With neither triangles nor a file it moves or changes that one.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Mesh {
    /// Its name.
    pub mesh: String,
    /// The corners of its triangles.
    pub vertices: Option<Vec<[f32; 3]>>,
    /// For each, three indices into `vertices`, which count from 0.
    pub triangles: Option<Vec<[u32; 3]>>,
    /// An OBJ or glTF file, in place of those.
    #[cfg(feature = "mesh-files")]
    pub file: Option<String>,
    /// Where its origin is.
    pub position: Option<[f32; 3]>,
    /// The direction that it faces.
    pub forward: Option<[f32; 3]>,
    /// The direction of its top.
    pub up: Option<[f32; 3]>,
    /// Its orientation as a quaternion, x, y, z and w, in place of `forward` and `up`.
    pub rotation: Option<[f32; 4]>,
    /// What each of its walls does to a sound's level; −24 by default.
    pub transmission_db: Option<f32>,
    /// The cutoff of what passes through it; 500 by default.
    pub transmission_low_pass_hz: Option<f32>,
}

impl Apply for Mesh {
    #[cfg_attr(
        not(feature = "mesh-files"),
        expect(unused_variables, reason = "only a file needs the caller")
    )]
    fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
        let mut mesh = match (&self.vertices, &self.triangles) {
            (Some(vertices), Some(triangles)) => cuewire_engine::Mesh::new(vertices, triangles),
            (None, None) => cuewire_engine::Mesh::same(),
            _ => return Err(Error::invalid("a mesh", "`vertices` and `triangles`", "one of them")),
        };
        #[cfg(feature = "mesh-files")]
        let path = self.file.as_deref().map(|file| caller.path(file)).transpose()?;
        #[cfg(feature = "mesh-files")]
        match &path {
            Some(_) if self.vertices.is_some() => {
                return Err(Error::invalid("a mesh", "`vertices` or a `file`", "both"));
            }
            Some(path) => mesh = cuewire_engine::Mesh::file(path),
            None => {}
        }
        if self.position.or(self.forward).or(self.up).is_some() || self.rotation.is_some() {
            mesh =
                mesh.pose(turned(self.position.unwrap_or_default(), self.forward, self.up, self.rotation)?);
        }
        mesh = self.transmission_db.map_or(mesh, |level| mesh.transmission(Decibels(level)));
        engine.set_mesh(
            &self.mesh,
            self.transmission_low_pass_hz.map_or(mesh, |hz| mesh.transmission_low_pass_hz(hz)),
        )
    }
}

/// Removes a mesh.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RemoveMesh {
    /// Its name.
    pub remove_mesh: String,
}

impl Apply for RemoveMesh {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.remove_mesh(&self.remove_mesh)
    }
}
