//! kira's delay, made clearable by a gate in its feedback loop.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use cuewire_dsp::Decibels;
use cuewire_dsp::effects::flushed;
use kira::effect::delay::DelayBuilder;
use kira::effect::{Effect, EffectBuilder};
use kira::info::Info;

use super::{BuiltEffect, Role};
use crate::buses::{BusEffect, EffectSetup, KiraEffect};

const LONGEST_SECONDS: f64 = 60.0;
/// Any more would never die away.
const MOST_FEEDBACK_DB: f32 = -0.1;
const NO_FEEDBACK_DB: f32 = -60.0;

pub(super) fn make(time: f32, feedback_db: f32, mix: f32, setup: &EffectSetup) -> BuiltEffect {
    (Box::new(Delay::new(time, Decibels(feedback_db), setup)), Role::wet(mix))
}

/// Puts out the echoes alone.
struct Delay {
    echoes: KiraEffect,
    clearings: Arc<AtomicU32>,
}

impl Delay {
    fn new(time: f32, feedback: Decibels, setup: &EffectSetup) -> Self {
        let frames = setup.rate().frames(f64::from(time).min(LONGEST_SECONDS)).max(1);
        // kira rounds down, and panics on a delay of no frames.
        let time = Duration::from_secs_f64((frames as f64 + 0.5) / setup.rate().hz());
        let clearings = Arc::new(AtomicU32::new(0));
        let feedback =
            if feedback.0 > NO_FEEDBACK_DB { Decibels(feedback.0.min(MOST_FEEDBACK_DB)).gain() } else { 0.0 };
        let echoes = KiraEffect::new(setup, || {
            let gate = Gate { clearings: Arc::clone(&clearings), seen: 0, frames, shut_for: 0, feedback };
            let delay =
                DelayBuilder::new().delay_time(time).feedback(kira::Decibels::IDENTITY).mix(kira::Mix::WET);
            delay.with_feedback_effect(gate).build().0
        });
        Self { echoes: echoes.with_memory_seconds(time.as_secs_f32()), clearings }
    }
}

impl BusEffect for Delay {
    fn process(&mut self, channels: &mut [&mut [f32]]) {
        self.echoes.process(channels);
    }

    fn memory_seconds(&self) -> f32 {
        self.echoes.memory_seconds()
    }

    fn clear(&mut self) {
        self.clearings.fetch_add(1, Relaxed);
    }
}

/// Sees all that leaves the delay line. After a clearing it discards one line's length of it.
struct Gate {
    clearings: Arc<AtomicU32>,
    seen: u32,
    frames: u64,
    shut_for: u64,
    /// kira would take this gain from the platform's `powf`, whose bits differ between them.
    feedback: f32,
}

impl Effect for Gate {
    fn process(&mut self, frames: &mut [kira::Frame], _: f64, _: &Info) {
        let clearings = self.clearings.load(Relaxed);
        if std::mem::replace(&mut self.seen, clearings) != clearings {
            self.shut_for = self.frames;
        }
        let (stale, fresh) = frames.split_at_mut(self.shut_for.min(frames.len() as u64) as usize);
        stale.fill(kira::Frame::ZERO);
        self.shut_for -= stale.len() as u64;
        fresh.iter_mut().for_each(|frame| {
            *frame = kira::Frame::new(flushed(frame.left), flushed(frame.right)) * self.feedback
        });
    }
}

impl EffectBuilder for Gate {
    type Handle = ();

    fn build(self) -> (Box<dyn Effect>, ()) {
        (Box::new(self), ())
    }
}
