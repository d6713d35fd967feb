//! The audio thread's end of an engine.

use std::sync::Mutex;

use cuewire::Renderer;

use crate::border::{CuewireResult, Handles, array_mut, call, required};

/// Makes an engine's samples.
pub struct CuewireRenderer;

pub static RENDERERS: Handles<CuewireRenderer, Mutex<Renderer>> = Handles::new();

/// Overwrites `count` interleaved samples (frames times channels) with the next of the mix, or with silence if the
/// handle is refused. An offline engine's renderer also reads files and frees memory.
///
/// One thread at a time; real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_render(
    renderer: *mut CuewireRenderer,
    samples: *mut f32,
    count: usize,
) -> CuewireResult {
    call(|| {
        // SAFETY: the header's rule on pointers.
        let samples = unsafe { array_mut(samples, count, "samples") }?;
        let rendered = RENDERERS.with_mut(renderer, |renderer| {
            renderer.render(samples);
            Ok(())
        });
        rendered.inspect_err(|_| samples.fill(0.0))
    })
}

/// The frame that the next `cuewire_render` starts with.
///
/// One thread at a time; real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_renderer_frame(
    renderer: *mut CuewireRenderer,
    frame: Option<&mut u64>,
) -> CuewireResult {
    call(|| {
        *required(frame, "frame")? = RENDERERS.with_mut(renderer, |renderer| Ok(renderer.frame().0))?;
        Ok(())
    })
}

/// The time from a call of `cuewire_render` until its first frame is heard. A session needs it to line up machines.
///
/// One thread at a time; real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_renderer_set_latency(
    renderer: *mut CuewireRenderer,
    seconds: f64,
) -> CuewireResult {
    call(|| RENDERERS.with_mut(renderer, |renderer| Ok(renderer.set_latency(seconds)?)))
}

/// Frees the engine's pools, after a render that is in progress. It may come before or after the engine's own end.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_renderer_destroy(renderer: *mut CuewireRenderer) -> CuewireResult {
    call(|| RENDERERS.remove(renderer).map(drop))
}
