//! Live sources: samples that the game feeds through a ring while they play.
//!
//! The game's thread converts them to the engine's rate, so the audio thread only takes one cell from each ring.
//! It also watches how full the ring is, and asks for the slight change of rate that makes up for drift.

mod feed;
pub(crate) mod resampler;
mod tap;
mod writer;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64};

use atomic_float::AtomicF32;
use cuewire_dsp::SampleRate;
use cuewire_model::command::LiveSlot;
pub(crate) use feed::{LiveFeed, clips};
use rtrb::{Consumer, Producer, RingBuffer};
use tap::Tap;
pub use writer::Writer;

/// What a source sends, and how it is buffered. Its maker has checked the numbers.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// The rate of its samples.
    pub rate: SampleRate,
    /// From 1 to 8.
    pub channels: u8,
    /// Seconds that are gathered before it plays, and then kept in hand on average.
    pub buffer: f64,
    /// It runs on a clock of its own, so its speed is trimmed to hold the buffer.
    pub drifts: bool,
}

/// What the audio thread tells a source's writer, and the reverse.
#[derive(Debug, Default)]
struct Gauges {
    /// How much faster than its nominal rate the source is to be read.
    trim: AtomicF32,
    underruns: AtomicU64,
    /// Nothing more will be written.
    ended: AtomicBool,
}

/// Opens sources, and frees those that have ended.
#[derive(Debug)]
pub struct LivePort {
    rate: SampleRate,
    free: VecDeque<u16>,
    opened: Producer<Box<Tap>>,
    drained: Consumer<Box<Tap>>,
}

impl LivePort {
    /// A new source; none if every slot is in use. It allocates.
    pub fn open(&mut self, format: Format) -> Option<(LiveSlot, Writer)> {
        while let Ok(tap) = self.drained.pop() {
            self.free.push_back(tap.slot);
        }
        let slot = self.free.pop_front()?;
        let target = self.rate.frames(format.buffer) as usize;
        let capacity = 2 * target + self.rate.frames(0.1) as usize;
        let (producer, consumer) = RingBuffer::new(capacity * usize::from(format.channels));
        let gauges = Arc::new(Gauges::default());
        // The queue has a place for every slot.
        let _ = self.opened.push(Box::new(Tap::new(slot, &format, self.rate, consumer, gauges.clone())));
        Some((
            LiveSlot { slot, channels: format.channels },
            Writer::new(&format, self.rate, producer, gauges),
        ))
    }
}
