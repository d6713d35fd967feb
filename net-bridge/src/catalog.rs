//! A bank, with what a session needs to know of each event worked out once.

use std::ops::Deref;
use std::sync::Arc;

use cuewire_model::Id;
use cuewire_model::bank::{Bank, Event, NodeKind, Sync};
use cuewire_model::history::Inputs;
use rustc_hash::FxHashMap;

/// Seconds that release sounds and shots that ring out are taken to last. A relay does not know how long clips are.
const TAIL: f64 = 10.0;

/// What an event's sounds imply. A kept sound holds on to its own, since the bank may change.
#[derive(Debug, Default)]
pub(crate) struct Traits {
    inputs: Inputs,
    sync: Sync,
    fade_out: f32,
    has_tail: bool,
}

impl Traits {
    fn of(bank: &Bank, event: &Event) -> Self {
        let rings_on = bank.sounds_of(event).iter().any(|sound| {
            sound.settings.release.is_some()
                || matches!(&sound.kind, NodeKind::Repeat(repeat) if repeat.ring_out)
        });
        // A one-shot that every peer plays from one moment, joiners too, is kept in step as such a loop is.
        let is_in_step = !event.endless && event.net.resume_seconds > 0.0 && event.net.late_starts_elapsed;
        Self {
            inputs: Inputs::of(bank, event),
            sync: if is_in_step && event.net.sync == Sync::Free { Sync::Join } else { event.net.sync },
            fade_out: event.fade_out,
            has_tail: rings_on || event.settings.release.is_some(),
        }
    }

    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    pub fn sync(&self) -> Sync {
        self.sync
    }

    /// Whether a change of this switch or parameter belongs in its plays' histories.
    pub fn reads(&self, id: Id) -> bool {
        self.inputs.switches.contains(&id) || self.inputs.speeds.contains(&id)
    }

    /// The switches and parameters whose changes every machine must make at one moment.
    pub fn timed_values(&self) -> impl Iterator<Item = Id> {
        let Inputs { switches, quantized, speeds, .. } = &self.inputs;
        let lists: [&[Id]; 2] = if self.sync == Sync::Locked { [switches, speeds] } else { [quantized, &[]] };
        lists.into_iter().flatten().copied()
    }

    /// The fade that does to a play, fading or not, what a stop with none does to one that is not.
    pub fn plain_fade(&self) -> f32 {
        self.fade_out.max(0.01)
    }

    /// Seconds for which a play may sound on after a stop with this fade.
    pub fn seconds_after_stop(&self, fade: f32) -> f64 {
        let fade = f64::from(if fade > 0.0 { fade } else { self.fade_out });
        if self.has_tail { fade.max(TAIL) } else { fade }
    }
}

#[derive(Debug)]
pub(crate) struct Catalog {
    bank: Arc<Bank>,
    traits: FxHashMap<Id, Arc<Traits>>,
}

impl Catalog {
    pub fn new(bank: Arc<Bank>) -> Arc<Self> {
        let traits = bank.events.iter().map(|event| (event.id, Arc::new(Traits::of(&bank, event)))).collect();
        Arc::new(Self { bank, traits })
    }

    pub fn traits(&self, event: Id) -> Arc<Traits> {
        self.traits.get(&event).cloned().unwrap_or_default()
    }

    /// Whether an event's own bus is `bus` or lies under it.
    pub fn plays_on(&self, event: Id, bus: Id) -> bool {
        self.events.get(event).is_some_and(|event| self.is_under(event.bus, bus))
    }

    /// Whether a change of this switch, state group or parameter can choose other sounds.
    pub fn chooses(&self, id: Id) -> bool {
        self.parameters.get(id).is_none_or(|parameter| parameter.has_ranges)
    }

    /// The parameters to which some state of a group adds.
    pub fn offset_by(&self, group: Id) -> Vec<Id> {
        let states = self.states.get(group).into_iter().flat_map(|group| &group.states);
        let mut parameters: Vec<_> =
            states.flat_map(|state| &state.parameters).map(|offset| offset.0).collect();
        parameters.sort_unstable();
        parameters.dedup();
        parameters
    }
}

impl Deref for Catalog {
    type Target = Bank;
    fn deref(&self) -> &Bank {
        &self.bank
    }
}
