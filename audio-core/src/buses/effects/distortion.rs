//! Clipping. kira's takes its drive from the platform's `powf`, so its bits differ between them.

use cuewire_dsp::effects::along;
use cuewire_model::bank::Effect;

use super::{Processor, Recipe, numbers_of};
use crate::buses::BusEffect;

pub(super) fn make(recipe: Recipe<'_>) -> Box<dyn Processor> {
    let mut distortion = Distortion { hard: false, drive: [1.0; 2] };
    distortion.follow(recipe.effect, true);
    Box::new(distortion)
}

struct Distortion {
    hard: bool,
    /// At the start of the next cell, and at its end.
    drive: [f32; 2],
}

impl Processor for Distortion {
    fn follow(&mut self, effect: &Effect, at_once: bool) {
        numbers_of!(effect, Distortion { hard, drive_db });
        let drive = libm::exp10f(drive_db.clamp(-59.0, 96.0) / 20.0);
        (self.hard, self.drive) = (hard, [if at_once { drive } else { self.drive[0] }, drive]);
    }
}

impl BusEffect for Distortion {
    fn process(&mut self, channels: &mut [&mut [f32]]) {
        let [from, to] = self.drive;
        for channel in channels {
            for (frame, sample) in channel.iter_mut().enumerate() {
                let drive = along(from, to, frame);
                let driven = *sample * drive;
                *sample =
                    if self.hard { driven.clamp(-1.0, 1.0) } else { driven / (1.0 + driven.abs()) } / drive;
            }
        }
        self.drive = [to; 2];
    }
}
