//! Records an input, with the time at which each part of it arrived.

use std::time::Instant;

use cuewire_error::Result;

use super::super::input::{Block, Input};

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
    pub input: Input,
    samples: Vec<f32>,
    blocks: Vec<Block>,
}

impl Capture {
    pub fn open(name: Option<&str>) -> Result<Self> {
        Ok(Self { input: Input::open(name)?, samples: Vec::new(), blocks: Vec::new() })
    }

    /// All that has arrived since [`Self::forget`].
    pub fn samples(&mut self) -> &[f32] {
        self.blocks.extend(std::iter::from_fn(|| self.input.take_block(&mut self.samples)));
        &self.samples
    }

    pub fn forget(&mut self) {
        self.samples();
        self.samples.clear();
        self.blocks.clear();
    }

    pub fn arrival(&self, mut place: usize) -> Option<Arrival> {
        let frame_ms = 1e3 / f64::from(self.input.rate_hz);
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
