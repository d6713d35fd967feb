//! Records an input, with the time at which each part of it arrived.

use std::thread;
use std::time::Instant;

use cuewire_error::{Error, Result};
use rtrb::{Consumer, RingBuffer};

use super::super::PATIENCE;
use super::super::find;
use super::super::hosts::{Closing, Direction, Opened, Wanted};
use crate::thread::wait_until;

/// The same for every output buffer measured.
const BUFFER_FRAMES: u32 = 512;

#[derive(Clone, Copy)]
struct Block {
    called: Instant,
    frames: usize,
    /// The age that the device reports for its first frame, in seconds.
    age: f64,
}

/// One frame's way in.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    pub called: Instant,
    /// The length of what came after it in the same callback.
    pub queued_ms: f64,
    /// How long before the callback the device says that it was captured.
    pub reported_ms: f64,
}

pub(super) struct Capture {
    _stream: Opened,
    pub id: String,
    pub rate_hz: u32,
    rings: (Consumer<f32>, Consumer<Block>),
    samples: Vec<f32>,
    blocks: Vec<Block>,
}

impl Capture {
    pub fn open(name: Option<&str>) -> Result<Self> {
        let name = name.map(str::to_owned);
        // On a thread of its own, as starting a dead source never returns.
        let opening = thread::spawn(move || Self::open_here(name.as_deref()));
        wait_until(2 * PATIENCE, || opening.is_finished());
        let opened = opening.is_finished().then(|| opening.join().ok()).flatten();
        opened.unwrap_or_else(|| Err("the capture device has not started".to_owned())).map_err(Error::setup)
    }

    fn open_here(name: Option<&str>) -> Result<Self, String> {
        let wanted = Wanted { rate_hz: None, layout: None, buffer_frames: BUFFER_FRAMES };
        let found = find::find(Direction::Input, name, wanted, &Closing::default())?;
        let rate_hz = found.config.shape.rate.0;
        let ((mut sample_sink, samples), (mut block_sink, blocks)) =
            (RingBuffer::new(4 * rate_hz as usize), RingBuffer::new(1 << 14));
        let record = move |mono: &mut dyn ExactSizeIterator<Item = f32>, age| {
            let (called, frames) = (Instant::now(), mono.len());
            if sample_sink.slots() >= frames && !block_sink.is_full() {
                mono.for_each(|sample| _ = sample_sink.push(sample));
                let _ = block_sink.push(Block { called, frames, age });
            }
        };
        let stream = found.device.capture(&found.config, Box::new(record));
        let stream = stream.map_err(|cause| format!("cannot open {}: {cause}", found.id))?;
        Ok(Self {
            _stream: stream,
            id: found.id,
            rate_hz,
            rings: (samples, blocks),
            samples: Vec::new(),
            blocks: Vec::new(),
        })
    }

    /// All that has arrived since [`Self::forget`].
    pub fn samples(&mut self) -> &[f32] {
        while let Ok(block) = self.rings.1.pop() {
            self.samples.extend(std::iter::from_fn(|| self.rings.0.pop().ok()).take(block.frames));
            self.blocks.push(block);
        }
        &self.samples
    }

    pub fn forget(&mut self) {
        self.samples();
        self.samples.clear();
        self.blocks.clear();
    }

    pub fn arrival(&self, mut place: usize) -> Option<Arrival> {
        let frame_ms = 1e3 / f64::from(self.rate_hz);
        for block in &self.blocks {
            if place < block.frames {
                return Some(Arrival {
                    called: block.called,
                    queued_ms: (block.frames - place) as f64 * frame_ms,
                    reported_ms: block.age * 1e3 - place as f64 * frame_ms,
                });
            }
            place -= block.frames;
        }
        None
    }
}
