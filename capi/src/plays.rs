//! Changing what is playing.

use cuewire::{Cents, Decibels, Play, Plays};

use crate::border::{CuewireResult, Text};
use crate::create::{CuewireEngine, command};
use crate::post::CuewirePlay;
use crate::space::{CuewireEmitter, emitter_of};

/// Stops a post over `fade` seconds, and cancels what it has pending. With 0 it takes its event's own fade, or
/// else the shortest that does not click. A stop arrives however full the queue is.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_stop(engine: *const CuewireEngine, play: CuewirePlay, fade: f32) -> CuewireResult {
    command(engine, |engine| Ok(engine.fade_out(Play::from_bits(play), fade)?))
}

/// Stops every play of an event.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_stop_event(engine: *const CuewireEngine, event: Text, fade: f32) -> CuewireResult {
    command(engine, |engine| Ok(engine.fade_out(Plays::Event(event.get("event")?), fade)?))
}

/// Stops every play on an emitter.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_stop_emitter(
    engine: *const CuewireEngine,
    emitter: CuewireEmitter,
    fade: f32,
) -> CuewireResult {
    command(engine, |engine| Ok(engine.fade_out(emitter_of(emitter)?, fade)?))
}

/// Stops every play on a bus or under it.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_stop_bus(engine: *const CuewireEngine, bus: Text, fade: f32) -> CuewireResult {
    command(engine, |engine| Ok(engine.fade_out(Plays::Bus(bus.get("bus")?), fade)?))
}

/// Stops every play, with no release sounds.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_stop_all(engine: *const CuewireEngine, fade: f32) -> CuewireResult {
    command(engine, |engine| Ok(engine.fade_out(Plays::All, fade)?))
}

/// Pauses a post.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_pause(engine: *const CuewireEngine, play: CuewirePlay) -> CuewireResult {
    command(engine, |engine| Ok(engine.pause(Play::from_bits(play))?))
}

/// Pauses every play of an event.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_pause_event(engine: *const CuewireEngine, event: Text) -> CuewireResult {
    command(engine, |engine| Ok(engine.pause(Plays::Event(event.get("event")?))?))
}

/// Pauses every play on an emitter.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_pause_emitter(
    engine: *const CuewireEngine,
    emitter: CuewireEmitter,
) -> CuewireResult {
    command(engine, |engine| Ok(engine.pause(emitter_of(emitter)?)?))
}

/// Pauses every play on a bus or under it, and holds later posts there.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_pause_bus(engine: *const CuewireEngine, bus: Text) -> CuewireResult {
    command(engine, |engine| Ok(engine.pause(Plays::Bus(bus.get("bus")?))?))
}

/// Pauses every play.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_pause_all(engine: *const CuewireEngine) -> CuewireResult {
    command(engine, |engine| Ok(engine.pause(Plays::All)?))
}

/// Resumes a post.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_resume(engine: *const CuewireEngine, play: CuewirePlay) -> CuewireResult {
    command(engine, |engine| Ok(engine.resume(Play::from_bits(play))?))
}

/// Resumes every play of an event.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_resume_event(engine: *const CuewireEngine, event: Text) -> CuewireResult {
    command(engine, |engine| Ok(engine.resume(Plays::Event(event.get("event")?))?))
}

/// Resumes every play on an emitter.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_resume_emitter(
    engine: *const CuewireEngine,
    emitter: CuewireEmitter,
) -> CuewireResult {
    command(engine, |engine| Ok(engine.resume(emitter_of(emitter)?)?))
}

/// Resumes every play on a bus or under it.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_resume_bus(engine: *const CuewireEngine, bus: Text) -> CuewireResult {
    command(engine, |engine| Ok(engine.resume(Plays::Bus(bus.get("bus")?))?))
}

/// Resumes every play.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_resume_all(engine: *const CuewireEngine) -> CuewireResult {
    command(engine, |engine| Ok(engine.resume(Plays::All)?))
}

/// Replaces the volume that a post carried, over `fade` seconds; 0 for the shortest that does not click.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_set_volume(
    engine: *const CuewireEngine,
    play: CuewirePlay,
    volume_db: f32,
    fade: f32,
) -> CuewireResult {
    command(engine, |engine| Ok(engine.set_volume(Play::from_bits(play), Decibels(volume_db), fade)?))
}

/// Replaces the pitch that a post carried.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_set_pitch(
    engine: *const CuewireEngine,
    play: CuewirePlay,
    pitch_cents: f32,
) -> CuewireResult {
    command(engine, |engine| Ok(engine.set_pitch(Play::from_bits(play), Cents(pitch_cents))?))
}
