//! Live sources: samples that the game makes as it goes.

use std::sync::Mutex;

use cuewire::{LiveFormat, LiveSource, LiveStatus};

use crate::border::{CuewireResult, Handles, Text, array, call, call_if_any, fill, out, read, write};
use crate::create::CuewireEngine;
use crate::post::{CuewirePlay, CuewirePost, post};

/// Feeds one post with samples, such as voice chat or a video's sound.
pub struct CuewireLiveSource;

static SOURCES: Handles<CuewireLiveSource, Mutex<LiveSource>> = Handles::new();

/// What a live source is fed.
#[repr(C)]
pub struct CuewireLiveFormat {
    /// Its sizeof.
    pub struct_size: u32,
    /// Frames a second, from 1,000 to 384,000. It has no default.
    pub rate_hz: u32,
    /// From 1, the default, to 8.
    pub channels: u32,
    /// Its speed is not trimmed to follow the clock that makes the samples: for one that is decoded on demand.
    pub no_drift_correction: bool,
    /// How much is gathered before it plays, which is its delay from then on; 0.06 by default.
    pub buffer: f64,
}

/// How a live source is doing.
#[repr(C)]
pub struct CuewireLiveStatus {
    /// Its sizeof.
    pub struct_size: u32,
    /// How much faster than its stated rate it is being played.
    pub trim_ppm: f32,
    /// How much has been pushed and not yet played.
    pub buffered: f64,
    /// How often it ran dry.
    pub underruns: u64,
    /// Frames that a push had no room for.
    pub refused_frames: u64,
}

/// Plays an event on this machine, with the samples that are pushed to `source` in place of its "@live".
/// `options` and `play` may be null.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_post_live(
    engine: *const CuewireEngine,
    event: Text,
    options: *const CuewirePost,
    format: *const CuewireLiveFormat,
    source: Option<&mut *mut CuewireLiveSource>,
    play: Option<&mut CuewirePlay>,
) -> CuewireResult {
    call(|| {
        // SAFETY: the header's rules on pointers and structs.
        let (source, given) = (out(source, "source")?, unsafe { read(format, "format") }?);
        let mut format = LiveFormat::new(given.rate_hz, given.channels.max(1) as usize)
            .drift_correction(!given.no_drift_correction);
        if given.buffer != 0.0 {
            format = format.buffer(given.buffer);
        }
        // SAFETY: the same.
        let opened = unsafe { post(engine, &event, options, |post| post.post_live(format)) }?;
        let posted = opened.play().to_bits();
        *source = SOURCES.insert(Mutex::new(opened))?;
        fill(play, posted);
        Ok(())
    })
}

/// Adds `count` interleaved samples, which make whole frames. `frames_taken`, which may be null, gets how many
/// frames there was room for. If any sample is not finite, it takes none.
///
/// One thread at a time; real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_push(
    source: *mut CuewireLiveSource,
    samples: *const f32,
    count: usize,
    frames_taken: Option<&mut usize>,
) -> CuewireResult {
    call(|| {
        // SAFETY: the header's rule on pointers.
        let samples = unsafe { array(samples, count, "samples") }?;
        SOURCES.with_mut(source, |source| Ok(source.push(samples)?)).map(|taken| fill(frames_taken, taken))
    })
}

/// A live source's buffer, trim and faults.
///
/// One thread at a time; real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_live_status(
    source: *mut CuewireLiveSource,
    status: *mut CuewireLiveStatus,
) -> CuewireResult {
    let describe = || {
        let LiveStatus { buffered, trim_ppm, underruns, refused_frames, .. } =
            SOURCES.with_mut(source, |source| Ok(source.status()))?;
        Ok(Some(CuewireLiveStatus { struct_size: 0, trim_ppm, buffered, underruns, refused_frames }))
    };
    // SAFETY: the header's rules on pointers and structs.
    call_if_any(|| unsafe { write(status, "status", describe) })
}

/// Destroys the handle. What has been pushed plays out, and the post then stops.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_end_live(source: *mut CuewireLiveSource) -> CuewireResult {
    call(|| SOURCES.remove(source).map(drop))
}
