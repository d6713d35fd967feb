//! Every mesh in its place, and what lies on a line through them.

use std::sync::Arc;

use arrayvec::ArrayVec;
use cuewire_model::space::Muffling;
use glam::{Affine3, BVec3, Mat3, Vec3};

use super::patches::Edge;
use super::shape::{Hit, Shape};

pub(super) const MAX_MESHES: usize = 4096;
/// The most faces of one mesh that count on a line.
const MOST_HITS: usize = 64;
/// Metres within which two hits are one, on the edge between two triangles.
const SAME_PLACE: f32 = 0.002;
/// Metres within which two faces that look away from each other are the two sides of a wall.
const THICKEST: f32 = 1.0;

/// A shape in the world.
#[derive(Clone)]
pub(crate) struct Placed {
    pub shape: Arc<Shape>,
    /// From its vertices to the engine's axes and units, before it is moved.
    pub basis: Mat3,
    pub transmission: Muffling,
    pub place: Affine3,
    to_world: Affine3,
    to_local: Affine3,
    bounds: [Vec3; 2],
}

impl Placed {
    pub fn new(shape: Arc<Shape>, basis: Mat3, place: Affine3, transmission: Muffling) -> Self {
        let (to_world, [least, most]) = (place * Affine3::from_mat3(basis), shape.bounds);
        let corner = |n: u8| {
            to_world.transform_point3(Vec3::select(BVec3::new(n & 1 > 0, n & 2 > 0, n & 4 > 0), least, most))
        };
        let bounds = (0..8)
            .map(corner)
            .fold([Vec3::MAX, Vec3::MIN], |[least, most], it| [least.min(it), most.max(it)]);
        Self { shape, basis, transmission, place, to_world, to_local: to_world.inverse(), bounds }
    }

    fn local(&self, from: Vec3, to: Vec3) -> (Vec3, Vec3) {
        (self.to_local.transform_point3(from), self.to_local.transform_vector3(to - from))
    }

    fn meets(&self, [least, most]: [Vec3; 2]) -> bool {
        self.bounds[0].cmple(most).all() && self.bounds[1].cmpge(least).all()
    }

    /// How many walls lie on a line. A closed surface is one, going in and coming out.
    fn walls(&self, from: Vec3, to: Vec3) -> usize {
        let (mut hits, (start, along), metres) =
            (ArrayVec::<Hit, MOST_HITS>::new(), self.local(from, to), from.distance(to));
        self.shape.for_hits(start, along, |hit| _ = hits.try_push(hit));
        hits.sort_unstable_by_key(|hit| ((hit.at + 0.0).to_bits(), hit.patch, hit.is_front));
        let (solid, apart) = (
            |hit: &Hit| self.shape.patches.solid(hit.patch),
            |a: &Hit, b: &Hit| (a.at - b.at).abs() * metres,
        );
        let (mut singles, mut walls) = (ArrayVec::<Hit, MOST_HITS>::new(), 0);
        for (index, hit) in hits.iter().enumerate() {
            let is_same = |other: &Hit| apart(hit, other) < SAME_PLACE && solid(other) == solid(hit);
            if hits[..index].iter().any(is_same) {
                continue;
            }
            match singles.iter().position(|other| solid(hit).is_some() && solid(other) == solid(hit)) {
                Some(entry) => (_, walls) = (singles.remove(entry), walls + 1),
                None => singles.push(*hit),
            }
        }
        let mut rest = singles.iter().peekable();
        while let Some(hit) = rest.next() {
            rest.next_if(|next| next.is_front != hit.is_front && apart(hit, next) <= THICKEST);
            walls += 1;
        }
        walls
    }
}

/// A patch or an edge of one mesh.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Part {
    pub mesh: u16,
    pub index: u32,
}

/// The meshes that one sound may meet.
pub(super) struct Surroundings<'a> {
    meshes: &'a [Placed],
    near: ArrayVec<u16, MAX_MESHES>,
}

impl<'a> Surroundings<'a> {
    /// Those within `margin` of the box round two points.
    pub fn new(meshes: &'a [Placed], [a, b]: [Vec3; 2], margin: f32) -> Self {
        let region = [a.min(b) - margin, a.max(b) + margin];
        Self {
            meshes,
            near: (0..meshes.len() as u16)
                .filter(|&index| meshes[usize::from(index)].meets(region))
                .collect(),
        }
    }

    /// A mesh that takes nothing from a sound is not in its way.
    fn along(&self, from: Vec3, to: Vec3) -> impl Iterator<Item = (u16, &'a Placed)> {
        let (meshes, region) = (self.meshes, [from.min(to), from.max(to)]);
        let does_something = |it: &Muffling| it.volume.0 < 0.0 || it.octaves(1.0) > 0.0;
        let all = self.near.iter().map(move |&index| (index, &meshes[usize::from(index)]));
        all.filter(move |(_, mesh)| mesh.meets(region) && does_something(&mesh.transmission))
    }

    /// The first patch on a line, and the share of the line before it.
    pub fn first_hit(&self, from: Vec3, to: Vec3) -> Option<(Part, f32)> {
        let hits = self.along(from, to).filter_map(|(mesh, placed)| {
            let (start, along) = placed.local(from, to);
            placed.shape.first_hit(start, along).map(|hit| (Part { mesh, index: hit.patch }, hit.at))
        });
        hits.min_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// The decibels of every wall on a line together, and the octaves of the dullest.
    pub fn transmission(&self, from: Vec3, to: Vec3) -> (f32, f32) {
        self.along(from, to).fold((0.0, 0.0), |(decibels, octaves), (_, mesh)| match mesh.walls(from, to) {
            0 => (decibels, octaves),
            walls => (
                decibels + mesh.transmission.volume.0 * walls as f32,
                mesh.transmission.octaves(1.0).max(octaves),
            ),
        })
    }

    pub fn edges_of(&self, patch: Part) -> impl Iterator<Item = Part> + use<> {
        let edges = self.meshes[usize::from(patch.mesh)].shape.patches.edges_of(patch.index);
        edges.map(move |index| Part { index, ..patch })
    }

    /// In the world's coordinates. One that was found earlier may be gone.
    pub fn edge(&self, part: Part) -> Option<Edge> {
        let Placed { shape, to_world, .. } = self.meshes.get(usize::from(part.mesh))?;
        let (edge, scale) = (shape.patches.edge(part.index)?, to_world.matrix3.x_axis.length());
        Some(Edge {
            ends: edge.ends.map(|end| to_world.transform_point3(end)),
            outward: to_world.transform_vector3(edge.outward) * scale.recip(),
            bulge: edge.bulge * scale,
            ..*edge
        })
    }
}
