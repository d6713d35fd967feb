//! Scenes, entities, groups and the clock of a session.

use cuewire::{Decibels, Peer};

use crate::border::{CuewireResult, Outcome, Text, array, required};
use crate::create::{CuewireEngine, command};
use crate::post::CuewirePeer;
use crate::space::{CuewireEmitter, CuewireVector, emitter_of};
use crate::timing::session_time;

fn peer_of(peer: Option<&CuewirePeer>) -> Outcome<Peer> {
    required(peer, "peer")?.get()
}

/// Says that this machine has loaded a scene (a level), and so gets that scene's sounds, starting with a snapshot.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_enter_scene(engine: *const CuewireEngine, scene: Text) -> CuewireResult {
    command(engine, |engine| Ok(engine.enter_scene(scene.get("scene")?)?))
}

/// Stops a scene's sounds here, and gets no more of them.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_leave_scene(engine: *const CuewireEngine, scene: Text) -> CuewireResult {
    command(engine, |engine| Ok(engine.leave_scene(scene.get("scene")?)?))
}

/// Starts or stops sending an entity's moves to the other machines. It has effect on its owner and on the server.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_publish(
    engine: *const CuewireEngine,
    entity: CuewireEmitter,
    on: bool,
) -> CuewireResult {
    command(engine, |engine| Ok(engine.publish(emitter_of(entity)?, on)?))
}

/// Asks to own an entity that has no owner, on a server that allows it. An ENTITY_GAINED notice follows if it does.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_claim(engine: *const CuewireEngine, entity: CuewireEmitter) -> CuewireResult {
    command(engine, |engine| Ok(engine.claim(emitter_of(entity)?)?))
}

/// On the server: gives an entity an owner, or none if `peer` is null. Its loops play on.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_set_owner(
    engine: *const CuewireEngine,
    entity: CuewireEmitter,
    peer: Option<&CuewirePeer>,
) -> CuewireResult {
    command(engine, |engine| {
        Ok(engine.set_owner(emitter_of(entity)?, peer.map(CuewirePeer::get).transpose()?)?)
    })
}

/// On the server: keeps an entity's sounds, moves and values from a peer, or stops doing so.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_hide(
    engine: *const CuewireEngine,
    entity: CuewireEmitter,
    peer: Option<&CuewirePeer>,
    on: bool,
) -> CuewireResult {
    command(engine, |engine| Ok(engine.hide(emitter_of(entity)?, peer_of(peer)?, on)?))
}

/// On the server: puts a peer in a group, such as a team.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_add_to_group(
    engine: *const CuewireEngine,
    peer: Option<&CuewirePeer>,
    group: Text,
) -> CuewireResult {
    command(engine, |engine| Ok(engine.add_to_group(peer_of(peer)?, group.get("group")?)?))
}

/// On the server: takes a peer out of a group.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_remove_from_group(
    engine: *const CuewireEngine,
    peer: Option<&CuewirePeer>,
    group: Text,
) -> CuewireResult {
    command(engine, |engine| Ok(engine.remove_from_group(peer_of(peer)?, group.get("group")?)?))
}

/// On the server: says where a peer hears from, in up to four places, in place of what it reports. With none, its
/// reports count again.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_set_peer_listeners(
    engine: *const CuewireEngine,
    peer: Option<&CuewirePeer>,
    positions: *const CuewireVector,
    count: usize,
) -> CuewireResult {
    command(engine, |engine| {
        // SAFETY: the header's rule on pointers; a vector is laid out as three floats.
        let positions = unsafe { array(positions.cast::<[f32; 3]>(), count, "positions") }?;
        Ok(engine.set_peer_listeners(peer_of(peer)?, positions)?)
    })
}

/// On the server: ends a peer's connection. It is told the reason, and does not try again.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_kick(
    engine: *const CuewireEngine,
    peer: Option<&CuewirePeer>,
    reason: Text,
) -> CuewireResult {
    command(engine, |engine| Ok(engine.kick(peer_of(peer)?, reason.get("reason")?)?))
}

/// Plays other machines' ordinary posts this long after they were made, up to 5 seconds, instead of on arrival.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_set_playout_delay(engine: *const CuewireEngine, seconds: f64) -> CuewireResult {
    command(engine, |engine| Ok(engine.set_playout_delay(seconds)?))
}

/// Says how much output latency the device does not report, from -1 to 1.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_set_latency_offset(engine: *const CuewireEngine, seconds: f64) -> CuewireResult {
    command(engine, |engine| Ok(engine.set_latency_offset(seconds)?))
}

/// Measures the session's clock afresh, and brings back others' loops that this machine has stopped for itself.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_resync(engine: *const CuewireEngine) -> CuewireResult {
    command(engine, |engine| Ok(engine.resync()?))
}

/// Gives the session the game's own network time, as it is now, in place of pings. Call it on every machine, from
/// the start of the session and then at least once a second.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_supply_time(engine: *const CuewireEngine, seconds: f64) -> CuewireResult {
    command(engine, |engine| Ok(engine.supply_time(session_time(seconds)?)?))
}

/// Sets the RMS level from which this machine's voices count as speech, from -90 to 0 dB; -50 by default.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_set_voice_activation(engine: *const CuewireEngine, level_db: f32) -> CuewireResult {
    command(engine, |engine| Ok(engine.set_voice_activation(Decibels(level_db))?))
}

/// Adds to the level at which this machine plays a peer's voice chat.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_set_peer_volume(
    engine: *const CuewireEngine,
    peer: Option<&CuewirePeer>,
    volume_db: f32,
) -> CuewireResult {
    command(engine, |engine| Ok(engine.set_peer_volume(peer_of(peer)?, Decibels(volume_db))?))
}

/// Mutes a peer's voice chat on this machine, or unmutes it.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_mute_peer(
    engine: *const CuewireEngine,
    peer: Option<&CuewirePeer>,
    on: bool,
) -> CuewireResult {
    command(engine, |engine| Ok(engine.mute_peer(peer_of(peer)?, on)?))
}

/// On the server: keeps a peer's voice chat from everyone, or stops doing so.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_silence_peer(
    engine: *const CuewireEngine,
    peer: Option<&CuewirePeer>,
    on: bool,
) -> CuewireResult {
    command(engine, |engine| Ok(engine.silence_peer(peer_of(peer)?, on)?))
}
