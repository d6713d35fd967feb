//! Live sources: samples that the game makes as it goes.

use std::sync::Mutex;

use cuewire::{KillCam, LiveFormat, LiveSource, LiveStatus, PeerId, PostBuilder};

use crate::border::{
    CuewireResult, Handles, Outcome, Text, array, call, call_if_any, fill, out, read, write,
};
use crate::create::CuewireEngine;
use crate::post::{CuewirePlay, CuewirePost, post};
use crate::space::{CuewireEmitter, CuewirePose, emitter_of};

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

/// Which of an engine's last seconds to play again, and as whom.
#[repr(C)]
pub struct CuewireKillCam {
    /// Its sizeof.
    pub struct_size: u32,
    /// How long ago it starts. It has no default.
    pub last: f64,
    /// How much of that is played; all by default.
    pub length: f64,
    /// From 0.1 to 4; 1 by default. Its pitch goes with its speed.
    pub speed: f64,
    /// The other player's emitter, which the listener follows and whose sounds have the perspective "own".
    pub heard_by: CuewireEmitter,
    /// The id of a peer whose posts have that perspective too.
    pub peer: *const u32,
    /// Where it is heard from, in place of that emitter.
    pub listener: *const CuewirePose,
    /// Only what played on or under this bus is heard.
    pub solo: Text,
}

fn hand_out(
    opened: LiveSource,
    source: &mut *mut CuewireLiveSource,
    play: Option<&mut CuewirePlay>,
) -> Outcome {
    let posted = opened.play().to_bits();
    *source = SOURCES.insert(Mutex::new(opened))?;
    fill(play, posted);
    Ok(())
}

/// Plays an event with the samples that are pushed to `source` in place of its "@live". With an audience it is voice
/// chat, which the others hear and this machine does not. `options` and `play` may be null.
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
        hand_out(unsafe { post(engine, &event, options, |post| post.post_live(format)) }?, source, play)
    })
}

/// As `cuewire_post_live`, fed by the capture device with this name, or by the default one if that is empty.
/// `options` and `play` may be null.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_post_input(
    engine: *const CuewireEngine,
    event: Text,
    device: Text,
    options: *const CuewirePost,
    source: Option<&mut *mut CuewireLiveSource>,
    play: Option<&mut CuewirePlay>,
) -> CuewireResult {
    call(|| {
        let (source, device) =
            (out(source, "source")?, device.optional("device")?.filter(|name| !name.is_empty()));
        // SAFETY: the header's rules on pointers and structs.
        hand_out(unsafe { post(engine, &event, options, |post| post_input(post, device)) }?, source, play)
    })
}

#[cfg(feature = "device")]
fn post_input(post: PostBuilder<'_>, device: Option<&str>) -> cuewire::Result<LiveSource> {
    post.post_input(device)
}

#[cfg(not(feature = "device"))]
fn post_input(_: PostBuilder<'_>, _: Option<&str>) -> cuewire::Result<LiveSource> {
    Err(cuewire::Error::setup("this build has no sound devices"))
}

/// Plays the engine's own last seconds in place of an event's "@live", while all else goes on. The config's
/// `kill_cam_window` must cover them. `options` and `play` may be null.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_post_kill_cam(
    engine: *const CuewireEngine,
    event: Text,
    options: *const CuewirePost,
    cam: *const CuewireKillCam,
    source: Option<&mut *mut CuewireLiveSource>,
    play: Option<&mut CuewirePlay>,
) -> CuewireResult {
    // SAFETY: the header's rules on pointers and structs, for the struct and for each pointer in it.
    call(|| unsafe {
        let (source, given) = (out(source, "source")?, read(cam, "cam")?);
        let set = |number: f64| Some(number).filter(|&number| number != 0.0);
        let mut cam = KillCam::last(given.last).speed(set(given.speed).unwrap_or(1.0));
        cam = set(given.length).map_or(cam, |seconds| cam.length(seconds));
        cam = emitter_of(given.heard_by).map_or(cam, |emitter| cam.heard_by(emitter));
        cam = given.peer.as_ref().map_or(cam, |&peer| cam.peer(PeerId(peer)));
        cam = given.listener.as_ref().map_or(cam, |pose| cam.listener(pose.get()));
        cam = given.solo.optional("cam->solo")?.map_or(cam, |bus| cam.solo(bus));
        hand_out(post(engine, &event, options, |post| post.post_kill_cam(cam))?, source, play)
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
