//! One mesh in its own coordinates, ready for rays.

use glam::Vec3;
use obvhs::aabb::Aabb;
use obvhs::cwbvh::CwBvh;
use obvhs::cwbvh::bvh2_to_cwbvh::bvh2_to_cwbvh;
use obvhs::ploc::{PlocBuilder, PlocSearchDistance, SortPrecision};
use obvhs::ray::{Ray, RayHit};
use rustc_hash::{FxHashMap, FxHashSet};

use super::patches::{Patches, normal};
use crate::{Error, Result, check};

/// A vertex beyond this counts as not finite, so that products of three coordinates are.
const FARTHEST: f32 = 1e9;
/// Triangles overlap by this share, so that no ray slips between two.
const OVERLAP: f32 = 1e-5;
/// The tree is made by recursion. A level's is some tens deep.
const DEEPEST: usize = 1024;

#[derive(Clone, Copy, Debug)]
struct Face {
    corner: Vec3,
    sides: [Vec3; 2],
    patch: u32,
}

/// Where a line meets a face.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hit {
    /// From 0 at the line's start to 1 at its end.
    pub at: f32,
    pub patch: u32,
    pub is_front: bool,
}

impl Face {
    /// After Möller and Trumbore. Unlike the crate's, it gives the same bits on every platform.
    #[inline]
    fn hit(&self, from: Vec3, along: Vec3) -> Option<Hit> {
        let (across, offset) = (along.cross(self.sides[1]), from - self.corner);
        let (volume, lifted) = (self.sides[0].dot(across), offset.cross(self.sides[0]));
        let [u, v, at] =
            [offset.dot(across), along.dot(lifted), self.sides[1].dot(lifted)].map(|it| it * volume.recip());
        let is_inside = u >= -OVERLAP && v >= -OVERLAP && u + v <= 1.0 + OVERLAP && (0.0..1.0).contains(&at);
        is_inside.then_some(Hit { at, patch: self.patch, is_front: volume > 0.0 })
    }
}

pub(crate) struct Shape {
    tree: CwBvh,
    /// In the tree's order.
    faces: Vec<Face>,
    pub(super) patches: Patches,
    pub(super) bounds: [Vec3; 2],
    /// Triangles with no area, or with a vertex that is not finite.
    pub skipped: usize,
}

impl Shape {
    pub const MAX_TRIANGLES: usize = 1 << 24;

    pub fn new(vertices: &[Vec3], triangles: &[[u32; 3]]) -> Result<Self> {
        check::within("the number of triangles", triangles.len(), 1..=Self::MAX_TRIANGLES)?;
        if let Some(index) = triangles.as_flattened().iter().find(|&&index| index as usize >= vertices.len())
        {
            let expected = format_args!("made of indices below the number of vertices, {}", vertices.len());
            return Err(Error::invalid("triangles", expected, index));
        }
        let (triangles, skipped) = usable(vertices, triangles);
        if triangles.is_empty() {
            return Err(Error::invalid("triangles", "at least one with an area and finite vertices", "none"));
        }
        let (patches, patch_of) = Patches::new(vertices, &triangles);
        let corners = |triangle: &[u32; 3]| triangle.map(|index| vertices[index as usize]);
        let boxes = Vec::from_iter(triangles.iter().map(corners).map(|[a, b, c]| {
            let (least, most) = (a.min(b).min(c), a.max(b).max(c));
            let margin = (most - least).max_element() * 2.0 * OVERLAP;
            Aabb::new((least - margin).into(), (most + margin).into())
        }));
        let order = (0..boxes.len() as u32).collect();
        let pairs = PlocBuilder::with_capacity(boxes.len()).build(
            PlocSearchDistance::Low,
            &boxes,
            order,
            SortPrecision::U64,
            2,
        );
        if pairs.max_depth > DEEPEST {
            return Err(Error::invalid(
                "triangles",
                "spread out in space",
                "thousands that lie inside one another",
            ));
        }
        let (tree, whole) = (bvh2_to_cwbvh(&pairs, 3, true, false), pairs.nodes[0].aabb());
        let face = |&index: &u32| {
            let [a, b, c] = corners(&triangles[index as usize]);
            Face { corner: a, sides: [b - a, c - a], patch: patch_of[index as usize] }
        };
        let faces = tree.primitive_indices.iter().map(face).collect();
        Ok(Self { tree, faces, patches, bounds: [whole.min.into(), whole.max.into()], skipped })
    }

    pub(super) fn first_hit(&self, from: Vec3, along: Vec3) -> Option<Hit> {
        let mut first: Option<Hit> = None;
        self.tree.ray_traverse(ray(from, along), &mut RayHit::none(), |_, face| {
            let hit =
                self.faces[face].hit(from, along).filter(|hit| first.is_none_or(|first| hit.at < first.at));
            first = hit.or(first);
            hit.map_or(f32::INFINITY, |hit| hit.at)
        });
        first
    }

    /// In no order.
    pub(super) fn for_hits(&self, from: Vec3, along: Vec3, mut each: impl FnMut(Hit)) {
        self.tree.ray_traverse_anyhit(ray(from, along), |_, face| {
            self.faces[face].hit(from, along).into_iter().for_each(&mut each)
        });
    }
}

fn ray(from: Vec3, along: Vec3) -> Ray {
    Ray::new(from.into(), along.into(), 0.0, 1.0)
}

/// The triangles that count, with one index for each place, and how many are faulty. A face with two sides counts once.
fn usable(vertices: &[Vec3], triangles: &[[u32; 3]]) -> (Vec<[u32; 3]>, usize) {
    let mut places = FxHashMap::with_capacity_and_hasher(vertices.len(), Default::default());
    let first_at = |(vertex, index): (&Vec3, u32)| {
        *places.entry((vertex + 0.0).to_array().map(f32::to_bits)).or_insert(index)
    };
    let welded: Vec<u32> = vertices.iter().zip(0..).map(first_at).collect();
    let is_sound = |triangle: &[u32; 3]| {
        let corners = triangle.map(|index| vertices[index as usize]);
        corners.iter().all(|it| it.abs().cmple(Vec3::splat(FARTHEST)).all()) && normal(corners) != Vec3::ZERO
    };
    let mut kept: Vec<_> =
        triangles.iter().map(|it| it.map(|index| welded[index as usize])).filter(is_sound).collect();
    let (skipped, mut met) =
        (triangles.len() - kept.len(), FxHashSet::with_capacity_and_hasher(kept.len(), Default::default()));
    kept.retain(|&(mut triangle)| {
        triangle.sort_unstable();
        met.insert(triangle)
    });
    (kept, skipped)
}
