//! Notes each output callback, and where in it a probe starts.

use std::time::Instant;

use rtrb::{Consumer, Producer, RingBuffer};

use super::milliseconds;

/// Half the probe's first sample, and far above any load.
const ONSET: f32 = 0.1;

/// A part of a callback.
#[derive(Clone, Copy)]
struct CallbackSpan {
    called: Instant,
    is_first: bool,
    milliseconds: f64,
    onset: Option<Onset>,
}

/// A loud frame on its way out.
#[derive(Clone, Copy)]
pub(super) struct Onset {
    pub called: Instant,
    /// From then until the device said that this frame would be heard.
    pub reported_ms: Option<f64>,
}

/// The audio thread's end. Real-time safe.
pub struct Tap {
    seen: Producer<CallbackSpan>,
    called: Instant,
}

/// The measuring thread's end.
pub struct TapLog {
    ring: Consumer<CallbackSpan>,
    seen: Vec<CallbackSpan>,
}

impl Tap {
    /// Both ends.
    pub fn new() -> (Self, TapLog) {
        let (seen, ring) = RingBuffer::new(1 << 15);
        (Self { seen, called: Instant::now() }, TapLog { ring, seen: Vec::new() })
    }

    /// Marks the start of a callback.
    pub fn begin(&mut self) {
        self.called = Instant::now();
    }

    /// Takes one channel of the callback's frames from `first` on, and the latency that the device reports.
    pub fn see(
        &mut self,
        first: usize,
        mut samples: impl ExactSizeIterator<Item = f32>,
        rate_hz: u32,
        latency: Option<f64>,
    ) {
        let (called, frame_ms) = (self.called, 1e3 / f64::from(rate_hz));
        let milliseconds = samples.len() as f64 * frame_ms;
        let onset = samples.position(|sample| sample.abs() > ONSET).map(|frame| Onset {
            called,
            reported_ms: latency.map(|latency| latency * 1e3 + (first + frame) as f64 * frame_ms),
        });
        // A full ring means that nobody is measuring.
        let _ = self.seen.push(CallbackSpan { called, is_first: first == 0, milliseconds, onset });
    }
}

impl TapLog {
    fn drain(&mut self) {
        self.seen.extend(std::iter::from_fn(|| self.ring.pop().ok()));
    }

    pub(super) fn forget(&mut self) {
        self.drain();
        self.seen.clear();
    }

    /// The start of the newest probe, which may have made it into a callback that was running when it was posted.
    pub(super) fn onset_after(&mut self, posted: Instant) -> Option<Onset> {
        self.drain();
        let running = self.seen.iter().rposition(|seen| seen.is_first && seen.called <= posted).unwrap_or(0);
        self.seen[running..].iter().find_map(|seen| seen.onset)
    }

    /// For each callback, how far the time since the one before is from the length of that one's sound.
    pub(super) fn jitter_ms(&self) -> Vec<f64> {
        let callbacks: Vec<_> = self.seen.chunk_by(|_, next| !next.is_first).skip(1).collect();
        let jitter = |pair: &[&[CallbackSpan]]| {
            let sound: f64 = pair[0].iter().map(|part| part.milliseconds).sum();
            (milliseconds(pair[0][0].called, pair[1][0].called) - sound).abs()
        };
        callbacks.windows(2).map(jitter).collect()
    }
}
