//! Which values an event's past depends on.

use crate::Id;
use crate::bank::{Bank, Event, Input, Sync, Target};

/// The values whose changes belong in the histories of an event's plays. The rest set only levels and tones,
/// which have no memory.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inputs {
    /// The groups that its switch containers read.
    pub switches: Vec<Id>,
    /// Those of them whose changes wait for a grid line.
    pub quantized: Vec<Id>,
    /// The parameters that set a pitch or a repeat's rate.
    pub speeds: Vec<Id>,
}

impl Inputs {
    /// An event's inputs. It allocates.
    pub fn of(bank: &Bank, event: &Event) -> Self {
        let mut inputs = Self::default();
        let (sounds, follows_pitch) = (bank.sounds_of(event), event.net.sync != Sync::Locked);
        let curves = sounds.iter().flat_map(|sound| &sound.settings.curves).chain(&event.settings.curves);
        let sets_speed = |target| target == Target::Rate || (target == Target::Pitch && follows_pitch);
        curves.filter(|curve| sets_speed(curve.target)).for_each(|curve| inputs.add_speed(curve.input));
        for sound in &sounds {
            if let Some(input) = sound.kind.pitch_input().filter(|_| follows_pitch) {
                inputs.add_speed(input);
            }
            if let Some((group, waits)) = sound.kind.switch_input() {
                inputs.switches.push(group);
                inputs.quantized.extend(waits.then_some(group));
            }
        }
        for list in [&mut inputs.switches, &mut inputs.quantized, &mut inputs.speeds] {
            list.sort_unstable();
            list.dedup();
        }
        inputs
    }

    fn add_speed(&mut self, input: Input) {
        if let Input::Parameter(parameter) = input {
            self.speeds.push(parameter);
        }
    }
}
