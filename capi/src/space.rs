//! Emitters and listeners.

use cuewire::{Axes, Cents, Combine, Decibels, Doppler, Emitter, Listener, Play, Pose};

use crate::border::{CuewireResult, Failure, Outcome, array, array_mut, out, required};
use crate::create::{CuewireEngine, command};
use crate::post::CuewirePlay;

/// Something that sounds are attached to; never 0. It exists from its first use until `cuewire_destroy_emitter`.
pub type CuewireEmitter = u64;

/// Which way a game's axes point.
pub type CuewireAxes = u32;
/// +x right, +y up, -z ahead: the default, as in Godot.
pub const CUEWIRE_AXES_RIGHT_HANDED_Y_UP: CuewireAxes = 0;
/// +x right, +y up, +z ahead, as in Unity.
pub const CUEWIRE_AXES_LEFT_HANDED_Y_UP: CuewireAxes = 1;
/// +x right, +y ahead, +z up, as in Blender.
pub const CUEWIRE_AXES_RIGHT_HANDED_Z_UP: CuewireAxes = 2;
/// +x ahead, +y right, +z up, as in Unreal.
pub const CUEWIRE_AXES_LEFT_HANDED_Z_UP: CuewireAxes = 3;

/// What the several positions of an emitter are.
pub type CuewireCombine = u32;
/// Many sources, such as torches, whose powers add up.
pub const CUEWIRE_COMBINE_SOURCES: CuewireCombine = 0;
/// One source, such as a river, that comes from all of them.
pub const CUEWIRE_COMBINE_DIRECTIONS: CuewireCombine = 1;

/// A position, a size, a velocity or a direction.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CuewireVector {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

impl CuewireVector {
    pub fn get(self) -> [f32; 3] {
        [self.x, self.y, self.z]
    }
}

/// The place, motion and orientation of an emitter or a listener. With only a position it is still, upright and
/// facing ahead. It never gains fields.
#[repr(C)]
pub struct CuewirePose {
    /// Where it is.
    pub position: CuewireVector,
    /// Units a second. Only Doppler reads it.
    pub velocity: CuewireVector,
    /// The direction that it faces.
    pub forward: CuewireVector,
    /// The direction of its top; as upright as it can be if zero.
    pub up: CuewireVector,
    /// Its orientation as a quaternion, x, y, z and w. Unless it is zero, `forward` and `up` are ignored.
    pub rotation: [f32; 4],
    /// It gets there at once, with no sweep.
    pub teleport: bool,
}

impl CuewirePose {
    pub fn get(&self) -> Pose {
        const NONE: [f32; 3] = [0.0; 3];
        let pose = Pose::at(self.position.get()).velocity(self.velocity.get());
        let pose = match (self.forward.get(), self.up.get()) {
            _ if self.rotation != [0.0; 4] => pose.rotation(self.rotation),
            (NONE, NONE) => pose,
            (forward, NONE) => pose.forward(forward),
            (forward, up) => pose.facing(forward, up),
        };
        if self.teleport { pose.teleport() } else { pose }
    }
}

pub fn axes_of(axes: CuewireAxes) -> Outcome<Axes> {
    match axes {
        CUEWIRE_AXES_RIGHT_HANDED_Y_UP => Ok(Axes::RightHandedYUp),
        CUEWIRE_AXES_LEFT_HANDED_Y_UP => Ok(Axes::LeftHandedYUp),
        CUEWIRE_AXES_RIGHT_HANDED_Z_UP => Ok(Axes::RightHandedZUp),
        CUEWIRE_AXES_LEFT_HANDED_Z_UP => Ok(Axes::LeftHandedZUp),
        other => Err(Failure::no_constant("axes", other)),
    }
}

pub fn listener_of(pose: Option<&CuewirePose>, distance_from: Option<&CuewireVector>) -> Outcome<Listener> {
    let listener = Listener::new(required(pose, "pose")?.get());
    Ok(distance_from.map_or(listener, |from| listener.distance_from(from.get())))
}

pub fn emitter_of(emitter: CuewireEmitter) -> Outcome<Emitter> {
    match emitter {
        0 => {
            Err(Failure::invalid("the emitter is 0; get one from `cuewire_new_emitter` or `cuewire_entity`"))
        }
        bits => Ok(Emitter::from_bits(bits)),
    }
}

/// The emitter that stands for an entity's network id, on every machine of a session.
///
/// Any thread; real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_entity(network_id: u32) -> CuewireEmitter {
    Emitter::entity(network_id).to_bits()
}

/// Makes an emitter that only this machine knows.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_new_emitter(
    engine: *const CuewireEngine,
    emitter: Option<&mut CuewireEmitter>,
) -> CuewireResult {
    command(engine, |engine| {
        required(emitter, "emitter").map(|emitter| *emitter = engine.new_emitter().to_bits())
    })
}

/// Places an emitter. The first time it is there at once, and later moves are smoothed.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_set_emitter(
    engine: *const CuewireEngine,
    emitter: CuewireEmitter,
    pose: Option<&CuewirePose>,
) -> CuewireResult {
    command(engine, |engine| Ok(engine.set_emitter(emitter_of(emitter)?, required(pose, "pose")?.get())?))
}

/// Places `count` emitters on one frame. A bad pose is left out, and reported once the others have moved.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_set_emitters(
    engine: *const CuewireEngine,
    emitters: *const CuewireEmitter,
    poses: *const CuewirePose,
    count: usize,
) -> CuewireResult {
    command(engine, |engine| {
        // SAFETY: the header's rule on pointers.
        let (emitters, poses) =
            unsafe { (array(emitters, count, "emitters")?, array(poses, count, "poses")?) };
        emitters.iter().try_for_each(|&emitter| emitter_of(emitter).map(drop))?;
        let emitters = emitters.iter().map(|&emitter| Emitter::from_bits(emitter));
        Ok(engine.set_emitters(emitters.zip(poses.iter().map(CuewirePose::get)))?)
    })
}

/// Ends an emitter. Its plays do as their events say, and using it again starts it afresh.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_destroy_emitter(
    engine: *const CuewireEngine,
    emitter: CuewireEmitter,
) -> CuewireResult {
    command(engine, |engine| Ok(engine.destroy_emitter(emitter_of(emitter)?)?))
}

/// Moves a play that follows no emitter.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_set_position(
    engine: *const CuewireEngine,
    play: CuewirePlay,
    position: Option<&CuewireVector>,
) -> CuewireResult {
    command(engine, |engine| {
        Ok(engine.set_position(Play::from_bits(play), required(position, "position")?.get())?)
    })
}

/// Makes an emitter sound from up to 64 positions, on one voice. With none, it sounds from its own again.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_set_positions(
    engine: *const CuewireEngine,
    emitter: CuewireEmitter,
    positions: *const CuewireVector,
    count: usize,
    combine: CuewireCombine,
) -> CuewireResult {
    command(engine, |engine| {
        let combine = match combine {
            CUEWIRE_COMBINE_SOURCES => Combine::Sources,
            CUEWIRE_COMBINE_DIRECTIONS => Combine::Directions,
            other => return Err(Failure::no_constant("combine", other)),
        };
        // SAFETY: the header's rule on pointers; a vector is laid out as three floats.
        let positions = unsafe { array(positions.cast::<[f32; 3]>(), count, "positions") }?;
        Ok(engine.set_positions(emitter_of(emitter)?, positions, combine)?)
    })
}

/// Places listener `index`, from 0 to 3, adding it if it is new. Distance is measured from `distance_from`, unless
/// that is null.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_set_listener(
    engine: *const CuewireEngine,
    index: u32,
    pose: Option<&CuewirePose>,
    distance_from: Option<&CuewireVector>,
) -> CuewireResult {
    command(
        engine,
        |engine| Ok(engine.set_listener(listener_of(pose, distance_from)?.index(index as usize))?),
    )
}

/// Removes a listener. With none, no 3D sound is heard.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_remove_listener(engine: *const CuewireEngine, index: u32) -> CuewireResult {
    command(engine, |engine| Ok(engine.remove_listener(index as usize)?))
}

/// Says how to read every position, size, velocity and orientation from now on. Call it first.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_set_coordinates(
    engine: *const CuewireEngine,
    axes: CuewireAxes,
    units_per_metre: f32,
) -> CuewireResult {
    command(engine, |engine| Ok(engine.set_coordinates(axes_of(axes)?, units_per_metre)?))
}

/// Replaces the Doppler settings, which start as a scale of 1, 343 metres a second and 1,200 cents.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_set_doppler(
    engine: *const CuewireEngine,
    scale: f32,
    speed_of_sound: f32,
    limit_cents: f32,
) -> CuewireResult {
    let mut doppler = Doppler::default();
    (doppler.scale, doppler.speed_of_sound, doppler.limit) = (scale, speed_of_sound, Cents(limit_cents));
    command(engine, |engine| Ok(engine.set_doppler(doppler)?))
}

/// Says how far all of an emitter's sound is blocked, as by a wall, from 0 to 1.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_set_occlusion(
    engine: *const CuewireEngine,
    emitter: CuewireEmitter,
    amount: f32,
) -> CuewireResult {
    command(engine, |engine| Ok(engine.set_occlusion(emitter_of(emitter)?, amount)?))
}

/// Says how far an emitter's direct sound is blocked, as by a pillar, from 0 to 1.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_set_obstruction(
    engine: *const CuewireEngine,
    emitter: CuewireEmitter,
    amount: f32,
) -> CuewireResult {
    command(engine, |engine| Ok(engine.set_obstruction(emitter_of(emitter)?, amount)?))
}

/// Says what an occlusion of 1 does.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_set_full_occlusion(
    engine: *const CuewireEngine,
    volume_db: f32,
    low_pass_hz: f32,
) -> CuewireResult {
    command(engine, |engine| Ok(engine.set_full_occlusion(Decibels(volume_db), low_pass_hz)?))
}

/// Says what an obstruction of 1 does.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_set_full_obstruction(
    engine: *const CuewireEngine,
    volume_db: f32,
    low_pass_hz: f32,
) -> CuewireResult {
    command(engine, |engine| Ok(engine.set_full_obstruction(Decibels(volume_db), low_pass_hz)?))
}

/// Writes up to `budget` emitters that are worth an occlusion ray on this game frame, most urgent first.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_rays(
    engine: *const CuewireEngine,
    emitters: *mut CuewireEmitter,
    budget: usize,
    count: Option<&mut usize>,
) -> CuewireResult {
    command(engine, |engine| {
        // SAFETY: the header's rule on pointers.
        let (count, emitters) = (out(count, "count")?, unsafe { array_mut(emitters, budget, "emitters") }?);
        *count =
            emitters.iter_mut().zip(engine.rays(budget)).map(|(place, ray)| *place = ray.to_bits()).count();
        Ok(())
    })
}

/// Says whether an engine that was made `binaural` mixes for headphones, as it does at first, or for a pair of
/// speakers. The change takes 50 ms.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_set_binaural(engine: *const CuewireEngine, on: bool) -> CuewireResult {
    command(engine, |engine| Ok(engine.set_binaural(on)?))
}
