//! A fixed delay.

use super::flushed;

#[derive(Debug)]
pub(super) struct DelayLine {
    samples: Box<[f32]>,
    /// The oldest sample, which the next write replaces.
    at: usize,
}

impl DelayLine {
    pub fn new(frames: usize) -> Self {
        Self { samples: vec![0.0; frames].into(), at: 0 }
    }

    pub fn frames(&self) -> usize {
        self.samples.len()
    }

    pub fn clear(&mut self) {
        self.samples.fill(0.0);
        self.at = 0;
    }

    /// The oldest samples; no more of them than the line holds.
    pub fn read(&self, out: &mut [f32]) {
        let (front, back) = out.split_at_mut(out.len().min(self.frames() - self.at));
        front.copy_from_slice(&self.samples[self.at..self.at + front.len()]);
        back.copy_from_slice(&self.samples[..back.len()]);
    }

    /// Replaces the oldest samples; no more of them than the line holds.
    pub fn write(&mut self, new: &[f32]) {
        let (front, back) = new.split_at(new.len().min(self.frames() - self.at));
        self.samples[self.at..self.at + front.len()].copy_from_slice(front);
        self.samples[..back.len()].copy_from_slice(back);
        self.at = (self.at + new.len()) % self.frames();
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
