//! Ending a recording, and playing one again.

use std::ffi::c_char;
use std::sync::Mutex;

use cuewire::Replay;

use crate::bank::CuewireBank;
use crate::border::{CuewireResult, Handles, Text, array_mut, call, call_if_any, fill, lend, out, write};
use crate::create::{CuewireEngine, CuewireEngineConfig, builder, command};
use crate::space::{CuewireAxes, CuewirePose, CuewireVector, axes_of, listener_of};

/// Plays a recording again, giving the samples of the recorded engine's master bus.
pub struct CuewireReplay;

static REPLAYS: Handles<CuewireReplay, Mutex<Replay>> = Handles::new();

/// What a replay is, and how far it has got.
#[repr(C)]
pub struct CuewireReplayStatus {
    /// Its sizeof.
    pub struct_size: u32,
    /// Frames a second.
    pub rate_hz: u32,
    /// How many channels it has.
    pub channels: u32,
    /// Its length.
    pub frames: u64,
    /// The frame of the recorded engine's clock that the next render starts with.
    pub frame: u64,
    /// Why the sound may not be what was heard, such as a bank that differs, a line each; or empty.
    pub warnings: *const c_char,
}

/// Ends the recording that the config's `record` began, and tells whether all of it was written. The engine plays on.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_finish_recording(engine: *const CuewireEngine) -> CuewireResult {
    command(engine, |engine| Ok(engine.finish_recording()?))
}

/// Opens a recording, to be played with `bank` and the effects in `config`. With a null bank it uses the bank files
/// that the recording names, and ignores `config`.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_replay_open(
    path: Text,
    bank: *const CuewireBank,
    config: *const CuewireEngineConfig,
    replay: Option<&mut *mut CuewireReplay>,
) -> CuewireResult {
    call(|| {
        let (replay, path) = (out(replay, "replay")?, path.get("path")?);
        let opened = if bank.is_null() {
            Replay::open(path)
        } else {
            // SAFETY: the header's rules on pointers and structs.
            unsafe { builder(bank, config) }?.replay(path)
        };
        *replay = REPLAYS.insert(Mutex::new(opened?))?;
        Ok(())
    })
}

/// Overwrites `count` interleaved samples with the next of the replay, and zeros after its end. `frames`, which may
/// be null, gets how many frames there were.
///
/// One thread at a time; not real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_replay_render(
    replay: *mut CuewireReplay,
    samples: *mut f32,
    count: usize,
    frames: Option<&mut usize>,
) -> CuewireResult {
    call(|| {
        // SAFETY: the header's rule on pointers.
        let samples = unsafe { array_mut(samples, count, "samples") }?;
        REPLAYS.with_mut(replay, |replay| Ok(replay.render(samples)?)).map(|rendered| fill(frames, rendered))
    })
}

/// Goes to this many seconds from the start, forwards or back. Loops and long sounds go on from where they were.
///
/// One thread at a time; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_replay_seek(replay: *mut CuewireReplay, seconds: f64) -> CuewireResult {
    call(|| REPLAYS.with_mut(replay, |replay| Ok(replay.seek(seconds)?)))
}

/// Hears the replay from here in place of every recorded listener, as a kill-cam does. `distance_from` may be null.
///
/// One thread at a time; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_replay_set_listener(
    replay: *mut CuewireReplay,
    pose: Option<&CuewirePose>,
    distance_from: Option<&CuewireVector>,
) -> CuewireResult {
    call(|| REPLAYS.with_mut(replay, |replay| Ok(replay.set_listener(listener_of(pose, distance_from)?)?)))
}

/// The axes and units of later calls of `cuewire_replay_set_listener`.
///
/// One thread at a time; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_replay_set_coordinates(
    replay: *mut CuewireReplay,
    axes: CuewireAxes,
    units_per_metre: f32,
) -> CuewireResult {
    call(|| REPLAYS.with_mut(replay, |replay| Ok(replay.set_coordinates(axes_of(axes)?, units_per_metre)?)))
}

/// A replay's format, length, place and warnings.
///
/// One thread at a time; not real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_replay_status(
    replay: *mut CuewireReplay,
    status: *mut CuewireReplayStatus,
) -> CuewireResult {
    let describe = |replay: &mut Replay| {
        Ok(Some(CuewireReplayStatus {
            struct_size: 0,
            rate_hz: replay.rate_hz(),
            channels: replay.layout().channels() as u32,
            frames: replay.frames(),
            frame: replay.frame().0,
            warnings: lend([&replay.warnings().join("\n")])[0],
        }))
    };
    // SAFETY: the header's rules on pointers and structs.
    call_if_any(|| unsafe { write(status, "status", || REPLAYS.with_mut(replay, describe)) })
}

/// Closes a replay.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_replay_destroy(replay: *mut CuewireReplay) -> CuewireResult {
    call(|| REPLAYS.remove(replay).map(drop))
}
