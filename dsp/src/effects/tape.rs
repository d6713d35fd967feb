//! A delay whose length can change. While it does, what comes out bends in pitch.

use crate::CELL;

/// The most that its length changes from one frame to the next.
const FASTEST: f64 = 0.5;

/// See the module's description. At rest it passes samples bit for bit.
#[derive(Debug)]
pub struct Tape {
    samples: Box<[f32]>,
    /// The place of the next write.
    at: usize,
    length: f64,
    target: usize,
    speed: f64,
}

impl Tape {
    /// A silent one of so many frames, which can grow to `longest`.
    pub fn new(frames: usize, longest: usize) -> Self {
        let samples = vec![0.0; frames.max(longest) + CELL + 1].into();
        Self { samples, at: 0, length: frames as f64, target: frames, speed: 0.0 }
    }

    /// The most frames that it can delay by.
    pub fn longest(&self) -> usize {
        self.samples.len() - CELL - 1
    }

    /// Heads for a length: over a cell, or as fast as it may.
    pub fn aim(&mut self, frames: usize, at_once: bool) {
        self.target = frames.min(self.longest());
        if at_once {
            self.length = self.target as f64;
        }
        self.speed = ((self.target as f64 - self.length).abs() / CELL as f64).min(FASTEST);
    }

    /// Forgets everything.
    pub fn clear(&mut self) {
        self.samples.fill(0.0);
    }

    /// Takes at most a cell.
    pub fn write(&mut self, new: &[f32]) {
        let (front, back) = new.split_at(new.len().min(self.samples.len() - self.at));
        self.samples[self.at..self.at + front.len()].copy_from_slice(front);
        self.samples[..back.len()].copy_from_slice(back);
        self.at = (self.at + new.len()) % self.samples.len();
    }

    /// What comes out while the next frames are written, which must be fewer than its length.
    pub fn read(&mut self, out: &mut [f32]) {
        self.read_from(self.at, out);
    }

    /// Delays at most a cell in place.
    pub fn delay(&mut self, block: &mut [f32]) {
        let first = self.at;
        self.write(block);
        self.read_from(first, block);
    }

    /// What was written `frames` before the last cell, whatever its length.
    pub fn tap(&self, frames: usize, out: &mut [f32; CELL]) {
        self.copy(self.at + 2 * self.samples.len() - CELL - frames.min(self.longest()), out);
    }

    fn copy(&self, first: usize, out: &mut [f32]) {
        let first = first % self.samples.len();
        let (front, back) = out.split_at_mut(out.len().min(self.samples.len() - first));
        front.copy_from_slice(&self.samples[first..first + front.len()]);
        back.copy_from_slice(&self.samples[..back.len()]);
    }

    fn read_from(&mut self, first: usize, out: &mut [f32]) {
        let (size, target) = (self.samples.len(), self.target as f64);
        if self.length == target {
            return self.copy(first + size - self.target, out);
        }
        for (frame, sample) in out.iter_mut().enumerate() {
            self.length = target.clamp(self.length - self.speed, self.length + self.speed);
            let place = (first + frame + size) as f64 - self.length;
            let [early, late] = [0, 1].map(|step| self.samples[(place as usize + step) % size]);
            *sample = early + (late - early) * (place - (place as usize) as f64) as f32;
        }
    }
}
