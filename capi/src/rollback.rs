//! Rollback.

use crate::border::CuewireResult;
use crate::create::{CuewireEngine, ENGINES, command, hand_over};

/// Begins a tick of the game's simulation, and makes another handle to the engine whose commands belong to that tick,
/// so that they can be rolled back. Call it on every tick, resimulated ones too, and destroy the handle like any other.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_tick(
    engine: *const CuewireEngine,
    tick: u64,
    ticked: Option<&mut *mut CuewireEngine>,
) -> CuewireResult {
    hand_over(ticked, || ENGINES.with(engine, |engine| Ok(engine.tick(tick)?)))
}

/// Goes back to the start of a tick. Until `cuewire_end_rollback`, what the game gives again is compared with what it
/// gave before. A tick that is confirmed, or beyond the history, is an error.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_roll_back(engine: *const CuewireEngine, tick: u64) -> CuewireResult {
    command(engine, |engine| Ok(engine.roll_back(tick)?))
}

/// Ends a rollback. Sounds that were not posted again fade out, and new ones start at the age that they would have.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_end_rollback(engine: *const CuewireEngine) -> CuewireResult {
    command(engine, |engine| Ok(engine.end_rollback()?))
}

/// Says that this tick and those before it will not be rolled back, which frees their history.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_confirm_tick(engine: *const CuewireEngine, tick: u64) -> CuewireResult {
    command(engine, |engine| Ok(engine.confirm_tick(tick)?))
}

/// Confirms every tick, so that a new match can count from any number.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_forget_ticks(engine: *const CuewireEngine) -> CuewireResult {
    command(engine, |engine| Ok(engine.forget_ticks()?))
}

/// A sound that a rollback moves by at most this many ticks plays on untouched; 2 at first.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_set_rollback_tolerance(engine: *const CuewireEngine, ticks: u32) -> CuewireResult {
    command(engine, |engine| Ok(engine.set_rollback_tolerance(ticks)?))
}
