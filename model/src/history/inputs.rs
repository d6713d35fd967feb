//! Which values an event's past depends on.

use crate::Id;
use crate::bank::{Bank, Choice, Event, Input, NodeKind, OnChange, Sync, Target};

/// The values whose changes belong in the histories of an event's plays. The rest set only levels and tones,
/// which have no memory.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inputs {
    /// What its switch containers follow, each under the group that histories call it.
    pub choices: Vec<(Id, Choice)>,
    /// The switches, state groups and parameters that those and its music read.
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
        let (sounds, follows_pitch) =
            (bank.sounds_of(event), event.net.sync != Sync::Locked && event.music.is_none());
        let curves = sounds.iter().flat_map(|sound| &sound.settings.curves).chain(&event.settings.curves);
        let sets_speed = |target| target == Target::Rate || (target == Target::Pitch && follows_pitch);
        curves.filter(|curve| sets_speed(curve.target)).for_each(|curve| inputs.add_speed(curve.input));
        for sound in &sounds {
            if let Some(input) = sound.kind.pitch_input().filter(|_| follows_pitch) {
                inputs.add_speed(input);
            }
            match &sound.kind {
                NodeKind::Switch(switch) if switch.by != Choice::Room => {
                    let waits = switch.quantize.is_some() && switch.on_change != OnChange::NextPost;
                    inputs.add_switch(&switch.by, waits);
                    inputs.choices.push((switch.group, switch.by.clone()));
                }
                NodeKind::Music(music) => music.by.iter().for_each(|by| inputs.add_switch(by, true)),
                _ => {}
            }
        }
        inputs.choices.sort_by_key(|choice| choice.0);
        inputs.choices.dedup_by_key(|choice| choice.0);
        for list in [&mut inputs.switches, &mut inputs.quantized, &mut inputs.speeds] {
            list.sort_unstable();
            list.dedup();
        }
        inputs
    }

    fn add_switch(&mut self, choice: &Choice, waits: bool) {
        self.switches.extend(choice.reads());
        self.quantized.extend(choice.reads().filter(|_| waits));
    }

    fn add_speed(&mut self, input: Input) {
        if let Input::Parameter(parameter) = input {
            self.speeds.push(parameter);
        }
    }
}
