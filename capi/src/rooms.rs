//! Rooms and portals.

use cuewire::{Decibels, Portal, Room};

use crate::border::{CuewireResult, Failure, Text, read};
use crate::create::{CuewireEngine, command};
use crate::space::{CuewirePose, CuewireVector};

/// A space with walls, a reverb and an ambience.
#[repr(C)]
pub struct CuewireRoom {
    /// Its sizeof.
    pub struct_size: u32,
    /// Its middle, and how a box is turned.
    pub pose: CuewirePose,
    /// The sides of a box.
    pub size: CuewireVector,
    /// The radius of a sphere. Unless it is 0, `size` is ignored.
    pub radius: f32,
    /// The level of the send to `reverb`.
    pub reverb_db: f32,
    /// The bus that 3D sounds in it are sent to, or null.
    pub reverb: Text,
    /// An event that plays while a listener is in it, or null.
    pub ambience: Text,
    /// What its walls do to a sound's level. If this and the next are both 0, they are -40 dB and 300 Hz.
    pub walls_db: f32,
    /// The cutoff of what passes its walls.
    pub walls_low_pass_hz: f32,
}

/// A doorway or a window.
#[repr(C)]
pub struct CuewirePortal {
    /// Its sizeof.
    pub struct_size: u32,
    /// Its middle.
    pub position: CuewireVector,
    /// The room on one side.
    pub room: Text,
    /// The room on the other, or null for the outdoors.
    pub other_room: Text,
    /// A metre by default.
    pub width: f32,
    /// From 0, closed, to 1.
    pub openness: f32,
    /// What it does to a sound's level while closed. If this and the next are both 0, they are -24 dB and 500 Hz.
    pub closed_db: f32,
    /// The cutoff of what passes while it is closed.
    pub closed_low_pass_hz: f32,
}

/// Adds a room, or replaces the one of this name.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_set_room(
    engine: *const CuewireEngine,
    name: Text,
    room: *const CuewireRoom,
) -> CuewireResult {
    command(engine, |engine| {
        if room.is_null() {
            return Err(Failure::null("room"));
        }
        // SAFETY: the header's rules on pointers and structs.
        let given = unsafe { read(room, "room") }?;
        let mut room = match given.radius {
            0.0 => Room::cuboid(given.pose.get(), given.size.get()),
            radius => Room::sphere(given.pose.position.get(), radius),
        };
        if let Some(bus) = given.reverb.optional("room->reverb")? {
            room = room.reverb(bus, Decibels(given.reverb_db));
        }
        if let Some(event) = given.ambience.optional("room->ambience")? {
            room = room.ambience(event);
        }
        if (given.walls_db, given.walls_low_pass_hz) != (0.0, 0.0) {
            room = room.walls(Decibels(given.walls_db), given.walls_low_pass_hz);
        }
        Ok(engine.set_room(name.get("name")?, room)?)
    })
}

/// Removes a room, with its portals and its ambience.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_remove_room(engine: *const CuewireEngine, name: Text) -> CuewireResult {
    command(engine, |engine| Ok(engine.remove_room(name.get("name")?)?))
}

/// Adds a portal, or replaces the one of this name. Its rooms must exist.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_set_portal(
    engine: *const CuewireEngine,
    name: Text,
    portal: *const CuewirePortal,
) -> CuewireResult {
    command(engine, |engine| {
        // SAFETY: the header's rules on pointers and structs.
        let given = unsafe { read(portal, "portal") }?;
        let (room, position) = (given.room.get("portal->room")?, given.position.get());
        let mut portal = match given.other_room.optional("portal->other_room")? {
            Some(other) => Portal::between(room, other, position),
            None => Portal::to_outdoors(room, position),
        };
        if given.width != 0.0 {
            portal = portal.width(given.width);
        }
        if (given.closed_db, given.closed_low_pass_hz) != (0.0, 0.0) {
            portal = portal.closed(Decibels(given.closed_db), given.closed_low_pass_hz);
        }
        Ok(engine.set_portal(name.get("name")?, portal.openness(given.openness))?)
    })
}

/// Opens or closes a portal, from 0 to 1.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_set_openness(
    engine: *const CuewireEngine,
    portal: Text,
    openness: f32,
) -> CuewireResult {
    command(engine, |engine| Ok(engine.set_openness(portal.get("portal")?, openness)?))
}

/// Removes a portal, leaving a wall.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_remove_portal(engine: *const CuewireEngine, name: Text) -> CuewireResult {
    command(engine, |engine| Ok(engine.remove_portal(name.get("name")?)?))
}
