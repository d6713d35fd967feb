//! Meshes, measured in rendered audio.

mod corners;
mod files;
mod picture;
mod together;
mod walls;

use cuewire::{Decibels, Engine, Mesh};

use crate::rig::*;

/// Vertices and triangles.
#[derive(Default)]
struct Model(Vec<[f32; 3]>, Vec<[u32; 3]>);

impl Model {
    fn quad(mut self, corners: [[f32; 3]; 4]) -> Self {
        let first = self.0.len() as u32;
        self.0.extend(corners);
        self.1.extend([[0, 1, 2], [0, 2, 3]].map(|triangle| triangle.map(|corner| first + corner)));
        self
    }

    /// A wall across the way ahead, too large to go round.
    fn wall(self, z: f32) -> Self {
        self.quad([[-99.0, -99.0, z], [99.0, -99.0, z], [99.0, 99.0, z], [-99.0, 99.0, z]])
    }

    fn cuboid(self, least: [f32; 3], most: [f32; 3]) -> Self {
        let corner =
            |n: usize| [0, 1, 2].map(|axis| if n >> axis & 1 == 1 { most[axis] } else { least[axis] });
        let faces = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
        faces.into_iter().fold(self, |model, face| model.quad(face.map(corner)))
    }

    fn put(&self, engine: &Engine, name: &str, decibels: f32) {
        let mesh =
            Mesh::new(&self.0, &self.1).transmission(Decibels(decibels)).transmission_low_pass_hz(20_000.0);
        engine.set_mesh(name, mesh).unwrap();
    }
}

/// What is lost of a steady sound at this distance, once all has settled.
fn loss(rig: &mut Rig, distance: f32) -> f32 {
    decibels(rig.gain() / inverse(distance))
}
