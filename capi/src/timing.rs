//! When commands take effect, and what time it is.

use std::ffi::c_char;

use cuewire::{Batch, Frame, MusicalTime, Play, Quantize, SessionTime};

use crate::border::{
    CuewireResult, Failure, Handles, Outcome, call, call_if_any, fill, lend, out, required, write,
};
use crate::create::{CuewireEngine, ENGINES, command, hand_over};
use crate::post::CuewirePlay;

/// In place of a number of beats to quantize to: the next bar.
pub const CUEWIRE_BAR: f64 = -1.0;

/// Commands are held back while this lives.
pub struct CuewireBatch;

static BATCHES: Handles<CuewireBatch, Batch> = Handles::new();

pub fn quantize(beats: f64) -> Quantize {
    match beats {
        CUEWIRE_BAR => Quantize::Bar,
        1.0 => Quantize::Beat,
        _ => Quantize::Beats(beats),
    }
}

pub fn session_time(seconds: f64) -> Outcome<SessionTime> {
    if seconds.abs() <= 9e9 {
        return Ok(SessionTime::from_seconds(seconds));
    }
    Err(Failure::invalid(format_args!("a session time must be within 9e9 seconds of 0, not {seconds}")))
}

/// Makes another handle to the engine, whose commands all take effect on this frame of the DSP clock. Destroy it
/// like any other.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_at(
    engine: *const CuewireEngine,
    frame: u64,
    timed: Option<&mut *mut CuewireEngine>,
) -> CuewireResult {
    hand_over(timed, || ENGINES.with(engine, |engine| Ok(engine.at(Frame(frame)))))
}

/// The same, with every command heard at this session time.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_at_time(
    engine: *const CuewireEngine,
    seconds: f64,
    timed: Option<&mut *mut CuewireEngine>,
) -> CuewireResult {
    hand_over(timed, || ENGINES.with(engine, |engine| Ok(engine.at_time(session_time(seconds)?))))
}

/// The same, with every command waiting for the next multiple of this many beats, or for CUEWIRE_BAR. Such a handle
/// may be kept and used again.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_quantized(
    engine: *const CuewireEngine,
    beats: f64,
    timed: Option<&mut *mut CuewireEngine>,
) -> CuewireResult {
    hand_over(timed, || ENGINES.with(engine, |engine| Ok(engine.quantized(quantize(beats))?)))
}

/// Holds back every command until `cuewire_batch_end`, so that a game frame's commands take effect together.
/// A command waits for its own thread's open batches, or for all open ones if its thread has none.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_batch(
    engine: *const CuewireEngine,
    batch: Option<&mut *mut CuewireBatch>,
) -> CuewireResult {
    call(|| {
        let batch = out(batch, "batch")?;
        *batch = ENGINES.with(engine, |engine| BATCHES.insert(engine.batch()))?;
        Ok(())
    })
}

/// Sends a batch, and destroys its handle.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_batch_end(batch: *mut CuewireBatch) -> CuewireResult {
    call(|| BATCHES.remove(batch).map(drop))
}

/// Sets the tempo. The first starts its grid at once, and a later one takes over on the next bar.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_set_tempo(
    engine: *const CuewireEngine,
    bpm: f64,
    beats_per_bar: u32,
) -> CuewireResult {
    command(engine, |engine| Ok(engine.set_tempo(bpm, beats_per_bar)?))
}

/// The next frame to be mixed.
///
/// Any thread; real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_frame(engine: *const CuewireEngine, frame: Option<&mut u64>) -> CuewireResult {
    command(engine, |engine| required(frame, "frame").map(|frame| *frame = engine.frame().0))
}

/// The session time that is being heard now. Outside a session it counts from the engine's first frame.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_session_time(
    engine: *const CuewireEngine,
    seconds: Option<&mut f64>,
) -> CuewireResult {
    command(engine, |engine| {
        required(seconds, "seconds").map(|seconds| *seconds = engine.session_time().seconds())
    })
}

/// The bar and beat that are being heard now, both counted from 0: in the newest music's segment, or else on the
/// tempo's grid. With neither it gives nothing. Any of the outputs may be null.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_musical_time(
    engine: *const CuewireEngine,
    bar: Option<&mut u64>,
    beat: Option<&mut f64>,
    bpm: Option<&mut f64>,
    beats_per_bar: Option<&mut u32>,
) -> CuewireResult {
    call_if_any(|| {
        Ok(ENGINES.with(engine, |engine| Ok(engine.musical_time()))?.map(|place| {
            fill(bar, place.bar);
            fill(beat, place.beat);
            fill(bpm, place.bpm);
            fill(beats_per_bar, place.beats_per_bar);
        }))
    })
}

/// Where music stands.
#[repr(C)]
pub struct CuewireMusicPosition {
    /// Its sizeof.
    pub struct_size: u32,
    /// The segment's metre.
    pub beats_per_bar: u32,
    /// Which post.
    pub play: CuewirePlay,
    /// Bars since the segment's downbeat.
    pub bar: u64,
    /// Beats since the bar started; negative in a first pick-up.
    pub beat: f64,
    /// The segment's beats a minute.
    pub bpm: f64,
    /// The post's event.
    pub event: *const c_char,
    /// The value that it is at, or that a bridge leads to.
    pub value: *const c_char,
    /// The segment that has the beat.
    pub segment: *const c_char,
}

/// Where the newest music stands as it leaves the speaker now; nothing with no music, and in silence.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_music_position(
    engine: *const CuewireEngine,
    position: *mut CuewireMusicPosition,
) -> CuewireResult {
    let describe = || {
        Ok(ENGINES.with(engine, |engine| Ok(engine.music_position()))?.map(|now| {
            let [event, value, segment] = lend([&now.event, &now.value, &now.segment]);
            let (play, MusicalTime { bar, beat, bpm, beats_per_bar, .. }) = (now.play.to_bits(), now.time);
            CuewireMusicPosition {
                struct_size: 0,
                beats_per_bar,
                play,
                bar,
                beat,
                bpm,
                event,
                value,
                segment,
            }
        }))
    };
    // SAFETY: the header's rules on pointers and structs.
    call_if_any(|| unsafe { write(position, "position", describe) })
}

/// Seconds into the clip that a post is playing; nothing before it has started and after it has finished.
///
/// Any thread; real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_playhead(
    engine: *const CuewireEngine,
    play: CuewirePlay,
    seconds: Option<&mut f64>,
) -> CuewireResult {
    call_if_any(|| {
        let seconds = required(seconds, "seconds")?;
        ENGINES.with(engine, |engine| {
            Ok(engine.playhead(Play::from_bits(play)).map(|playhead| *seconds = playhead))
        })
    })
}
