//! A fixed delay.

use super::flushed;

/// See the module's description.
#[derive(Debug)]
pub struct DelayLine {
    samples: Box<[f32]>,
    /// The oldest sample, which the next write replaces.
    at: usize,
}

impl DelayLine {
    /// A silent one.
    pub fn new(frames: usize) -> Self {
        Self { samples: vec![0.0; frames].into(), at: 0 }
    }

    /// Its length.
    pub fn frames(&self) -> usize {
        self.samples.len()
    }

    /// Forgets everything.
    pub fn clear(&mut self) {
        self.samples.fill(0.0);
        self.at = 0;
    }

    /// Delays a block of any length in place.
    pub fn delay(&mut self, block: &mut [f32]) {
        self.exchange(block, std::mem::swap);
    }

    /// Smears a block in place without colouring it, as an all-pass filter.
    pub fn diffuse(&mut self, block: &mut [f32]) {
        const FEEDBACK: f32 = 0.6;
        self.exchange(block, |sample, held| {
            let inner = flushed(*sample + FEEDBACK * *held);
            (*sample, *held) = (*held - FEEDBACK * inner, inner);
        });
    }

    fn exchange(&mut self, mut block: &mut [f32], step: impl Fn(&mut f32, &mut f32)) {
        while !block.is_empty() && !self.samples.is_empty() {
            let (now, later) = block.split_at_mut(block.len().min(self.frames() - self.at));
            now.iter_mut().zip(&mut self.samples[self.at..]).for_each(|(sample, held)| step(sample, held));
            self.at = (self.at + now.len()) % self.frames();
            block = later;
        }
    }
}
