//! Calls that describe rooms and portals.

use cuewire_dsp::Decibels;
use cuewire_engine::Engine;
use cuewire_error::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::space::turned;
use super::{Apply, Caller};

/// Adds a room, or replaces the one of this name.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Room {
    /// Its name.
    pub room: String,
    /// Its middle.
    pub position: [f32; 3],
    /// The sides of a box.
    pub size: Option<[f32; 3]>,
    /// The radius of a sphere, in place of `size`.
    pub radius: Option<f32>,
    /// The direction that a box faces.
    pub forward: Option<[f32; 3]>,
    /// The direction of its top.
    pub up: Option<[f32; 3]>,
    /// Its orientation as a quaternion, x, y, z and w, in place of `forward` and `up`.
    pub rotation: Option<[f32; 4]>,
    /// The bus that 3D sounds in it are sent to.
    pub reverb: Option<String>,
    /// The level of that send.
    #[serde(default)]
    pub reverb_db: f32,
    /// An event that plays while a listener is in it.
    pub ambience: Option<String>,
    /// What its walls do to a sound's level; −40 by default.
    pub walls_db: Option<f32>,
    /// The cutoff of what passes its walls; 300 by default.
    pub walls_low_pass_hz: Option<f32>,
}

impl Apply for Room {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        let centre = turned(self.position, self.forward, self.up, self.rotation)?;
        let mut room = match (self.size, self.radius) {
            (Some(size), None) => cuewire_engine::Room::cuboid(centre, size),
            (None, Some(radius)) => cuewire_engine::Room::sphere(self.position, radius),
            (size, _) => {
                let given = if size.is_some() { "both" } else { "neither" };
                return Err(Error::invalid("a room's shape", "a `size` or a `radius`", given));
            }
        };
        if let Some(bus) = &self.reverb {
            room = room.reverb(bus, Decibels(self.reverb_db));
        }
        if let Some(event) = &self.ambience {
            room = room.ambience(event);
        }
        let (volume, low_pass_hz) = cuewire_engine::Room::WALLS;
        room =
            room.walls(self.walls_db.map_or(volume, Decibels), self.walls_low_pass_hz.unwrap_or(low_pass_hz));
        engine.set_room(&self.room, room)
    }
}

/// Removes a room, with its portals and its ambience.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RemoveRoom {
    /// Its name.
    pub remove_room: String,
}

impl Apply for RemoveRoom {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.remove_room(&self.remove_room)
    }
}

/// Adds a portal, or replaces the one of this name.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Portal {
    /// Its name.
    pub portal: String,
    /// Its middle.
    pub position: [f32; 3],
    /// The two rooms that it joins, or the one that it opens to the outdoors.
    pub rooms: Vec<String>,
    /// A metre by default.
    pub width: Option<f32>,
    /// From 0, closed, to 1, the default.
    #[schemars(range(min = 0, max = 1))]
    pub openness: Option<f32>,
    /// What it does to a sound's level while closed; −24 by default.
    pub closed_db: Option<f32>,
    /// The cutoff of what passes while it is closed; 500 by default.
    pub closed_low_pass_hz: Option<f32>,
}

impl Apply for Portal {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        let mut portal = match self.rooms.as_slice() {
            [room] => cuewire_engine::Portal::to_outdoors(room, self.position),
            [room, other] => cuewire_engine::Portal::between(room, other, self.position),
            rooms => return Err(Error::invalid("a portal's rooms", "one or two", rooms.len())),
        };
        if let Some(width) = self.width {
            portal = portal.width(width);
        }
        let (volume, low_pass_hz) = cuewire_engine::Portal::CLOSED;
        portal = portal
            .closed(self.closed_db.map_or(volume, Decibels), self.closed_low_pass_hz.unwrap_or(low_pass_hz));
        engine.set_portal(&self.portal, portal.openness(self.openness.unwrap_or(1.0)))
    }
}

/// Opens or closes a portal.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Openness {
    /// The portal.
    pub openness: String,
    /// From 0, closed, to 1.
    #[schemars(range(min = 0, max = 1))]
    pub value: f32,
}

impl Apply for Openness {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.set_openness(&self.openness, self.value)
    }
}

/// Removes a portal, leaving a wall.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RemovePortal {
    /// Its name.
    pub remove_portal: String,
}

impl Apply for RemovePortal {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.remove_portal(&self.remove_portal)
    }
}
