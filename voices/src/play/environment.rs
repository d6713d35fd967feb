//! What all plays read.

use cuewire_dsp::{Frame, SampleRate};
use cuewire_model::bank::{Bank, Choice};
use cuewire_model::notice::Origin;
use cuewire_model::{Capacities, Id, clone_in_place};
use serde::{Deserialize, Serialize};

use super::emitters::Emitters;
use super::values::Globals;
use super::{Play, ValueTable};
use crate::bus_controls::BusControls;
use crate::space::{Body, World};
use crate::store::EmitterIndex;
use crate::time::Timing;

/// Commands change it, and plays only read it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Environment {
    pub timing: Timing,
    pub emitters: Emitters,
    pub globals: Globals,
    pub buses: BusControls,
    pub world: World,
}

clone_in_place!(Environment { timing, emitters, globals, buses, world });

impl Environment {
    pub fn new(rate: SampleRate, capacities: &Capacities, start: Frame) -> Self {
        Self {
            timing: Timing::new(rate, start),
            emitters: Emitters::default(),
            globals: Globals::default(),
            buses: BusControls::new(rate, capacities, start),
            world: World::new(rate, capacities),
        }
    }

    pub fn reserve(&mut self, capacities: &Capacities) {
        self.emitters.reserve(capacities);
        self.globals.reserve(capacities.values as usize);
    }

    /// Where a play is; nowhere, if it plays in 2D.
    #[inline]
    pub fn body_of<'a>(&'a self, play: &'a Play) -> Option<&'a Body> {
        let followed = play.emitter.and_then(|emitter| self.emitters.body(emitter));
        followed.or_else(|| play.body.is_placed().then_some(&play.body))
    }

    /// A parameter on an emitter, or else for everything, without the states' offsets.
    pub fn parameter_on(&self, emitter: Option<EmitterIndex>, id: Id, at: Frame, bank: &Bank) -> f32 {
        let own = emitter.and_then(|emitter| self.emitters.values(emitter).parameter(id));
        own.map_or_else(|| self.globals.value(id, at, bank), |glide| glide.at(at))
    }

    /// A parameter as a play reads it, without the states' offsets.
    pub fn parameter(&self, play: &Play, id: Id, at: Frame, bank: &Bank) -> f32 {
        play.values
            .parameter(id)
            .map_or_else(|| self.parameter_on(play.emitter, id, at, bank), |glide| glide.at(at))
    }

    /// What a switch container or music follows, as a play reads it.
    pub fn choice(&self, play: &Play, choice: &Choice, bank: &Bank) -> Id {
        match *choice {
            Choice::Switch(group) => self.switch(play, group, bank),
            Choice::State(group) => self.buses.state(group).unwrap_or_default(),
            Choice::Ranges(parameter, ref ranges) => {
                ranges.at(self.parameter(play, parameter, Frame::NEVER, bank))
            }
            Choice::Room => self.world.room_name(self.body_of(play)),
        }
    }

    fn switch(&self, play: &Play, group: Id, bank: &Bank) -> Id {
        let default = || match (group, play.post.origin) {
            (Id::PERSPECTIVE, Origin::Local) => Id::OWN,
            (Id::PERSPECTIVE, _) => Id::OTHER,
            _ => bank.switches.get(group).map_or_else(Id::default, |group| group.default),
        };
        let on_emitter = || self.emitters.values(play.emitter?).switch(group);
        play.values
            .switch(group)
            .or_else(on_emitter)
            .or_else(|| self.globals.switch(group))
            .unwrap_or_else(default)
    }
}
