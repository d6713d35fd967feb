//! Clipping. kira's takes its drive from the platform's `powf`, so its bits differ between them.

use super::{BuiltEffect, Role};
use crate::buses::{BusEffect, EffectSetup};

pub(super) fn make(hard: bool, drive_db: f32, mix: f32, _: &EffectSetup) -> BuiltEffect {
    let drive = libm::exp10f(drive_db.clamp(-59.0, 96.0) / 20.0);
    (Box::new(Distortion { hard, drive }), Role::Shaper { mix })
}

struct Distortion {
    hard: bool,
    drive: f32,
}

impl BusEffect for Distortion {
    fn process(&mut self, channels: &mut [&mut [f32]]) {
        for sample in channels.iter_mut().flat_map(|channel| channel.iter_mut()) {
            let driven = *sample * self.drive;
            *sample =
                if self.hard { driven.clamp(-1.0, 1.0) } else { driven / (1.0 + driven.abs()) } / self.drive;
        }
    }

    fn memory_seconds(&self) -> f32 {
        0.0
    }
}
