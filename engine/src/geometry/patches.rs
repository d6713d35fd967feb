//! A mesh as nearly flat patches. Their rims are the edges that sound bends round, however finely they are divided.

use std::ops::Range;

use glam::Vec3;
use rustc_hash::FxHashMap;

/// The cosine of 25°, within which triangles join a patch.
const FLAT: f32 = 0.906;
/// A patch keeps this many of its longest edges.
const MOST_EDGES: usize = 64;
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub ends: [Vec3; 2],
    /// Away from both faces; zero where they are in one plane.
    pub outward: Vec3,
    /// The cosine of half the angle between the faces.
    pub sharpness: f32,
    /// How far its patches bulge, which a way round must clear.
    pub bulge: f32,
    /// The patch on its other side; its own if there is none.
    pub beyond: u32,
}

#[derive(Debug)]
struct Patch {
    edges: Range<u32>,
    solid: Option<u32>,
}

#[derive(Debug)]
pub(super) struct Patches {
    patches: Vec<Patch>,
    edges: Vec<Edge>,
}

/// Zero for a triangle with no area.
pub(super) fn normal([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(c - a).normalize_or_zero()
}

/// Triangles, and which meet at each side. A side is three times its triangle plus the corner that it starts from.
struct Surface<'a> {
    vertices: &'a [Vec3],
    triangles: &'a [[u32; 3]],
    normals: Vec<Vec3>,
    /// By side: the next of those that lie on the same edge, in a ring.
    next: Vec<u32>,
    /// By triangle: one of its edges has an odd number of sides, so it closes nothing in.
    is_open: Vec<bool>,
}

impl<'a> Surface<'a> {
    fn new(vertices: &'a [Vec3], triangles: &'a [[u32; 3]]) -> Self {
        let normals = triangles.iter().map(|it| normal(it.map(|index| vertices[index as usize]))).collect();
        let (next, is_open) = (vec![NONE; 3 * triangles.len()], vec![false; triangles.len()]);
        let mut surface = Self { vertices, triangles, normals, next, is_open };
        let key = |[a, b, _]: [u32; 3]| u64::from(a.min(b)) << 32 | u64::from(a.max(b));
        let sides = sorted(0..surface.next.len() as u32, |side| key(surface.corners(side)));
        for ring in sides.chunk_by(|a, b| a.0 == b.0) {
            for (side, next) in ring.iter().zip(ring.iter().cycle().skip(1)) {
                surface.next[side.1 as usize] = next.1;
                surface.is_open[side.1 as usize / 3] |= ring.len() % 2 == 1;
            }
        }
        surface
    }

    /// A side's two ends, and then the corner across from it.
    fn corners(&self, side: u32) -> [u32; 3] {
        [0, 1, 2].map(|step| self.triangles[side as usize / 3][(side as usize + step) % 3])
    }

    /// In a side's plane, away from its triangle.
    fn away(&self, side: u32) -> Vec3 {
        let [a, b, _] = self.corners(side).map(|index| self.vertices[index as usize]);
        (b - a).cross(self.normals[side as usize / 3]).normalize_or_zero()
    }

    /// A few of the other sides on its edge.
    fn others(&self, side: u32) -> impl Iterator<Item = u32> {
        let next = |side: &u32| Some(self.next[*side as usize]);
        std::iter::successors(next(&side), next).take_while(move |&other| other != side).take(4)
    }

    /// Numbers the triangles by the regions that grow from the first free one, across sides that `joins` the seed's.
    fn regions(&self, joins: impl Fn(usize, u32, u32) -> bool) -> (Vec<u32>, Vec<usize>) {
        let (mut regions, mut seeds, mut waiting) =
            (vec![NONE; self.triangles.len()], Vec::new(), Vec::new());
        for seed in 0..self.triangles.len() {
            if regions[seed] == NONE {
                regions[seed] = seeds.len() as u32;
                seeds.push(seed);
                waiting.push(seed as u32);
            }
            while let Some(triangle) = waiting.pop() {
                for side in 3 * triangle..3 * triangle + 3 {
                    for other in self.others(side) {
                        if regions[other as usize / 3] == NONE && joins(seed, side, other) {
                            regions[other as usize / 3] = regions[seed];
                            waiting.push(other / 3);
                        }
                    }
                }
            }
        }
        (regions, seeds)
    }
}

impl Patches {
    /// Also gives each triangle's patch. Every triangle has an area.
    pub fn new(vertices: &[Vec3], triangles: &[[u32; 3]]) -> (Self, Vec<u32>) {
        let surface = Surface::new(vertices, triangles);
        let (pieces, piece_seeds) = surface.regions(|_, _, _| true);
        let mut is_open = vec![false; piece_seeds.len()];
        pieces.iter().zip(&surface.is_open).for_each(|(&piece, &open)| is_open[piece as usize] |= open);
        let (patch_of, seeds) = surface.regions(|seed, side, other| {
            surface.normals[seed].dot(surface.normals[other as usize / 3]).abs() > FLAT
                && surface.away(side).dot(surface.away(other)) < 0.0
        });
        let mut bulges = vec![0.0_f32; seeds.len()];
        for (triangle, &patch) in triangles.iter().zip(&patch_of) {
            let (seed, bulge) = (seeds[patch as usize], &mut bulges[patch as usize]);
            let height = |index: u32| {
                (vertices[index as usize] - vertices[triangles[seed][0] as usize]).dot(surface.normals[seed])
            };
            *bulge = triangle.map(height).iter().fold(*bulge, |most, height| height.abs().max(most));
        }
        let patch = |side: u32| patch_of[side as usize / 3];
        let is_rim = |&side: &u32| surface.others(side).all(|other| patch(other) != patch(side));
        let rims = sorted((0..surface.next.len() as u32).filter(is_rim), |side| patch(side).into());
        let edge = |side: u32| {
            let (other, [a, b, _]) = (surface.next[side as usize], surface.corners(side));
            let both = surface.away(side) + surface.away(other);
            Edge {
                ends: [a, b].map(|index| vertices[index as usize]),
                outward: if both.length_squared() > 1e-6 { both.normalize() } else { Vec3::ZERO },
                sharpness: 0.5 * both.length(),
                bulge: bulges[patch(side) as usize].max(bulges[patch(other) as usize]),
                beyond: patch(other),
            }
        };
        let solid = |seed: usize| Some(pieces[seed]).filter(|&piece| !is_open[piece as usize]);
        let patches = seeds.iter().map(|&seed| Patch { edges: 0..0, solid: solid(seed) }).collect();
        let mut all = Self { patches, edges: Vec::new() };
        for rim in rims.chunk_by(|a, b| a.0 == b.0) {
            let first = all.edges.len() as u32;
            all.edges.extend(joined(rim.iter().map(|&(_, side)| edge(side)).collect()));
            all.patches[rim[0].0 as usize].edges = first..all.edges.len() as u32;
        }
        (all, patch_of)
    }

    pub fn edges_of(&self, patch: u32) -> Range<u32> {
        self.patches[patch as usize].edges.clone()
    }

    pub fn edge(&self, index: u32) -> Option<&Edge> {
        self.edges.get(index as usize)
    }

    /// The closed surface that it is part of, if any.
    pub fn solid(&self, patch: u32) -> Option<u32> {
        self.patches[patch as usize].solid
    }
}

/// Makes one edge of those that go on in a line, and keeps the longest.
fn joined(mut edges: Vec<Edge>) -> Vec<Edge> {
    if edges.len() <= 4 {
        return edges;
    }
    let (key, along) =
        (|end: Vec3| end.to_array().map(f32::to_bits), |edge: &Edge| edge.ends[1] - edge.ends[0]);
    let mut starts: FxHashMap<_, _> =
        edges.iter().enumerate().map(|(index, edge)| (key(edge.ends[0]), index)).collect();
    let mut is_kept = vec![true; edges.len()];
    for index in 0..edges.len() {
        while let Some(&next) =
            starts.get(&key(edges[index].ends[1])).filter(|&&next| is_kept[index] && next != index)
        {
            let (own, other) = (edges[index], edges[next]);
            let is_straight =
                along(&own).normalize_or_zero().dot(along(&other).normalize_or_zero()) > 0.999_99;
            if !is_straight || own.beyond != other.beyond {
                break;
            }
            (edges[index].ends[1], is_kept[next]) = (other.ends[1], false);
            starts.remove(&key(other.ends[0]));
        }
    }
    let kept = (0..edges.len() as u32).filter(|&index| is_kept[index as usize]);
    let longest = sorted(kept, |index| (!along(&edges[index as usize]).length_squared().to_bits()).into());
    longest.iter().take(MOST_EDGES).map(|&(_, index)| edges[index as usize]).collect()
}

/// Numbers in the order of their keys. One type for all of them keeps the browser's module small.
fn sorted(numbers: impl Iterator<Item = u32>, key: impl Fn(u32) -> u64) -> Vec<(u64, u32)> {
    let mut keyed = Vec::from_iter(numbers.map(|number| (key(number), number)));
    keyed.sort_unstable();
    keyed
}
