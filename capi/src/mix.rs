//! Buses and states.

use cuewire::{Decibels, Duck};

use crate::border::{CuewireResult, Text, fill, required};
use crate::create::{CuewireEngine, command};

/// Moves a bus's fader, in place of the bank's level, over `fade` seconds; 0 for the shortest that does not click.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_set_bus_volume(
    engine: *const CuewireEngine,
    bus: Text,
    volume_db: f32,
    fade: f32,
) -> CuewireResult {
    command(engine, |engine| Ok(engine.set_bus_volume(bus.get("bus")?, Decibels(volume_db), fade)?))
}

/// Slow motion: the plays on and under a bus run at this speed and pitch, from 0.01 to 4. The change takes `fade`
/// seconds. Locked plays keep to session time.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_set_bus_speed(
    engine: *const CuewireEngine,
    bus: Text,
    speed: f32,
    fade: f32,
) -> CuewireResult {
    command(engine, |engine| Ok(engine.set_bus_speed(bus.get("bus")?, speed, fade)?))
}

/// Sets the player's own volume for a bus. It adds to the fader, and nothing else changes it.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_set_player_volume(
    engine: *const CuewireEngine,
    bus: Text,
    volume_db: f32,
) -> CuewireResult {
    command(engine, |engine| Ok(engine.set_player_volume(bus.get("bus")?, Decibels(volume_db))?))
}

/// Mutes a bus and all under it, or stops muting it.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_set_mute(engine: *const CuewireEngine, bus: Text, on: bool) -> CuewireResult {
    command(engine, |engine| Ok(engine.set_mute(bus.get("bus")?, on)?))
}

/// Solos a bus, or stops soloing it.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_set_solo(engine: *const CuewireEngine, bus: Text, on: bool) -> CuewireResult {
    command(engine, |engine| Ok(engine.set_solo(bus.get("bus")?, on)?))
}

/// Puts a state group in a state.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_set_state(engine: *const CuewireEngine, group: Text, state: Text) -> CuewireResult {
    command(engine, |engine| Ok(engine.set_state(group.get("group")?, state.get("state")?)?))
}

/// Puts a state group in no state.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_leave_state(engine: *const CuewireEngine, group: Text) -> CuewireResult {
    command(engine, |engine| Ok(engine.leave_state(group.get("group")?)?))
}

/// Lowers a bus once, to `volume_db`, and brings it back.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_duck(
    engine: *const CuewireEngine,
    bus: Text,
    volume_db: f32,
    attack: f32,
    hold: f32,
    release: f32,
) -> CuewireResult {
    command(engine, |engine| {
        Ok(engine
            .duck(bus.get("bus")?, Duck::new(Decibels(volume_db), hold).attack(attack).release(release))?)
    })
}

/// Fades out the reverb and echoes that a bus and those under it still hold.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_clear_tails(engine: *const CuewireEngine, bus: Text) -> CuewireResult {
    command(engine, |engine| Ok(engine.clear_tails(bus.get("bus")?)?))
}

/// A bus's recent peak and RMS level, and how often its signal was not finite. Any of the outputs may be null.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_meter(
    engine: *const CuewireEngine,
    bus: Text,
    peak_db: Option<&mut f32>,
    rms_db: Option<&mut f32>,
    faults: Option<&mut u64>,
) -> CuewireResult {
    command(engine, |engine| {
        let meter = engine.meter(bus.get("bus")?)?;
        fill(peak_db, meter.peak.0);
        fill(rms_db, meter.rms.0);
        fill(faults, meter.faults);
        Ok(())
    })
}

/// The rest of a bus's meter: how far its compressors and limiters lower it now, as 0 or more.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_meter_gain_reduction(
    engine: *const CuewireEngine,
    bus: Text,
    gain_reduction_db: Option<&mut f32>,
) -> CuewireResult {
    command(engine, |engine| {
        *required(gain_reduction_db, "gain_reduction_db")? = engine.meter(bus.get("bus")?)?.gain_reduction.0;
        Ok(())
    })
}
