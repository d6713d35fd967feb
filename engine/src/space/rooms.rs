//! Describing rooms and portals.

use cuewire_dsp::Decibels;
use cuewire_model::Id;
use cuewire_model::space::{self, RoomShape};
use glam::Vec3;
use mint::Vector3;

use super::Pose;
use super::physics::muffling;
use super::plan::Plan;
use crate::coordinates::Coordinates;
use crate::{Bank, Error, Result, check};

/// A space with walls, a reverb and an ambience. Where rooms overlap the smallest counts, and what is in none
/// is outdoors.
///
/// Plain data: safe on any thread. Its names and numbers are checked by [`Engine::set_room`](crate::Engine::set_room).
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Room<'a> {
    centre: Pose,
    extent: Extent,
    reverb: Option<(&'a str, Decibels)>,
    ambience: Option<&'a str>,
    walls: (Decibels, f32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Extent {
    Size(Vec3),
    Radius(f32),
}

impl<'a> Room<'a> {
    #[doc(hidden)]
    pub const WALLS: (Decibels, f32) = (Decibels(-40.0), 300.0);

    /// A box with these sides along x, y and z. A [`Pose`] as its centre also turns it.
    pub fn cuboid(centre: impl Into<Pose>, size: impl Into<Vector3<f32>>) -> Self {
        Self::new(centre.into(), Extent::Size(size.into().into()))
    }

    /// A ball.
    pub fn sphere(centre: impl Into<Vector3<f32>>, radius: f32) -> Self {
        Self::new(Pose::at(centre), Extent::Radius(radius))
    }

    fn new(centre: Pose, extent: Extent) -> Self {
        Self { centre, extent, reverb: None, ambience: None, walls: Self::WALLS }
    }

    /// 3D sounds in it are sent to this bus at this level. So are sounds from places with no reverb of their
    /// own, while the listener is in it.
    pub fn reverb(mut self, bus: &'a str, send: Decibels) -> Self {
        self.reverb = Some((bus, send));
        self
    }

    /// An event, usually a loop, that plays in 2D while a listener is in it or near one of its open portals.
    pub fn ambience(mut self, event: &'a str) -> Self {
        self.ambience = Some(event);
        self
    }

    /// What its walls do to a sound that goes straight through them; by default −40 dB and 300 Hz.
    pub fn walls(mut self, volume: Decibels, low_pass_hz: f32) -> Self {
        self.walls = (volume, low_pass_hz);
        self
    }

    /// In the engine's terms, with its ambience.
    pub(crate) fn checked(
        &self,
        bank: &Bank,
        coordinates: &Coordinates,
    ) -> Result<(space::Room, Option<Id>)> {
        let pose = self.centre.checked(coordinates)?;
        let shape = match self.extent {
            Extent::Radius(radius) => RoomShape::Sphere(coordinates.length("radius", radius)?),
            Extent::Size(size) => RoomShape::Box {
                half_size: coordinates.size("size", size)? / 2.0,
                to_local: pose.orientation.conjugate(),
            },
        };
        let reverb =
            self.reverb.map(|(bus, send)| Ok::<_, Error>((bank.bus(bus)?, check::volume(send)?.gain())));
        let walls = muffling(self.walls.0, self.walls.1)?;
        let checked = space::Room { centre: pose.position, shape, reverb: reverb.transpose()?, walls };
        let ambience = self.ambience.map(|event| bank.event(event).map(|event| event.id)).transpose()?;
        Ok((checked, ambience))
    }
}

/// A doorway or a window.
///
/// Plain data: safe on any thread. Its names and numbers are checked by [`Engine::set_portal`](crate::Engine::set_portal).
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Portal<'a> {
    position: Vec3,
    from: &'a str,
    to: Option<&'a str>,
    width: Option<f32>,
    openness: f32,
    closed: (Decibels, f32),
}

impl<'a> Portal<'a> {
    #[doc(hidden)]
    pub const CLOSED: (Decibels, f32) = (Decibels(-24.0), 500.0);

    /// Open, and joining two rooms.
    pub fn between(room: &'a str, other: &'a str, position: impl Into<Vector3<f32>>) -> Self {
        Self { to: Some(other), ..Self::to_outdoors(room, position) }
    }

    /// Open, and joining a room to what is in no room.
    pub fn to_outdoors(room: &'a str, position: impl Into<Vector3<f32>>) -> Self {
        Self {
            position: position.into().into(),
            from: room,
            to: None,
            width: None,
            openness: 1.0,
            closed: Self::CLOSED,
        }
    }

    /// A metre by default. Within about half of this, what comes through it surrounds the listener.
    pub fn width(mut self, width: f32) -> Self {
        self.width = Some(width);
        self
    }

    /// From 0, closed, to 1.
    pub fn openness(mut self, openness: f32) -> Self {
        self.openness = openness;
        self
    }

    /// What it does to a sound while it is closed; by default −24 dB and 500 Hz.
    pub fn closed(mut self, volume: Decibels, low_pass_hz: f32) -> Self {
        self.closed = (volume, low_pass_hz);
        self
    }

    pub(crate) fn checked(&self, plan: &Plan, coordinates: &Coordinates) -> Result<space::Portal> {
        let rooms = [Some(plan.room_named(self.from)?), self.to.map(|to| plan.room_named(to)).transpose()?];
        if rooms[0] == rooms[1] {
            return Err(Error::invalid(
                "a portal's rooms",
                "two different ones",
                format_args!("`{}` twice", self.from),
            ));
        }
        Ok(space::Portal {
            position: coordinates.vector("position", self.position)?,
            radius: self.width.map_or(Ok(1.0), |width| coordinates.length("width", width))? / 2.0,
            rooms,
            openness: check::within("openness", self.openness, 0.0..=1.0)?,
            closed: muffling(self.closed.0, self.closed.1)?,
        })
    }
}
