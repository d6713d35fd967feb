//! The ways by which a sound gets from one point to one listener: straight, through walls, and through portals.

use cuewire_model::bank::Spatial;
use cuewire_model::space::Portal;
use glam::Vec3;

use super::listener::Listener;
use super::occupancy::RoomOccupancy;
use super::{Body, SmoothedShadow, World};

/// Closer than this a sound is inside the head, and loses its direction.
const HEAD_RADIUS: f32 = 0.05;
/// High notes bend round corners less than low ones, so the filter closes with a path's detour.
const OCTAVES_PER_METRE_OF_DETOUR: f32 = 0.5;
const MOST_OCTAVES_OF_DETOUR: f32 = 2.5;

/// A sound as it reaches a listener.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct SoundPath {
    pub gain: f32,
    /// How far the low-pass is closed.
    pub octaves: f32,
    pub doppler: f32,
    /// To the listener's right, ahead and up. The shorter it is, the more the sound is all round.
    pub direction: Vec3,
}

/// A weighted mean of ways, so that nothing jumps when another becomes the loudest.
#[derive(Default)]
pub(super) struct PathBlend {
    sum: SoundPath,
    weight: f32,
}

impl PathBlend {
    #[inline]
    pub fn add(&mut self, path: &SoundPath, weight: f32) {
        self.weight += weight;
        self.sum.gain = self.sum.gain.max(path.gain);
        self.sum.octaves += path.octaves * weight;
        self.sum.doppler += (path.doppler - 1.0) * weight;
        self.sum.direction += path.direction * weight;
    }

    /// Adds a way that counts only if it is nearly the loudest.
    #[inline]
    pub fn add_if_loud(&mut self, path: &SoundPath) {
        let power = path.gain * path.gain;
        self.add(path, power * power);
    }

    /// The mean, with the greatest gain.
    #[inline]
    pub fn finish(&self) -> SoundPath {
        let scale = 1.0 / self.weight.max(1e-30);
        SoundPath {
            gain: self.sum.gain,
            octaves: self.sum.octaves * scale,
            doppler: 1.0 + self.sum.doppler * scale,
            direction: self.sum.direction * scale,
        }
    }
}

/// One sound and one listener.
#[derive(Clone, Copy)]
pub(super) struct Propagation<'a> {
    pub world: &'a World,
    pub listener: &'a Listener,
    pub body: &'a Body,
    pub spatial: &'a Spatial,
    pub shade: Option<&'a SmoothedShadow>,
}

/// A vector's direction, shortened inside the head, and its length.
#[inline]
fn direction_and_length(vector: Vec3) -> (Vec3, f32) {
    let length = vector.length();
    (vector * (1.0 / length.max(HEAD_RADIUS)), length)
}

impl Propagation<'_> {
    /// With nothing in between. Also gives the distance.
    #[inline(always)]
    pub fn straight(&self, from: Vec3) -> (SoundPath, f32) {
        let (towards, distance) = direction_and_length(from - self.listener.centre);
        let seen = if self.listener.camera == self.listener.centre {
            towards
        } else {
            direction_and_length(from - self.listener.camera).0
        };
        (self.along(distance, -towards, towards, seen), distance)
    }

    /// What geometry leaves of the straight way.
    fn shaded(&self, from: Vec3, straight: &SoundPath, distance: f32) -> SoundPath {
        let Some(shade) = self.shade else { return *straight };
        SoundPath {
            gain: straight.gain * shade.gain,
            octaves: straight.octaves.max(shade.now.octaves),
            direction: self
                .direction(direction_and_length(from + shade.now.shift - self.listener.camera).0, distance),
            ..*straight
        }
    }

    /// Through whatever rooms there are. Also gives the straight distance.
    pub fn through_rooms(&self, from: Vec3, occupancy: &RoomOccupancy) -> (SoundPath, f32) {
        let (straight, distance) = self.straight(from);
        let here = &self.listener.occupancy;
        let same_room = occupancy.room == here.room && occupancy.leaving == 0.0 && here.leaving == 0.0;
        if same_room || distance >= self.spatial.far {
            return (self.shaded(from, &straight, distance), distance);
        }
        // Two things that cross a threshold together have no wall between them.
        let together = |room| {
            let share = |of: &RoomOccupancy| {
                of.shares().find(|&(slot, _)| slot == room).map_or(0.0, |(_, share)| share)
            };
            share(occupancy).min(share(here))
        };
        let (mut blend, mut gain, mut apart) = (PathBlend::default(), 0.0, 0.0);
        for (room, share) in occupancy.shares() {
            apart += share - together(room);
        }
        let mut add = |path: &SoundPath, share: f32| {
            gain += path.gain * share;
            blend.add(path, path.gain * share);
        };
        add(&self.shaded(from, &straight, distance), (1.0 - apart).max(0.0));
        for (room, share) in occupancy.shares() {
            for (listeners_room, listeners_share) in here.shares() {
                let both = (share - together(room)) * (listeners_share - together(listeners_room));
                if both > 0.0 {
                    add(&self.between([room, listeners_room], from, &straight, distance), both / apart);
                }
            }
        }
        (SoundPath { gain, ..blend.finish() }, distance)
    }

    /// From the first room to the second, by the way of least loss.
    fn between(&self, ends: [Option<u16>; 2], from: Vec3, straight: &SoundPath, distance: f32) -> SoundPath {
        let rooms = &self.world.rooms;
        let mut loudest_paths = PathBlend::default();
        let walls = ends.into_iter().filter_map(|end| Some(rooms.room(end)?.walls));
        loudest_paths.add_if_loud(&match walls.min_by(|a, b| a.volume.0.total_cmp(&b.volume.0)) {
            Some(wall) => SoundPath {
                // A mesh and a room may both stand for one wall.
                gain: straight.gain * wall.gain(1.0).min(self.shade.map_or(1.0, |shade| shade.gain)),
                octaves: straight.octaves.max(wall.octaves(1.0)),
                ..*straight
            },
            None => *straight,
        });
        let mut go_through = |slot: u16, portal: &Portal| {
            let arrival = self.listener.arrival(rooms, slot, self.world.new_portals[usize::from(slot)]);
            let (leaving, to_portal) = direction_and_length(portal.position - from);
            let length = (to_portal + arrival.length).max(distance);
            if arrival.gain > 0.0 && length < self.spatial.far {
                let path = self.along(length, leaving, arrival.direction, arrival.direction);
                let bend = ((length - distance) * OCTAVES_PER_METRE_OF_DETOUR).min(MOST_OCTAVES_OF_DETOUR);
                let octaves = path.octaves.max(arrival.octaves).max(bend);
                loudest_paths.add_if_loud(&SoundPath { gain: path.gain * arrival.gain, octaves, ..path });
            }
        };
        let is_outdoors = ends[0].is_none() && !self.world.portals_changed;
        match self.listener.outer_portals_within(self.spatial.far).filter(|_| is_outdoors) {
            Some(near) => near
                .filter_map(|slot| Some((slot, rooms.portal(slot)?)))
                .for_each(|(slot, it)| go_through(slot, it)),
            None => rooms.portals_of(ends[0]).for_each(|(slot, portal)| go_through(slot, portal)),
        }
        loudest_paths.finish()
    }

    #[inline(always)]
    fn direction(&self, seen: Vec3, length: f32) -> Vec3 {
        let direction = self.listener.sees(seen);
        self.spatial
            .spread
            .as_ref()
            .map_or(direction, |spread| direction * (1.0 - spread.at(length).clamp(0.0, 1.0)))
    }

    /// Over a path that sets out along `leaving`, and whose end lies along `towards` from the listener and
    /// along `seen` from its camera.
    #[inline(always)]
    fn along(&self, length: f32, leaving: Vec3, towards: Vec3, seen: Vec3) -> SoundPath {
        let Self { listener, body, spatial, world, .. } = *self;
        let (mut gain, mut octaves) = (spatial.gain_at(length), spatial.octaves_at(length));
        if let Some(cone) = &spatial.cone {
            let (cone_gain, cone_octaves) = cone.towards(body.facing(), leaving);
            (gain, octaves) = (gain * cone_gain, octaves.max(cone_octaves));
        }
        let direction = self.direction(seen, length);
        let (closing, chasing) = (listener.velocity.dot(towards), body.velocity().dot(leaving));
        let mut doppler = 1.0;
        if closing != -chasing {
            let physics = &world.physics;
            let scale = (physics.doppler_scale * spatial.doppler).min(1e6) / physics.speed_of_sound;
            // At the speed of sound either side reaches zero, and past it changes sign.
            let ratio = (1.0 + closing * scale).max(1e-3) / (1.0 - chasing * scale).max(1e-3);
            doppler = ratio.min(physics.doppler_limit).max(1.0 / physics.doppler_limit);
        }
        SoundPath { gain, octaves, doppler, direction }
    }
}
