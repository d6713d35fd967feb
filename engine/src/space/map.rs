//! Listeners, rooms and portals, as the studio draws them.

use cuewire_model::space::{Portal, Room, RoomShape};
use glam::Vec3;
use serde::Serialize;

/// Of rooms, and again of portals: those nearest to the first listener.
const MOST_SHOWN: usize = 256;

#[derive(Serialize)]
pub(crate) struct Map {
    listeners: Vec<MapListener>,
    rooms: Vec<MapRoom>,
    portals: Vec<MapPortal>,
}

#[derive(Serialize)]
struct MapListener {
    position: Vec3,
    forward: Vec3,
}

#[derive(Serialize)]
struct MapRoom {
    name: String,
    position: Vec3,
    /// A sphere's.
    radius: Option<f32>,
    /// A box's, from its centre to three of its faces.
    half_sides: Option<[Vec3; 3]>,
}

#[derive(Serialize)]
struct MapPortal {
    name: String,
    position: Vec3,
    radius: f32,
    openness: f32,
}

impl Map {
    /// Listeners come as a position and a direction.
    pub(super) fn new<'a>(
        listeners: impl Iterator<Item = (Vec3, Vec3)>,
        rooms: impl Iterator<Item = (&'a str, &'a Room)>,
        portals: impl Iterator<Item = (&'a str, &'a Portal)>,
    ) -> Self {
        let listeners =
            Vec::from_iter(listeners.map(|(position, forward)| MapListener { position, forward }));
        let centre = listeners.first().map_or(Vec3::ZERO, |listener| listener.position);
        let rooms = nearest(rooms, |room| room.1.centre.distance(centre)).map(|(name, room)| {
            let (radius, half_sides) = match room.shape {
                RoomShape::Sphere(radius) => (Some(radius), None),
                RoomShape::Box { half_size, to_local } => {
                    (None, Some(Vec3::AXES.map(|axis| to_local.inverse() * (axis * half_size))))
                }
            };
            MapRoom { name: name.into(), position: room.centre, radius, half_sides }
        });
        let portals = nearest(portals, |portal| portal.1.position.distance(centre)).map(|(name, portal)| {
            let &Portal { position, radius, openness, .. } = portal;
            MapPortal { name: name.into(), position, radius, openness }
        });
        Self { listeners, rooms: rooms.collect(), portals: portals.collect() }
    }
}

fn nearest<T>(all: impl Iterator<Item = T>, distance: impl Fn(&T) -> f32) -> impl Iterator<Item = T> {
    let mut all = Vec::from_iter(all);
    if all.len() > MOST_SHOWN {
        all.select_nth_unstable_by_key(MOST_SHOWN, |item| distance(item).to_bits());
    }
    all.into_iter().take(MOST_SHOWN)
}
