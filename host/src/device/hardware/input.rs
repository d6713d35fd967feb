//! A capture device, read in mono.

use std::time::Instant;

use cuewire_error::{Error, Result};
use rtrb::{Consumer, RingBuffer};

use super::hosts::{Closing, Direction, Opened, Wanted};
use super::{PATIENCE, find};
use crate::thread::{Threads, spawn};

const BUFFER_FRAMES: u32 = 512;

/// What one callback brought.
#[derive(Clone, Copy)]
pub(super) struct Block {
    pub called: Instant,
    pub frames: usize,
    /// The age that the device reports for its first frame, in seconds.
    pub age: f64,
}

/// It captures until it is dropped, and holds four seconds that have not been taken.
pub struct Input {
    _stream: Opened,
    /// The device's id.
    pub id: String,
    /// Frames a second.
    pub rate_hz: u32,
    rings: (Consumer<f32>, Consumer<Block>),
}

impl Input {
    /// The device with this name, or the default one. It waits for a few seconds at most.
    pub fn open(name: Option<&str>) -> Result<Self> {
        let (name, (sender, opened)) = (name.map(str::to_owned), crossbeam_channel::bounded(1));
        // On a thread of its own, as starting a dead source never returns.
        let mut opening = Threads::default();
        opening.push(spawn("cuewire-input", move || _ = sender.send(Self::open_here(name.as_deref())))?);
        let opened = opened.recv_timeout(2 * PATIENCE);
        opened.unwrap_or_else(|_| Err("the capture device has not started".to_owned())).map_err(Error::setup)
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
        Ok(Self { _stream: stream, id: found.id, rate_hz, rings: (samples, blocks) })
    }

    pub(super) fn take_block(&mut self, out: &mut Vec<f32>) -> Option<Block> {
        let block = self.rings.1.pop().ok()?;
        out.extend(std::iter::from_fn(|| self.rings.0.pop().ok()).take(block.frames));
        Some(block)
    }

    /// Appends all that has arrived.
    pub fn take(&mut self, out: &mut Vec<f32>) {
        while self.take_block(out).is_some() {}
    }
}
