//! Live sources: samples that the game feeds through a ring while they play.
//!
//! The game's thread converts them to the engine's rate, so the audio thread only takes one cell from each ring.
//! It also watches how full the ring is, and asks for the slight change of rate that makes up for drift.

mod feed;
mod reader;
pub(crate) mod resampler;
mod tap;
mod writer;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64};

use atomic_float::AtomicF32;
use cuewire_dsp::SampleRate;
use cuewire_model::command::LiveSlot;
pub use feed::VoiceCell;
pub(crate) use feed::{LiveFeed, clips};
pub use reader::Reader;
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
    /// It is another's voice chat, whose writer sets its trim.
    pub is_voice: bool,
}

impl Format {
    /// A ring with room for twice its buffer and 0.1 s more, at `rate`.
    fn ring(&self, rate: SampleRate) -> (Writer, Consumer<f32>, Arc<Gauges>) {
        let capacity = 2 * rate.frames(self.buffer) as usize + rate.frames(0.1) as usize;
        let ((producer, consumer), gauges) =
            (RingBuffer::new(capacity * usize::from(self.channels)), Arc::default());
        (Writer::new(self, rate, producer, Arc::clone(&gauges)), consumer, gauges)
    }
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
    /// Taps are told the samples of voice chat.
    pub records_voices: bool,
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
        let (writer, consumer, gauges) = format.ring(self.rate);
        let mut tap = Box::new(Tap::new(slot, &format, self.rate, consumer, gauges));
        tap.is_recorded = format.is_voice && self.records_voices;
        // The queue has a place for every slot.
        let _ = self.opened.push(tap);
        Some((LiveSlot { slot, channels: format.channels }, writer))
    }
}
