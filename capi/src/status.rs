//! What an engine is, and what it is doing.

use std::ffi::c_char;

use cuewire::Play;

use crate::border::{CuewireResult, call, call_if_any, lend_json, required, write};
use crate::create::{CuewireEngine, ENGINES, command};
use crate::post::CuewirePlay;

/// An engine's counts at one moment.
#[repr(C)]
pub struct CuewireStatus {
    /// Its sizeof.
    pub struct_size: u32,
    /// Posts that are alive: audible, virtual, paused or scheduled.
    pub plays: u32,
    /// Clips that are being mixed.
    pub voices: u32,
    /// Plays that keep their time without a voice.
    pub virtual_plays: u32,
    /// Emitters that have been used and not destroyed.
    pub emitters: u32,
    /// The share of real time that rendering has lately taken.
    pub load: f32,
    /// All of this and more as a JSON object, with the recent posts and the reason for each silent one.
    pub json: *const c_char,
}

/// Counts, load and recent posts.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_status(
    engine: *const CuewireEngine,
    status: *mut CuewireStatus,
) -> CuewireResult {
    let describe = || {
        let now = ENGINES.with(engine, |engine| Ok(engine.status()))?;
        let cuewire::Status { plays, voices, virtual_plays, emitters, load, .. } = now;
        Ok(Some(CuewireStatus {
            struct_size: 0,
            plays,
            voices,
            virtual_plays,
            emitters,
            load,
            json: lend_json(&now),
        }))
    };
    // SAFETY: the header's rules on pointers and structs.
    call_if_any(|| unsafe { write(status, "status", describe) })
}

/// Each gain between a play's loudest clip and the output, as a JSON object with `gains` and `total_db`. It gives
/// nothing unless the play is running and has been measured.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_gains(
    engine: *const CuewireEngine,
    play: CuewirePlay,
    json: Option<&mut *const c_char>,
) -> CuewireResult {
    call_if_any(|| {
        let json = required(json, "json")?;
        ENGINES.with(engine, |engine| {
            Ok(engine.gains(Play::from_bits(play)).map(|gains| *json = lend_json(&gains)))
        })
    })
}

/// The engine's frames a second.
///
/// Any thread; real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_rate_hz(engine: *const CuewireEngine, rate_hz: Option<&mut u32>) -> CuewireResult {
    command(engine, |engine| required(rate_hz, "rate_hz").map(|rate_hz| *rate_hz = engine.rate_hz()))
}

/// How many channels the engine mixes, in WAV order.
///
/// Any thread; real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_layout(engine: *const CuewireEngine, channels: Option<&mut u32>) -> CuewireResult {
    command(engine, |engine| {
        required(channels, "channels").map(|channels| *channels = engine.layout().channels() as u32)
    })
}

/// What an engine from `cuewire_engine_start` is playing on, as a JSON object with `playing`, `name`, `latency_ms`,
/// `xruns` and more. Any other engine gives nothing.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_output(
    engine: *const CuewireEngine,
    json: Option<&mut *const c_char>,
) -> CuewireResult {
    call_if_any(|| {
        let json = required(json, "json")?;
        ENGINES.with(engine, |engine| Ok(engine.output().map(|output| *json = lend_json(&output))))
    })
}

/// The sound devices, as a JSON array of objects with `id`, `name`, `default` and more. It is empty in a library
/// that was built without devices.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_devices(json: Option<&mut *const c_char>) -> CuewireResult {
    call(|| {
        let json = required(json, "json")?;
        #[cfg(feature = "device")]
        let devices = cuewire::Output::devices();
        #[cfg(not(feature = "device"))]
        let devices = [(); 0];
        *json = lend_json(&devices);
        Ok(())
    })
}
