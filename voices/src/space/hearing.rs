//! One sound as all listeners hear it together.

use cuewire_model::Id;
use cuewire_model::bank::Spatial;
use cuewire_model::space::Combine;
use cuewire_model::space::math::cutoff_hz;
use glam::Vec3;

use super::occupancy::RoomOccupancy;
use super::path::{PathBlend, Propagation, SoundPath};
use super::{Body, SmoothedShadow, World};

/// What space does to a play in one cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spatialization {
    /// From distance, cone and all that is in the way. Exactly 0 out of range.
    pub gain: f32,
    /// Straight to the nearest listener; `f32::MAX` if there is none.
    pub distance: f32,
    /// A ratio of speeds; exactly 1 when nothing moves.
    pub doppler: f32,
    /// Infinity for no filter.
    pub low_pass_hz: f32,
    /// A bus, and the factor by which the panned signal is sent there.
    pub room_send: Option<(Id, f32)>,
    /// To the right, ahead and up. The shorter it is, the more the sound is all round.
    pub(super) direction: Vec3,
}

/// The gain and distance of [`hear`], for ranking plays that have no voice.
#[inline]
pub fn reach(world: &World, body: &Body, spatial: &Spatial, shade: Option<&SmoothedShadow>) -> (f32, f32) {
    if let Some(listener) = world.sole_listener()
        && body.positions.is_none()
    {
        let distance = body.position().distance(listener.centre);
        let in_the_open = world.rooms.is_empty() && spatial.cone.is_none() && body.blocked() == [0.0; 2];
        if in_the_open && shade.is_none() || distance >= spatial.far {
            return (spatial.gain_at(distance), distance);
        }
    }
    let heard = hear(world, body, spatial, shade);
    (heard.gain, heard.distance)
}

/// What the listeners hear of a sound at a body.
#[inline(always)]
pub fn hear(world: &World, body: &Body, spatial: &Spatial, shade: Option<&SmoothedShadow>) -> Spatialization {
    let (mut path, distance, mut room_send) = match world.sole_listener() {
        Some(listener) if world.rooms.is_empty() && body.positions.is_none() && shade.is_none() => {
            let (path, distance) =
                Propagation { world, listener, body, spatial, shade }.straight(body.position());
            (path, distance, None)
        }
        _ => by_all_listeners(world, body, spatial, shade),
    };
    let [occluded, obstructed] = body.blocked();
    if occluded > 0.0 || obstructed > 0.0 {
        let (occlusion, obstruction) = (&world.physics.occlusion, &world.physics.obstruction);
        // The send is taken after the gain, so it can only be spared if some of the direct sound is left.
        let direct = obstruction.gain(obstructed).max(1e-3);
        path.gain *= occlusion.gain(occluded) * direct;
        path.octaves = path.octaves.max(occlusion.octaves(occluded)).max(obstruction.octaves(obstructed));
        room_send = room_send.map(|(bus, gain)| (bus, gain / direct));
    }
    let low_pass_hz = cutoff_hz(path.octaves);
    Spatialization {
        gain: path.gain,
        distance,
        doppler: path.doppler,
        low_pass_hz,
        room_send,
        direction: path.direction,
    }
}

/// The gains that make up what was heard: distance, cone, occlusion, obstruction, geometry, and the rest, which is rooms.
pub fn causes(
    world: &World,
    body: &Body,
    spatial: &Spatial,
    shade: Option<&SmoothedShadow>,
    heard: &Spatialization,
) -> [f32; 6] {
    let nearest = world
        .listeners()
        .map(|it| it.centre - body.position())
        .min_by(|a, b| a.length().total_cmp(&b.length()));
    let cone = spatial
        .cone
        .zip(nearest)
        .map_or(1.0, |(cone, to)| cone.towards(body.facing(), to.normalize_or_zero()).0);
    let ([occluded, obstructed], physics) = (body.blocked(), &world.physics);
    let (occlusion, obstruction) =
        (physics.occlusion.gain(occluded), physics.obstruction.gain(obstructed).max(1e-3));
    let distance = spatial.gain_at(heard.distance);
    let known = distance * cone * occlusion * obstruction;
    // A portal may let in more than geometry does.
    let geometry =
        shade.filter(|_| known > 0.0).map_or(1.0, |shade| shade.gain.max(heard.gain / known).min(1.0));
    let known = known * geometry;
    [distance, cone, occlusion, obstruction, geometry, if known > 0.0 { heard.gain / known } else { 1.0 }]
}

type Reception = (SoundPath, f32, Option<(Id, f32)>);

/// The sound is as loud as it is for the listener who hears it best.
fn by_all_listeners(
    world: &World,
    body: &Body,
    spatial: &Spatial,
    shade: Option<&SmoothedShadow>,
) -> Reception {
    let of = |listener| by_one_listener(&Propagation { world, listener, body, spatial, shade });
    if let Some(listener) = world.sole_listener() {
        return of(listener);
    }
    let (mut loudest_paths, mut nearest, mut loudest, mut send) = (PathBlend::default(), f32::MAX, 0.0, None);
    for (path, distance, room_send) in world.listeners().map(of) {
        loudest_paths.add_if_loud(&path);
        nearest = nearest.min(distance);
        if path.gain > loudest {
            (loudest, send) = (path.gain, room_send);
        }
    }
    (loudest_paths.finish(), nearest, send)
}

fn by_one_listener(propagation: &Propagation) -> Reception {
    let Propagation { world, listener, body, shade, .. } = *propagation;
    let reverb = |source: &RoomOccupancy| {
        let send = source.reverb(&world.rooms, listener.occupancy.reverb(&world.rooms, None));
        // What stands inside a room does not keep a sound from its reverb.
        let shade = shade.filter(|_| source.room.is_some() && source.room == listener.occupancy.room);
        shade.map_or(send, |shade| send.map(|(bus, gain)| (bus, gain / shade.gain.max(1e-3))))
    };
    let Some((set, combine)) = body.positions else {
        let occupancy = body.occupancy(world);
        let (path, distance) = propagation.through_rooms(body.position(), &occupancy);
        return (path, distance, reverb(&occupancy));
    };
    let (mut blend, mut power, mut nearest, mut loudest, mut room) =
        (PathBlend::default(), 0.0, f32::MAX, 0.0, None);
    for source in world.sources(set) {
        let (path, distance) =
            propagation.through_rooms(source.position, &RoomOccupancy::within(source.room));
        blend.add(&path, path.gain * path.gain);
        power += path.gain * path.gain;
        nearest = nearest.min(distance);
        if path.gain > loudest {
            (loudest, room) = (path.gain, source.room);
        }
    }
    let gain = if combine == Combine::Sources { power.sqrt() } else { loudest };
    (SoundPath { gain, ..blend.finish() }, nearest, reverb(&RoomOccupancy::within(room)))
}
