//! State groups, and the offsets that their states put on buses and parameters.

use cuewire_dsp::Frame;
use cuewire_model::Id;
use cuewire_model::bank::{Bank, State, StateGroup};
use serde::{Deserialize, Serialize};

use super::glide::Glide;
use super::list::List;
use super::submix::{Submix, slot_of};
use super::timing::FadeTiming;

/// A group's present choice.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct ActiveState {
    group: Id,
    state: Option<Id>,
}

/// One group's gain on one bus.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct BusOffset {
    group: Id,
    slot: u16,
    gain: Glide,
}

impl BusOffset {
    fn is_like(&self, other: &Self) -> bool {
        (self.group, self.slot) == (other.group, other.slot)
    }

    /// The same with no effect.
    fn lifted(&self) -> Self {
        Self { gain: Glide::level(1.0), ..*self }
    }
}

/// What one group adds to one parameter.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct ParameterOffset {
    group: Id,
    parameter: Id,
    glide: Glide,
    /// Its value in the cell being mixed.
    now: f32,
}

fn find(group: &StateGroup, state: Option<Id>) -> Option<&State> {
    group.states.iter().find(|candidate| Some(candidate.id) == state)
}

fn bus_gain(state: Option<&State>, bus: Id) -> f32 {
    state
        .and_then(|state| state.buses.iter().find(|entry| entry.0 == bus))
        .map_or(1.0, |entry| entry.1.gain())
}

/// The state that each group is in, and the offsets that follow.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct States {
    timing: FadeTiming,
    chosen: List<ActiveState>,
    bus_offsets: List<BusOffset>,
    parameter_offsets: List<ParameterOffset>,
    offsets_jumped: bool,
}

cuewire_model::clone_in_place!(States { timing, chosen, bus_offsets, parameter_offsets, offsets_jumped });

impl States {
    pub fn new(timing: FadeTiming, room: usize) -> Self {
        Self {
            timing,
            chosen: List::new(room),
            bus_offsets: List::new(room),
            parameter_offsets: List::new(room),
            offsets_jumped: false,
        }
    }

    /// Each offset on a bus, with that bus's slot.
    pub fn gains(&self) -> impl Iterator<Item = (u16, &Glide)> {
        self.bus_offsets.iter().map(|offset| (offset.slot, &offset.gain))
    }

    /// How many offsets have found no room.
    pub fn refused(&self) -> u64 {
        self.bus_offsets.refused() + self.parameter_offsets.refused()
    }

    pub fn forget_slot(&mut self, slot: u16) {
        self.bus_offsets.retain(|offset| offset.slot != slot);
    }

    /// Gives `ease` each gain with its like in `heard`. One that only `heard` has is added, to fade away.
    pub fn ease_from(&mut self, heard: &Self, mut ease: impl FnMut(&mut Glide, &Glide)) {
        for old in heard.bus_offsets.iter() {
            self.bus_offsets.find_or_push(|offset| offset.is_like(old), || old.lifted());
        }
        for offset in self.bus_offsets.iter_mut() {
            let old = heard.bus_offsets.iter().find(|old| old.is_like(offset));
            ease(&mut offset.gain, old.map_or(&Glide::level(1.0), |old| &old.gain));
        }
    }

    /// The state that a group is in.
    pub fn state(&self, group: Id) -> Option<Id> {
        self.chosen.iter().find(|chosen| chosen.group == group)?.state
    }

    /// What the states add to a parameter.
    #[inline]
    pub fn parameter_offset(&self, parameter: Id) -> f32 {
        let offsets = self.parameter_offsets.iter().filter(|offset| offset.parameter == parameter);
        offsets.fold(0.0, |sum, offset| sum + offset.now)
    }

    /// Entering a state takes that state's transition; leaving for none takes that of the state left.
    pub fn enter(
        &mut self,
        submixes: &[Submix],
        group: &StateGroup,
        state: Option<Id>,
        at_once: bool,
        frame: Frame,
    ) {
        let entered = find(group, state);
        if state.is_some() && entered.is_none() {
            return;
        }
        let Some(chosen) = self.chosen.iter_mut().find(|chosen| chosen.group == group.id) else { return };
        let left = find(group, std::mem::replace(&mut chosen.state, state));
        let at_once = at_once || self.timing.is_first(frame);
        let seconds = if at_once { 0.0 } else { entered.or(left).map_or(0.0, |state| state.transition) };
        self.steer_offsets(submixes, group.id, entered, frame, seconds);
    }

    /// Puts the offsets where they are `elapsed` seconds into a change of state, and takes them on from there.
    pub fn join_transition(
        &mut self,
        submixes: &[Submix],
        group: &StateGroup,
        (from, to): (Option<Id>, Option<Id>),
        elapsed: f32,
        frame: Frame,
    ) {
        let (left, entered) = (find(group, from), find(group, to));
        let seconds = entered.or(left).map_or(0.0, |state| state.transition);
        self.enter(submixes, group, to, true, frame);
        if !(0.0..seconds).contains(&elapsed) {
            return;
        }
        self.steer_offsets(submixes, group.id, left, frame, 0.0);
        let between = |from: f32, to: f32| from + (to - from) * elapsed / seconds;
        for offset in self.bus_offsets.iter_mut().filter(|offset| offset.group == group.id) {
            let bus = submixes[usize::from(offset.slot)].id;
            offset.gain = Glide::level(between(bus_gain(left, bus), bus_gain(entered, bus)));
        }
        for offset in self.parameter_offsets.iter_mut().filter(|offset| offset.group == group.id) {
            let [from, to] =
                [left, entered].map(|state| state.map_or(0.0, |state| state.offset(offset.parameter)));
            offset.now = between(from, to);
            offset.glide = Glide::level(offset.now);
        }
        self.steer_offsets(submixes, group.id, entered, frame, seconds - elapsed);
    }

    /// Groups keep their states where the bank still has them, and take on any new offsets.
    pub fn adopt(&mut self, submixes: &[Submix], bank: &Bank, frame: Frame) {
        for place in 0..self.chosen.len() {
            let group = self.chosen[place].group;
            if bank.states.get(group).is_none() {
                self.steer_offsets(submixes, group, None, frame, 0.0);
            }
        }
        self.chosen.retain(|chosen| bank.states.get(chosen.group).is_some());
        for group in bank.states.iter() {
            let new = || ActiveState { group: group.id, state: group.default };
            let Some(chosen) = self.chosen.find_or_push(|chosen| chosen.group == group.id, new) else {
                continue;
            };
            if chosen.state.is_some() && find(group, chosen.state).is_none() {
                chosen.state = group.default;
            }
            let state = find(group, chosen.state);
            self.steer_offsets(submixes, group.id, state, frame, 0.0);
        }
    }

    fn steer_offsets(
        &mut self,
        submixes: &[Submix],
        group: Id,
        state: Option<&State>,
        frame: Frame,
        seconds: f32,
    ) {
        let (buses, parameters) = state.map_or((&[][..], &[][..]), |state| (&state.buses, &state.parameters));
        for &(bus, _) in buses {
            let Some(slot) = slot_of(submixes, bus) else { continue };
            let new = || BusOffset { group, slot, gain: Glide::level(1.0) };
            self.bus_offsets.find_or_push(|offset| (offset.group, offset.slot) == (group, slot), new);
        }
        for offset in self.bus_offsets.iter_mut().filter(|offset| offset.group == group) {
            let bus = submixes[usize::from(offset.slot)].id;
            self.timing.steer(&mut offset.gain, frame, bus_gain(state, bus), seconds);
        }

        for &(parameter, _) in parameters {
            let new = || ParameterOffset { group, parameter, glide: Glide::level(0.0), now: 0.0 };
            self.parameter_offsets.find_or_push(|old| (old.group, old.parameter) == (group, parameter), new);
        }
        for offset in self.parameter_offsets.iter_mut().filter(|offset| offset.group == group) {
            let to = state.map_or(0.0, |state| state.offset(offset.parameter));
            let frames = self.timing.frames(seconds);
            if frames == 0 {
                // A post that follows on this frame starts with the offset in force.
                self.offsets_jumped |= offset.now != to;
                (offset.glide, offset.now) = (Glide::level(to), to);
            } else if offset.glide.target() != to {
                offset.glide.set(self.timing.cell_of(frame), frame, to, frames);
            }
        }
    }

    /// Tells whether any parameter's offset has changed since the last cell.
    pub fn advance(&mut self, cell: Frame) -> bool {
        let mut changed = std::mem::take(&mut self.offsets_jumped);
        for offset in self.parameter_offsets.iter_mut() {
            let now = offset.glide.at(cell);
            changed |= std::mem::replace(&mut offset.now, now) != now;
        }
        self.parameter_offsets.retain(|offset| offset.glide.end() > cell || offset.now != 0.0);
        self.bus_offsets.retain(|offset| offset.gain.end() > cell || offset.gain.target() != 1.0);
        changed
    }
}
