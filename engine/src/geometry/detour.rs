//! The way of least loss round what is between a listener and a sound.
//!
//! It is A* over edges that are found as it goes: whatever a ray hits offers the edges of its patch. So nothing is
//! worked out ahead, and meshes may move.

use arrayvec::ArrayVec;
use cuewire_model::space::math::{degrees_of, log2};
use glam::Vec3;

use super::level::{Part, Surroundings};
use super::patches::Edge;

pub(super) const MAX_CORNERS: usize = 8;
/// A way passes this many metres off an edge, and stays as far from its ends.
const CLEARANCE: f32 = 0.02;
/// A ray goes this far past a corner, to find a wall that the corner lies in.
const OVERSHOOT: f32 = 0.005;
/// It stops this far short of a listener or a sound, which may lie on a floor.
const UNDERSHOOT: f32 = 0.01;
/// The budget of one search.
const MOST_RAYS: usize = 64;
const MOST_PATCHES: usize = 64;
const MOST_CANDIDATES: usize = 48;
/// For each right angle that a way turns by. An edge takes about this much from notes near 1 kHz.
const DECIBELS_PER_CORNER: f32 = 12.0;
pub(super) const DECIBELS_PER_DOUBLING: f32 = 6.0206;
/// What an edge is buried in, such as a floor, seldom has the way round. Its own edges wait by this many decibels.
const DOUBT: f32 = 9.0;
/// An edge is buried if the ray to it is stopped within this many metres.
const BURIED: f32 = 0.3;

/// By how many right angles a way turns at the second of three points.
pub(super) fn turn([a, b, c]: [Vec3; 3]) -> f32 {
    let (coming, going) = (b - a, c - b);
    degrees_of(coming.dot(going) / (coming.length_squared() * going.length_squared()).sqrt().max(1e-12))
        / 90.0
}

/// The decibels lost on a way with these right angles, and so many times as long as the straight one.
pub(super) fn loss(corners: f32, stretch: f32) -> f32 {
    DECIBELS_PER_CORNER * corners + DECIBELS_PER_DOUBLING * log2(stretch)
}

/// The edges of a way, from the listener on, each with the point at which it is passed.
pub(super) type Route = ArrayVec<(Part, Vec3), MAX_CORNERS>;

/// The point beside an edge that makes the way between two others shortest.
fn touch(edge: &Edge, from: Vec3, to: Vec3) -> Vec3 {
    let (along, length) = (edge.ends[1] - edge.ends[0]).normalize_and_length();
    let [(a, off_a), (b, off_b)] =
        [from, to].map(|point| point - edge.ends[0]).map(|it| (it.dot(along), it.cross(along).length()));
    let (best, margin) = (a + (b - a) * off_a / (off_a + off_b).max(1e-6), CLEARANCE.min(0.5 * length));
    edge.ends[0]
        + along * best.max(margin).min(length - margin)
        + edge.outward * (CLEARANCE + 1.5 * edge.bulge)
}

/// Whether a point is in the fold between an edge's faces, where there is nothing to bend round.
fn is_in_fold(edge: &Edge, point: Vec3) -> bool {
    let across = (point - edge.ends[0]).reject_from(edge.ends[1] - edge.ends[0]);
    // The way along a curved patch, from its far rim, dips below the faces at the near one.
    let sharpness = if edge.bulge > 0.1 * CLEARANCE { edge.sharpness.max(0.5) } else { edge.sharpness };
    edge.outward == Vec3::ZERO || -across.dot(edge.outward) > (sharpness + 1e-4) * across.length()
}

/// The most that a way may lose, and the longest that it may be.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub decibels: f32,
    pub metres: f32,
}

/// A listener and a sound.
#[derive(Clone, Copy)]
pub(super) struct Ends<'a> {
    pub world: &'a Surroundings<'a>,
    pub listener: Vec3,
    pub source: Vec3,
}

#[derive(Clone, Copy)]
struct Candidate {
    /// Its place among the reached, or none for the listener.
    from: Option<usize>,
    edge: Part,
    point: Vec3,
    /// The way's length and right angles up to here.
    length: f32,
    corners: f32,
    /// The least that the whole can lose, with `doubt` added.
    estimate: f32,
    doubt: f32,
}

#[derive(Default)]
struct Search {
    reached: ArrayVec<Candidate, MOST_RAYS>,
    /// The points that a ray has not got to, each with where it came from.
    missed: ArrayVec<(Option<usize>, Vec3), MOST_RAYS>,
    /// The worst first.
    open: ArrayVec<Candidate, MOST_CANDIDATES>,
    offered: ArrayVec<(Option<usize>, Part), MOST_PATCHES>,
}

impl Ends<'_> {
    /// The first patch between two points of a way.
    pub fn blocker(&self, from: Vec3, to: Vec3) -> Option<Part> {
        let (from, to) = self.leg(from, to);
        self.world.first_hit(from, to).map(|hit| hit.0)
    }

    pub fn leg(&self, from: Vec3, to: Vec3) -> (Vec3, Vec3) {
        let (along, length) = (to - from).normalize_and_length();
        let beyond = |end| {
            if end == self.listener || end == self.source { -UNDERSHOOT.min(0.5 * length) } else { OVERSHOOT }
        };
        (from - along * beyond(from), to + along * beyond(to))
    }

    /// From the listener to the source.
    pub fn points(&self, route: &Route) -> ArrayVec<Vec3, { MAX_CORNERS + 2 }> {
        [self.listener].into_iter().chain(route.iter().map(|corner| corner.1)).chain([self.source]).collect()
    }

    /// Pulls a way tight, as a string, unless something is then in it.
    pub fn tightened(&self, mut route: Route) -> Option<Route> {
        for _ in 0..3 {
            let mut place = 0;
            while place < route.len() {
                let (points, edge) = (self.points(&route), self.world.edge(route[place].0)?);
                let (before, after) = (points[place], points[place + 2]);
                let point = touch(&edge, before, after);
                let pull = (before - point).normalize_or_zero() + (after - point).normalize_or_zero();
                if pull.dot(edge.outward) > 0.0 && route.len() > 1 {
                    route.remove(place);
                } else {
                    (route[place].1, place) = (point, place + 1);
                }
            }
        }
        self.points(&route).windows(2).all(|leg| self.blocker(leg[0], leg[1]).is_none()).then_some(route)
    }

    /// Looks from the source or from the listener: an opening is found sooner from the inside.
    pub fn search(&self, limits: Limits, is_from_source: bool) -> Option<Route> {
        let ends = if is_from_source {
            Self { listener: self.source, source: self.listener, ..*self }
        } else {
            *self
        };
        let mut route = ends.way_back(limits)?;
        if !is_from_source {
            route.reverse();
        }
        Some(self.tightened(route.clone()).unwrap_or(route))
    }

    fn way_back(&self, limits: Limits) -> Option<Route> {
        let (mut search, mut rays) = (Search::default(), 0);
        self.offer(&mut search, None, (self.blocker(self.listener, self.source)?, 0.0), limits);
        while let Some(next) = search.open.pop().filter(|_| rays < MOST_RAYS) {
            let (edge, start) =
                (self.world.edge(next.edge)?, next.from.map_or(self.listener, |it| search.reached[it].point));
            let beyond = Part { index: edge.beyond, ..next.edge };
            if is_in_fold(&edge, start) {
                self.offer(&mut search, next.from, (beyond, next.doubt), limits);
                continue;
            }
            // Each edge is offered by both of its patches.
            let is_near = |point: Vec3| point.distance_squared(next.point) < 0.25 * CLEARANCE * CLEARANCE;
            if search.reached.iter().any(|known| is_near(known.point) || known.edge == next.edge)
                || search.missed.iter().any(|&(from, point)| from == next.from && is_near(point))
            {
                continue;
            }
            rays += 1;
            let (from, to) = self.leg(start, next.point);
            if let Some((blocker, share)) = self.world.first_hit(from, to) {
                search.missed.push((next.from, next.point));
                let is_buried = (1.0 - share) * from.distance(to) < BURIED;
                self.offer(
                    &mut search,
                    next.from,
                    (blocker, next.doubt + DOUBT * f32::from(is_buried)),
                    limits,
                );
                continue;
            }
            let here = Some(search.reached.len());
            search.reached.push(next);
            rays += 1;
            let way_back =
                std::iter::successors(here, |&it| search.reached[it].from).map(|it| search.reached[it]);
            match self.blocker(next.point, self.source) {
                Some(_) if way_back.clone().count() == MAX_CORNERS => {}
                Some(blocker) => [blocker, beyond]
                    .into_iter()
                    .for_each(|patch| self.offer(&mut search, here, (patch, 0.0), limits)),
                None => return Some(way_back.map(|corner| (corner.edge, corner.point)).collect()),
            }
        }
        None
    }

    /// Makes candidates of a patch's edges, as seen from a point that has been reached.
    fn offer(&self, search: &mut Search, from: Option<usize>, (patch, doubt): (Part, f32), limits: Limits) {
        if search.offered.contains(&(from, patch)) || search.offered.try_push((from, patch)).is_err() {
            return;
        }
        let (last, point_of) = (from.map(|it| search.reached[it]), |it: Option<usize>| {
            it.map_or(self.listener, |it| search.reached[it].point)
        });
        let (start, before, direct) =
            (point_of(from), last.map(|last| point_of(last.from)), self.listener.distance(self.source));
        for (part, edge) in self.world.edges_of(patch).filter_map(|part| Some((part, self.world.edge(part)?)))
        {
            let point = touch(&edge, start, self.source);
            let length = last.map_or(0.0, |last| last.length) + start.distance(point);
            let corners =
                last.zip(before).map_or(0.0, |(last, before)| last.corners + turn([before, start, point]));
            let whole = length + point.distance(self.source);
            let least = loss(corners + turn([start, point, self.source]), whole / direct);
            let estimate = least + doubt;
            let mut place = search.open.partition_point(|other| other.estimate > estimate);
            if whole < limits.metres && least < limits.decibels && (place > 0 || !search.open.is_full()) {
                if search.open.is_full() {
                    (_, place) = (search.open.remove(0), place - 1);
                }
                search
                    .open
                    .insert(place, Candidate { from, edge: part, point, length, corners, estimate, doubt });
            }
        }
    }
}
