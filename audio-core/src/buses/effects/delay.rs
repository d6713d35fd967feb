//! kira's delay, made clearable by a gate in its feedback loop; or with curves a tape, since kira's has one length.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use cuewire_dsp::effects::{Tape, along, flushed};
use cuewire_dsp::{CELL, Decibels, SampleRate};
use cuewire_model::bank::Effect;
use kira::effect::EffectBuilder;
use kira::effect::delay::DelayBuilder;
use kira::info::Info;

use super::{Processor, Recipe, numbers_of};
use crate::buses::{BusEffect, EffectSetup, KiraEffect};

const LONGEST_SECONDS: f64 = 60.0;
/// Any more would never die away.
const MOST_FEEDBACK_DB: f32 = -0.1;
const NO_FEEDBACK_DB: f32 = -60.0;

/// The bank allows no shorter time.
const SHORTEST_SECONDS: f64 = 0.001;

pub(super) fn make(recipe: Recipe<'_>, setup: &EffectSetup) -> Box<dyn Processor> {
    let (rate, (frames, feedback)) = (setup.rate(), settings(recipe.effect, setup.rate()));
    if !recipe.has_curves {
        return Box::new(Delay::new(frames, feedback, setup));
    }
    let tape = |_| Tape::new(frames as usize, settings(recipe.most, rate).0 as usize);
    Box::new(TapeDelay {
        tapes: (0..setup.layout.channels()).map(tape).collect(),
        feedback: [feedback; 2],
        rate,
    })
}

/// Its frames, and the gain of each echo against the one before.
fn settings(effect: &Effect, rate: SampleRate) -> (u64, f32) {
    numbers_of!(effect, Delay { time, feedback_db });
    let feedback =
        if feedback_db > NO_FEEDBACK_DB { Decibels(feedback_db.min(MOST_FEEDBACK_DB)).gain() } else { 0.0 };
    (rate.frames(f64::from(time).min(LONGEST_SECONDS)).max(1), feedback)
}

/// Puts out the echoes alone.
struct TapeDelay {
    tapes: Vec<Tape>,
    /// At the start of the next cell, and at its end.
    feedback: [f32; 2],
    rate: SampleRate,
}

impl Processor for TapeDelay {
    fn follow(&mut self, effect: &Effect, at_once: bool) {
        let (frames, feedback) = settings(effect, self.rate);
        self.feedback[usize::from(!at_once)..].fill(feedback);
        self.tapes.iter_mut().for_each(|tape| tape.aim(frames as usize, at_once));
    }
}

impl BusEffect for TapeDelay {
    fn process(&mut self, channels: &mut [&mut [f32]]) {
        let ([from, to], stride) =
            (self.feedback, (self.rate.frames(SHORTEST_SECONDS) as usize / 2).clamp(1, CELL));
        for (tape, channel) in self.tapes.iter_mut().zip(channels) {
            for (place, samples) in channel.chunks_mut(stride).enumerate() {
                let echoes = &mut [0.0; CELL][..samples.len()];
                tape.read(echoes);
                for (frame, (sample, echo)) in (place * stride..).zip(samples.iter_mut().zip(&mut *echoes)) {
                    let heard = flushed(*echo) * along(from, to, frame);
                    (*echo, *sample) = (*sample + heard, heard);
                }
                tape.write(echoes);
            }
        }
        self.feedback = [to; 2];
    }

    fn memory_seconds(&self) -> f32 {
        self.tapes.first().map_or(0.0, |tape| (tape.longest() as f64 / self.rate.hz()) as f32)
    }

    fn clear(&mut self) {
        self.tapes.iter_mut().for_each(Tape::clear);
    }
}

/// Puts out the echoes alone.
struct Delay {
    echoes: KiraEffect,
    clearings: Arc<AtomicU32>,
}

impl Delay {
    fn new(frames: u64, feedback: f32, setup: &EffectSetup) -> Self {
        // kira rounds down, and panics on a delay of no frames.
        let time = Duration::from_secs_f64((frames as f64 + 0.5) / setup.rate().hz());
        let clearings = Arc::new(AtomicU32::new(0));
        let echoes = KiraEffect::new(setup, || {
            let gate = Gate { clearings: Arc::clone(&clearings), seen: 0, frames, shut_for: 0, feedback };
            let delay =
                DelayBuilder::new().delay_time(time).feedback(kira::Decibels::IDENTITY).mix(kira::Mix::WET);
            delay.with_feedback_effect(gate).build().0
        });
        Self { echoes: echoes.with_memory_seconds(time.as_secs_f32()), clearings }
    }
}

impl Processor for Delay {}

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

impl kira::effect::Effect for Gate {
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

    fn build(self) -> (Box<dyn kira::effect::Effect>, ()) {
        (Box::new(self), ())
    }
}
