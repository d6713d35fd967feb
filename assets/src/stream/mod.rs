//! Streaming: one worker decodes pages for every stream of an engine.
//!
//! Pages are found by clip and frame, never by voice. So the voices need no streaming state, and a stream can
//! start, loop, pause or come back from virtual wherever a loaded clip can.

mod cache;
mod decoders;
#[cfg(feature = "transfer")]
pub mod remote;
mod worker;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use crossbeam_channel::Receiver;
use cuewire_dsp::Feed;
use cuewire_model::Capacities;

use self::cache::{PageCache, PageSource};
use self::decoders::Decoders;
use self::worker::WorkerLink;

const UNREAD_FAULTS: usize = 64;

#[derive(Debug, Default)]
struct Counts {
    underruns: AtomicU64,
    most_left_out: AtomicU64,
}

/// The game's end of an engine's streaming. The feed goes on working if this is dropped.
#[derive(Clone, Debug)]
pub struct Streaming {
    counts: Arc<Counts>,
    faults: Receiver<String>,
    thread: Arc<Mutex<Option<JoinHandle<()>>>>,
}

impl Streaming {
    /// How many times a streamed voice was silent for a cell because its data had not arrived.
    pub fn underruns(&self) -> u64 {
        self.counts.underruns.load(Ordering::Relaxed)
    }

    /// The most streamed voices that have been silent at once because there were more than the capacity.
    pub fn most_left_out(&self) -> u64 {
        self.counts.most_left_out.load(Ordering::Relaxed)
    }

    /// The worker's thread, once, for whoever will join it.
    pub fn take_thread(&self) -> Option<JoinHandle<()>> {
        self.thread.lock().ok()?.take()
    }

    /// The oldest unread failure to read a stream, naming the file and the cause.
    pub fn next_fault(&self) -> Option<String> {
        self.faults.try_recv().ok()
    }
}

/// Starts an engine's streaming. An `offline` feed has no thread: it decodes when it is asked, so a render
/// waits for the data. Otherwise the worker ends when the feed is dropped.
pub fn start(capacities: &Capacities, offline: bool) -> (Streaming, Box<dyn Feed + Send>) {
    let mut streams = capacities.streams as usize;
    let (report, faults) = crossbeam_channel::bounded(UNREAD_FAULTS);
    let decoders = || Decoders::new(capacities.streams as usize, report.clone(), offline);
    let mut thread = None;
    let supply = if offline {
        PageSource::Inline(Box::new(decoders()))
    } else {
        let keep = |(link, spawned)| {
            thread = Some(spawned);
            PageSource::Worker(link)
        };
        WorkerLink::spawn(decoders()).map(keep).unwrap_or_else(|error| {
            let _ =
                report.try_send(format!("streams are silent, because their thread cannot start: {error}"));
            streams = 0;
            PageSource::Inline(Box::new(decoders()))
        })
    };
    let counts = Arc::<Counts>::default();
    (
        Streaming { counts: counts.clone(), faults, thread: Arc::new(Mutex::new(thread)) },
        Box::new(PageCache::new(streams, supply, counts)),
    )
}
