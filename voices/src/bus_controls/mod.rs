//! The controls of the mix, as plain data: faders, states and ducks.
//!
//! Every gain is a function of the frame, so a change lands on its own frame while the buses are still mixed
//! a cell at a time. Nothing here allocates after [`BusControls::new`].

mod curves;
mod ducks;
mod gains;
mod glide;
mod list;
mod routing;
mod states;
mod submix;
mod timing;

use cuewire_dsp::{CELL, Frame, SampleRate};
use cuewire_model::bank::Bank;
use cuewire_model::mix::MixChange;
use cuewire_model::{Capacities, Id};
use ducks::Duck;
pub use glide::CellGain;
use glide::Glide;
use list::List;
pub use routing::send_targets;
use serde::{Deserialize, Serialize};
use states::{ActiveState, BusOffset, ParameterOffset};
use submix::{BusSend, Submix};
use timing::FadeTiming;

use crate::overflow::{Limit, Overflows};

/// The master's slot.
pub const MASTER: u16 = 0;
/// There is room for this many sends, and as many ducks in force, for each of [`Capacities::buses`].
pub const LINKS_PER_BUS: usize = 4;

/// See the module's description.
#[derive(Debug, Serialize, Deserialize)]
pub struct BusControls {
    timing: FadeTiming,
    next_cell: Frame,
    submixes: List<Submix>,
    order: List<u16>,
    sends: List<BusSend>,
    ducks: List<Duck>,
    chosen: List<ActiveState>,
    bus_offsets: List<BusOffset>,
    parameter_offsets: List<ParameterOffset>,
    offsets_jumped: bool,
    /// The bank is new, so even levels that follow no curve need steering.
    levels_stale: bool,
    moving_until: Frame,
    moving: bool,
    /// Vanished buses whose slots were taken while they sounded.
    evicted: u64,
}

cuewire_model::clone_in_place!(BusControls {
    timing,
    next_cell,
    submixes,
    order,
    sends,
    ducks,
    chosen,
    bus_offsets,
    parameter_offsets,
    offsets_jumped,
    levels_stale,
    moving_until,
    moving,
    evicted
});

impl BusControls {
    /// A bus controls with only a master, for an engine whose first frame is `first`.
    pub fn new(rate: SampleRate, capacities: &Capacities, first: Frame) -> Self {
        let (buses, values) = (capacities.buses.max(1) as usize, capacities.values as usize);
        let mut bus_controls = Self {
            timing: FadeTiming { rate, first },
            next_cell: first,
            submixes: List::new(buses),
            order: List::new(buses),
            sends: List::new(buses * LINKS_PER_BUS),
            ducks: List::new(buses * LINKS_PER_BUS),
            chosen: List::new(values),
            bus_offsets: List::new(values),
            parameter_offsets: List::new(values),
            offsets_jumped: false,
            levels_stale: false,
            moving_until: Frame(0),
            moving: false,
            evicted: 0,
        };
        bus_controls.submixes.push(Submix::new(Id::MASTER));
        bus_controls.order.push(MASTER);
        bus_controls
    }

    /// Makes a change on a frame of the cell about to be mixed.
    pub fn apply(&mut self, change: &MixChange, frame: Frame, bank: &Bank) {
        let timing = self.timing;
        match *change {
            MixChange::Volume { bus, volume, fade } => {
                let Some(submix) = self.strip_named(bus) else { return };
                submix.set_volume = Some(volume);
                timing.fade(&mut submix.fader, frame, volume.gain(), fade);
            }
            MixChange::PlayerVolume(bus, volume) => {
                let Some(submix) = self.strip_named(bus) else { return };
                timing.steer(&mut submix.player, frame, volume.gain(), 0.0);
            }
            MixChange::Mute(bus, mute) => {
                let Some(submix) = self.strip_named(bus) else { return };
                submix.set_mute = Some(mute);
                timing.steer(&mut submix.unmuted, frame, f32::from(!mute), 0.0);
            }
            MixChange::Solo(bus, solo) => {
                let Some(submix) = self.strip_named(bus) else { return };
                submix.solo = solo;
                self.steer_solos(frame);
            }
            MixChange::State { group, state, at_once } => {
                let Some(group) = bank.states.get(group) else { return };
                self.enter(group, state, at_once, frame);
            }
            MixChange::Transition { group, from, to, elapsed } => {
                let Some(group) = bank.states.get(group) else { return };
                self.join_transition(group, (from, to), elapsed, frame);
            }
            MixChange::Duck { bus, depth, envelope } => {
                let Some(slot) = self.slot_of(bus) else { return };
                self.duck_once(slot, depth, envelope, frame);
            }
            MixChange::ClearTails(bus) => {
                let Some(top) = self.slot_of(bus) else { return };
                for slot in 0..self.submixes.len() {
                    if self.is_under(slot as u16, top) {
                        self.submixes[slot].tails_cleared = Some(frame);
                    }
                }
                return;
            }
        }
        self.rank(frame);
    }

    /// Moves on to the cell about to be mixed, before or after its changes. `sounding` counts the audible
    /// voices in each slot itself, and `global` gives a parameter without the states' offset. Tells whether
    /// any [`Self::parameter_offset`] has changed.
    pub fn advance(
        &mut self,
        cell: Frame,
        bank: &Bank,
        sounding: &[u32],
        global: &dyn Fn(Id) -> f32,
    ) -> bool {
        let was_moving = self.moving_until > Frame(cell.0.saturating_sub(CELL as u64));
        self.next_cell = cell + CELL as u64;
        let offsets_changed = self.advance_offsets(cell);
        let steered = self.advance_curves(cell, bank, global) | self.advance_ducks(cell, bank, sounding);
        self.moving = steered || was_moving;
        if self.moving {
            let until = self.moving_until;
            self.rank(cell);
            if !steered {
                self.moving_until = until;
            }
        }
        offsets_changed
    }

    /// Holds the plays on and under a slot, or lets them go.
    pub fn set_paused(&mut self, slot: u16, paused: bool) {
        self.submixes[usize::from(slot)].paused = paused;
    }

    /// Whether a slot or one above it is paused.
    pub fn is_paused(&self, slot: u16) -> bool {
        self.ancestry(slot).any(|slot| self.submixes[usize::from(slot)].paused)
    }

    /// Takes the place of `heard` before the next cell: each gain starts from where that one's stands.
    pub fn ease_from(&mut self, heard: &Self) {
        let (frame, frames) = (self.next_cell, self.timing.ramp(0.0, 1.0));
        let mut moves = false;
        let mut ease = |gain: &mut Glide, old: &Glide| moves |= gain.ease_from(old, frame, frames);
        let open = Glide::level(1.0);
        for (submix, old) in self.submixes.iter_mut().zip(heard.submixes.iter()) {
            let Submix { fader, player, unmuted, curves, input, .. } = submix;
            let old_gains = old.faders().into_iter().chain([&old.input]);
            [fader, player, unmuted, curves, input]
                .into_iter()
                .zip(old_gains)
                .for_each(|(new, old)| ease(new, old));
            submix.tails_cleared = submix.tails_cleared.max(old.tails_cleared);
        }
        for (send, old) in self.sends.iter_mut().zip(heard.sends.iter()) {
            ease(&mut send.level, &old.level);
        }
        for old in heard.bus_offsets.iter() {
            self.bus_offsets.find_or_push(|offset| offset.is_like(old), || old.lifted());
        }
        for offset in self.bus_offsets.iter_mut() {
            let old = heard.bus_offsets.iter().find(|old| old.is_like(offset));
            ease(&mut offset.gain, old.map_or(&open, |old| &old.gain));
        }
        for old in heard.ducks.iter() {
            self.ducks.find_or_push(|duck| duck.is_like(old), || old.lifted());
        }
        for duck in self.ducks.iter_mut() {
            let old = heard.ducks.iter().find(|old| old.is_like(duck));
            ease(&mut duck.gain, old.map_or(&open, |old| &old.gain));
        }
        if moves {
            self.rank(frame);
        }
    }

    /// Adds what has found no room here.
    pub fn count_overflows(&self, overflows: &mut Overflows) {
        overflows.add(Limit::Buses, self.ducks.refused() + self.sends.refused() + self.evicted);
        overflows.add(Limit::Values, self.bus_offsets.refused() + self.parameter_offsets.refused());
    }

    fn strip_named(&mut self, bus: Id) -> Option<&mut Submix> {
        self.submixes.iter_mut().find(|submix| submix.id == bus)
    }

    /// While any bus is soloed, only the voices on or under a soloed bus are heard.
    fn steer_solos(&mut self, frame: Frame) {
        let is_soloed = |submix: &Submix| submix.solo && submix.index.is_some();
        let any = self.submixes.iter().any(is_soloed);
        for slot in 0..self.submixes.len() {
            let open =
                !any || self.ancestry(slot as u16).filter_map(|above| self.submix(above)).any(is_soloed);
            self.timing.steer(&mut self.submixes[slot].input, frame, f32::from(open), 0.0);
        }
    }
}
