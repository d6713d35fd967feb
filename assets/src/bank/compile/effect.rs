//! Effects, with their defaults.

use cuewire_dsp::Decibels;
use cuewire_model::bank::{Effect, EqShape, FilterMode};

use crate::bank::format::{self, Share, seconds_or};

fn share_or(given: Option<Share>, default: f32) -> f32 {
    given.map_or(default, |share| share.0)
}

pub(super) fn effect(written: &format::Effect) -> Effect {
    use format::Effect as Written;
    match *written {
        Written::Filter { mode, cutoff_hz, resonance, mix } => Effect::Filter {
            mode: match mode {
                None | Some(format::FilterMode::LowPass) => FilterMode::LowPass,
                Some(format::FilterMode::HighPass) => FilterMode::HighPass,
                Some(format::FilterMode::BandPass) => FilterMode::BandPass,
                Some(format::FilterMode::Notch) => FilterMode::Notch,
            },
            cutoff_hz: cutoff_hz.0,
            resonance: share_or(resonance, 0.0),
            mix: share_or(mix, 1.0),
        },
        Written::Eq { shape, frequency_hz, gain_db, q } => Effect::Eq {
            shape: match shape {
                None | Some(format::EqShape::Bell) => EqShape::Bell,
                Some(format::EqShape::LowShelf) => EqShape::LowShelf,
                Some(format::EqShape::HighShelf) => EqShape::HighShelf,
            },
            frequency_hz: frequency_hz.0,
            gain: Decibels(gain_db),
            q: q.unwrap_or(std::f32::consts::FRAC_1_SQRT_2),
        },
        Written::Delay { time, feedback_db, mix } => {
            Effect::Delay { time, feedback: Decibels(feedback_db.unwrap_or(-6.0)), mix: share_or(mix, 0.5) }
        }
        Written::Distortion { hard, drive_db, mix } => {
            Effect::Distortion { hard, drive: Decibels(drive_db), mix: share_or(mix, 1.0) }
        }
        Written::Compressor { threshold_db, ratio, attack, release, makeup_db, mix } => Effect::Compressor {
            threshold: Decibels(threshold_db.0),
            ratio: ratio.unwrap_or(4.0),
            attack: seconds_or(attack, 0.01),
            release: seconds_or(release, 0.1),
            makeup: Decibels(makeup_db.map_or(0.0, |level| level.0)),
            mix: share_or(mix, 1.0),
        },
        Written::Reverb { decay, size, damping, pre_delay, mix } => Effect::Reverb {
            decay: decay.unwrap_or(1.5),
            size: share_or(size, 0.5),
            damping: share_or(damping, 0.5),
            pre_delay: pre_delay.unwrap_or(0.0),
            mix: share_or(mix, 1.0),
        },
        Written::Limiter { ceiling_db, release } => Effect::Limiter {
            ceiling: Decibels(ceiling_db.unwrap_or(-1.0)),
            release: seconds_or(release, 0.1),
        },
        Written::Custom { ref name } => Effect::Custom { name: name.clone() },
    }
}
