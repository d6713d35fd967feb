//! Mono engines over a few clips whose sums are easy to work out.

use cuewire::{Bank, Engine, EngineBuilder, Frame, Layout};

use crate::support::{self, bank_builder, sine};
pub use crate::support::{Rig, largest_step, peak};

pub const RATE: usize = support::RATE as usize;
/// The shortest ramp: 5 ms.
pub const RAMP: usize = 240;

/// Adds the clips `eighth` (0.1 s of 0.125), and `tone100`, `tone1000` and `tone8000` (0.01 s at 0.5).
pub fn bank(text: &str) -> Bank {
    let bank = bank_builder(text).clip("eighth", 48_000, 1, &[0.125; 4800]);
    let with_tone =
        |bank: cuewire::BankBuilder, hz| bank.clip(&format!("tone{hz}"), 48_000, 1, &sine(hz, 0.5, 480));
    [100.0, 1000.0, 8000.0].into_iter().fold(bank, with_tone).build().unwrap()
}

pub fn builder(text: &str) -> EngineBuilder {
    Engine::builder(bank(text)).layout(Layout::Mono)
}

impl Rig {
    pub(crate) fn playing(bank: &str, events: &[&str]) -> Self {
        Self::of(builder(bank), events)
    }

    /// With these events posted on its first frame.
    pub(crate) fn of(builder: EngineBuilder, events: &[&str]) -> Self {
        let rig = Self::new(builder);
        for event in events {
            rig.post(event).unwrap();
        }
        rig
    }

    pub(crate) fn at(&self, frame: usize) -> Engine {
        self.engine.at(Frame(frame as u64))
    }

    /// The level once any shortest ramp is over.
    pub(crate) fn settled(&mut self) -> f32 {
        self.render(2048)[2047]
    }
}

pub fn gain(decibels: f32) -> f32 {
    10_f32.powf(decibels / 20.0)
}

pub fn rms_db(samples: &[f32]) -> f32 {
    20.0 * support::rms(samples).log10()
}

#[track_caller]
pub fn assert_near(actual: f32, expected: f32, tolerance: f32) {
    assert!((actual - expected).abs() <= tolerance, "{actual} is not within {tolerance} of {expected}");
}
