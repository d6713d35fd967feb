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
use ducks::Ducks;
pub use gains::GAIN_NAMES;
pub use glide::CellGain;
use glide::Glide;
use list::List;
pub use routing::send_targets;
use serde::{Deserialize, Serialize};
use states::States;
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
    ducks: Ducks,
    states: States,
    /// The bank is new, so even levels that follow no curve need steering.
    levels_stale: bool,
    moving_until: Frame,
    moving: bool,
    /// When the last change of speed is over; none if there has never been one.
    speeds_settle: Option<Frame>,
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
    states,
    levels_stale,
    moving_until,
    moving,
    speeds_settle,
    evicted
});

impl BusControls {
    /// Controls with only a master, for an engine whose first frame is `first`.
    pub fn new(rate: SampleRate, capacities: &Capacities, first: Frame) -> Self {
        let (buses, values) = (capacities.buses.max(1) as usize, capacities.values as usize);
        let timing = FadeTiming { rate, first };
        let mut bus_controls = Self {
            timing,
            next_cell: first,
            submixes: List::new(buses),
            order: List::new(buses),
            sends: List::new(buses * LINKS_PER_BUS),
            ducks: Ducks::new(timing, buses * LINKS_PER_BUS),
            states: States::new(timing, values),
            levels_stale: false,
            moving_until: Frame(0),
            moving: false,
            speeds_settle: None,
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
                let Some(submix) = self.submix_named(bus) else { return };
                submix.set_volume = Some(volume);
                timing.fade(&mut submix.fader, frame, volume.gain(), fade);
            }
            MixChange::Speed { bus, speed, fade } => {
                let Some(submix) = self.submix_named(bus) else { return };
                submix.speed.set(timing.cell_of(frame), frame, speed, timing.frames(fade));
                self.speeds_settle = self.speeds_settle.max(Some(frame + timing.frames(fade)));
                return;
            }
            MixChange::PlayerVolume(bus, volume) => {
                let Some(submix) = self.submix_named(bus) else { return };
                timing.steer(&mut submix.player, frame, volume.gain(), 0.0);
            }
            MixChange::Mute(bus, mute) => {
                let Some(submix) = self.submix_named(bus) else { return };
                submix.set_mute = Some(mute);
                timing.steer(&mut submix.unmuted, frame, f32::from(!mute), 0.0);
            }
            MixChange::Solo(bus, solo) => {
                let Some(submix) = self.submix_named(bus) else { return };
                submix.solo = solo;
                self.steer_solos(frame);
            }
            MixChange::State { group, state, at_once } => {
                let Some(group) = bank.states.get(group) else { return };
                self.states.enter(&self.submixes, group, state, at_once, frame);
            }
            MixChange::Transition { group, from, to, elapsed } => {
                let Some(group) = bank.states.get(group) else { return };
                self.states.join_transition(&self.submixes, group, (from, to), elapsed, frame);
            }
            MixChange::Duck { bus, depth, envelope } => {
                let Some(slot) = self.slot_of(bus) else { return };
                self.ducks.duck_once(slot, depth, envelope, frame);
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
        let offsets_changed = self.states.advance(cell);
        self.mark_active(sounding);
        let steered =
            self.advance_curves(cell, bank, global) | self.ducks.advance(cell, bank, &self.submixes);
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

    /// The state that a group is in.
    pub fn state(&self, group: Id) -> Option<Id> {
        self.states.state(group)
    }

    /// What the states add to a parameter.
    #[inline]
    pub fn parameter_offset(&self, parameter: Id) -> f32 {
        self.states.parameter_offset(parameter)
    }

    /// How fast the plays on a slot run by the end of a cell.
    #[inline]
    pub fn speed(&self, slot: u16, cell: Frame) -> f32 {
        if self.speeds_settle.is_none() {
            return 1.0;
        }
        let speeds = self
            .ancestry(slot)
            .filter_map(|slot| self.submix(slot))
            .map(|it| it.speed.at(cell + CELL as u64));
        speeds.product::<f32>().clamp(*MixChange::SPEEDS.start(), *MixChange::SPEEDS.end())
    }

    /// Whether a [`Self::speed`] in this cell may differ from that in the one before.
    pub fn speeds_change(&self, cell: Frame) -> bool {
        self.speeds_settle.is_some_and(|settled| cell <= settled + CELL as u64)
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
        self.states.ease_from(&heard.states, &mut ease);
        self.ducks.ease_from(&heard.ducks, &mut ease);
        if moves {
            self.rank(frame);
        }
    }

    /// Adds what has found no room here.
    pub fn count_overflows(&self, overflows: &mut Overflows) {
        overflows.add(Limit::Buses, self.ducks.refused() + self.sends.refused() + self.evicted);
        overflows.add(Limit::Values, self.states.refused());
    }

    fn submix_named(&mut self, bus: Id) -> Option<&mut Submix> {
        self.submixes.iter_mut().find(|submix| submix.id == bus)
    }

    fn mark_active(&mut self, sounding: &[u32]) {
        for (slot, submix) in self.submixes.iter_mut().enumerate() {
            submix.active = sounding.get(slot).is_some_and(|&voices| voices > 0);
        }
        for &slot in self.order.iter().rev() {
            if let Submix { active: true, parent: Some(parent), .. } = self.submixes[usize::from(slot)] {
                self.submixes[usize::from(parent)].active = true;
            }
        }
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
