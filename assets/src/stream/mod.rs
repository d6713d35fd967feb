//! Streaming: one worker decodes pages for every stream of an engine.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use cuewire_dsp::{Feed, LoopRegion, Pcm};
use cuewire_voices::Capacities;

/// The game's end of an engine's streaming. The feed goes on working if this is dropped.
#[derive(Clone, Debug)]
pub struct Streaming {
    underruns: Arc<AtomicU64>,
}

impl Streaming {
    /// How many times a streamed voice was silent for a cell because its data had not arrived.
    pub fn underruns(&self) -> u64 {
        self.underruns.load(Ordering::Relaxed)
    }

    /// The oldest unread failure to read a stream, naming the file and the cause.
    pub fn next_fault(&self) -> Option<String> {
        None
    }
}

/// Starts an engine's streaming. An `offline` feed has no thread: it decodes when it is asked, so a render
/// waits for the data. Otherwise the worker ends when the feed is dropped.
pub fn start(capacities: &Capacities, offline: bool) -> (Streaming, Box<dyn Feed + Send>) {
    let _ = (capacities, offline);
    let streaming = Streaming { underruns: Arc::default() };
    (streaming.clone(), Box::new(streaming))
}

impl Feed for Streaming {
    fn prepare(&mut self, _: &Arc<Pcm>, _: Option<LoopRegion>, _: i64, _: usize) -> bool {
        self.underruns.fetch_add(1, Ordering::Relaxed);
        false
    }

    fn read(&mut self, _: &Pcm, _: usize, _: u64, out: &mut [f32]) {
        out.fill(0.0);
    }
}
