//! Making and ending engines.

use std::sync::Mutex;

use cuewire::{Capacities, Engine, EngineBuilder, Frame, Layout, Output, Renderer};

use crate::bank::{BANKS, CuewireBank};
use crate::border::{CuewireResult, Failure, Handles, Outcome, Text, array, call, out, read};
use crate::effect::CuewireEffect;
use crate::render::{CuewireRenderer, RENDERERS};

/// A sound engine. Its functions share one short lock that the audio thread never takes. Commands allocate only to
/// describe an error, and take effect on the next frame to be mixed; for any other moment see `cuewire_at`.
pub struct CuewireEngine;

pub static ENGINES: Handles<CuewireEngine, Engine> = Handles::new();

/// The body of a function that only needs its engine.
pub fn command(engine: *const CuewireEngine, work: impl FnOnce(&Engine) -> Outcome) -> CuewireResult {
    call(|| ENGINES.with(engine, work))
}

/// How to make an engine. A null config is all defaults.
#[repr(C)]
pub struct CuewireEngineConfig {
    /// Its sizeof.
    pub struct_size: u32,
    /// Frames a second, from 8,000 to 384,000. By default 48,000, or a device's own 44,100.
    pub rate_hz: u32,
    /// 1, 2, 4, 6 or 8, in WAV order. By default 2, or a device's own.
    pub channels: u32,
    /// Clips audible at once; 256 by default. The capacities below are by default in proportion to it.
    pub voices: u32,
    /// Plays alive at once: audible, virtual, paused or scheduled.
    pub plays: u32,
    /// Clips and containers in use by all plays together.
    pub nodes: u32,
    /// Emitters alive at once.
    pub emitters: u32,
    /// Commands in the queue to the audio thread.
    pub commands: u32,
    /// Commands waiting for a later frame.
    pub scheduled: u32,
    /// Unread notices.
    pub notices: u32,
    /// Buses, the master included.
    pub buses: u32,
    /// Global parameters that have been set, and also switches.
    pub values: u32,
    /// Streamed clips audible at once.
    pub streams: u32,
    /// Rooms, and also portals.
    pub rooms: u32,
    /// Emitters that have several positions.
    pub position_sets: u32,
    /// Live sources open at once.
    pub live_sources: u32,
    /// Commands that can be rolled back.
    pub history: u32,
    /// Decides every random draw. With 0 an engine that is not offline differs from run to run.
    pub seed: u64,
    /// Where the DSP clock starts.
    pub first_frame: u64,
    /// The game's own effects.
    pub effects: *const *const CuewireEffect,
    /// How many there are.
    pub effect_count: usize,
    /// For `cuewire_engine_start`: a device's id or name, "null", or a path that ends in ".wav". By default the
    /// system's device.
    pub output: Text,
    /// The frames to ask a device for in each callback; 512 by default.
    pub buffer_frames: u32,
    /// The rate to open a device at; its own by default.
    pub output_rate_hz: u32,
    /// Latency that the device does not report.
    pub latency_offset_ms: f32,
    /// A file in which to record all that the engine is told, for `cuewire_replay_open` or `cuewire replay`.
    pub record: Text,
    /// A SOFA file in place of the built-in head. It implies `binaural`.
    pub head: Text,
    /// Mixes two channels for headphones, whatever `channels` says.
    pub binaural: bool,
    /// Puts the voice chat that this machine hears into its recording and its kill-cams.
    pub record_voice_chat: bool,
    /// How many of its last seconds it keeps for `cuewire_post_kill_cam`, up to 120.
    pub kill_cam_window: f64,
}

impl CuewireEngineConfig {
    fn capacities(&self) -> Capacities {
        let mut all =
            if self.voices == 0 { Capacities::default() } else { Capacities::for_voices(self.voices) };
        let fields = [
            (&mut all.plays, self.plays),
            (&mut all.nodes, self.nodes),
            (&mut all.emitters, self.emitters),
            (&mut all.commands, self.commands),
            (&mut all.scheduled, self.scheduled),
            (&mut all.notices, self.notices),
            (&mut all.buses, self.buses),
            (&mut all.values, self.values),
            (&mut all.streams, self.streams),
            (&mut all.rooms, self.rooms),
            (&mut all.position_sets, self.position_sets),
            (&mut all.live_sources, self.live_sources),
            (&mut all.history, self.history),
        ];
        fields.into_iter().filter(|field| field.1 != 0).for_each(|(field, given)| *field = given);
        all
    }

    fn output(&self) -> Outcome<Output> {
        let mut output: Output = self.output.optional("config->output")?.unwrap_or("default").parse()?;
        if self.buffer_frames != 0 {
            output = output.buffer_frames(self.buffer_frames);
        }
        if self.output_rate_hz != 0 {
            output = output.rate_hz(self.output_rate_hz);
        }
        Ok(output.latency_offset_ms(self.latency_offset_ms))
    }
}

/// # Safety
/// `config` keeps the header's rules on pointers and structs.
pub unsafe fn builder(
    bank: *const CuewireBank,
    config: *const CuewireEngineConfig,
) -> Outcome<EngineBuilder> {
    // SAFETY: as the caller has promised.
    let config = unsafe { read(config, "config") }?;
    let mut builder = Engine::builder(BANKS.with(bank, |bank| Ok(bank.clone()))?)
        .capacities(config.capacities())
        .first_frame(Frame(config.first_frame))
        .output(config.output()?);
    if config.rate_hz != 0 {
        builder = builder.rate_hz(config.rate_hz);
    }
    if config.channels != 0 {
        let wrong =
            || Failure::invalid(format_args!("`channels` must be 1, 2, 4, 6 or 8, not {}", config.channels));
        builder = builder.layout(Layout::from_channels(config.channels as usize).ok_or_else(wrong)?);
    }
    if config.binaural {
        builder = builder.layout(Layout::Binaural);
    }
    if let Some(path) = config.head.optional("config->head")? {
        builder = builder.head(path);
    }
    if config.seed != 0 {
        builder = builder.seed(config.seed);
    }
    builder = builder.kill_cam_window(config.kill_cam_window).record_voice_chat(config.record_voice_chat);
    if let Some(path) = config.record.optional("config->record")? {
        builder = builder.record(path);
    }
    // SAFETY: as the caller has promised, for the array and for each struct in it.
    unsafe {
        let mut effects = array(config.effects, config.effect_count, "config->effects")?.iter();
        effects.try_fold(builder, |builder, &effect| read(effect, "effect")?.register(builder))
    }
}

fn hand_over_both(
    engine: Option<&mut *mut CuewireEngine>,
    renderer: Option<&mut *mut CuewireRenderer>,
    make: impl FnOnce() -> Outcome<(Engine, Renderer)>,
) -> CuewireResult {
    call(|| {
        let (engine, renderer) = (out(engine, "engine")?, out(renderer, "renderer")?);
        let made = make()?;
        let first = ENGINES.insert(made.0)?;
        *renderer = RENDERERS.insert(Mutex::new(made.1)).inspect_err(|_| drop(ENGINES.remove(first)))?;
        *engine = first;
        Ok(())
    })
}

/// The body of a function that makes a handle to an engine.
pub fn hand_over(
    engine: Option<&mut *mut CuewireEngine>,
    make: impl FnOnce() -> Outcome<Engine>,
) -> CuewireResult {
    call(|| {
        let engine = out(engine, "the new engine")?;
        *engine = ENGINES.insert(make()?)?;
        Ok(())
    })
}

/// Makes an engine that plays by itself, on the config's `output`. A missing device is no error: the engine keeps
/// time in silence, sends an OUTPUT_LOST notice, and goes on trying.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_engine_start(
    bank: *const CuewireBank,
    config: *const CuewireEngineConfig,
    engine: Option<&mut *mut CuewireEngine>,
) -> CuewireResult {
    // SAFETY: the header's rules on pointers and structs.
    hand_over(engine, || Ok(unsafe { builder(bank, config) }?.start()?))
}

/// Makes an engine that the host's own audio callback drives, through `cuewire_render`.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_engine_build(
    bank: *const CuewireBank,
    config: *const CuewireEngineConfig,
    engine: Option<&mut *mut CuewireEngine>,
    renderer: Option<&mut *mut CuewireRenderer>,
) -> CuewireResult {
    // SAFETY: the header's rules on pointers and structs.
    hand_over_both(engine, renderer, || Ok(unsafe { builder(bank, config) }?.build()?))
}

/// Makes an engine with no thread and no clock but its renderer. The same calls give the same bytes.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_engine_offline(
    bank: *const CuewireBank,
    config: *const CuewireEngineConfig,
    engine: Option<&mut *mut CuewireEngine>,
    renderer: Option<&mut *mut CuewireRenderer>,
) -> CuewireResult {
    // SAFETY: the header's rules on pointers and structs.
    hand_over_both(engine, renderer, || Ok(unsafe { builder(bank, config) }?.offline()?))
}

/// Makes an engine with no audio, for a dedicated server. A post is checked, and finishes at once.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_engine_inert(
    bank: *const CuewireBank,
    config: *const CuewireEngineConfig,
    engine: Option<&mut *mut CuewireEngine>,
) -> CuewireResult {
    // SAFETY: the header's rules on pointers and structs.
    hand_over(engine, || Ok(unsafe { builder(bank, config) }?.inert()?))
}

/// Destroys a handle, after the calls that are using it. The engine shuts down with its last handle, in under a second.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_engine_destroy(engine: *mut CuewireEngine) -> CuewireResult {
    call(|| ENGINES.remove(engine).map(drop))
}

/// Fades the device out and lets go of it, as a phone demands of a game that is interrupted. It waits for that, for
/// a second at most. The engine keeps time in silence, and stays in its session.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_suspend_output(engine: *const CuewireEngine) -> CuewireResult {
    command(engine, |engine| {
        engine.suspend_output();
        Ok(())
    })
}

/// Opens the device again, in the background.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_resume_output(engine: *const CuewireEngine) -> CuewireResult {
    command(engine, |engine| {
        engine.resume_output();
        Ok(())
    })
}

/// Fades a device out or finishes a WAV file, and stops the engine's time for good. Destroying the engine does the
/// same, but cannot tell of a file that failed.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_close_output(engine: *const CuewireEngine) -> CuewireResult {
    command(engine, |engine| Ok(engine.close_output()?))
}
