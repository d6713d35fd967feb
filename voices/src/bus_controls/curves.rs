//! Bus volumes and send levels that follow global parameters.

use cuewire_dsp::{Decibels, Frame};
use cuewire_model::Id;
use cuewire_model::bank::{Bank, Bus, Input, Target};

use super::BusControls;

impl BusControls {
    /// Steers curves' gains and send levels to where they should be. Tells whether any had to move.
    pub(super) fn advance_curves(&mut self, cell: Frame, bank: &Bank, global: &dyn Fn(Id) -> f32) -> bool {
        let stale = std::mem::take(&mut self.levels_stale);
        let mut changed = false;
        for slot in 0..self.submixes.len() {
            let Some(bus) = self.submixes[slot].bus(bank) else {
                continue;
            };
            if bus.curves.is_empty() && !stale {
                continue;
            }
            let gain = Decibels(self.sum_of_curves(bus, Target::Volume, bank, global)).gain();
            changed |= self.timing.steer(&mut self.submixes[slot].curves, cell, gain, 0.0);
            for place in 0..self.sends.len() {
                if usize::from(self.sends[place].from) != slot {
                    continue;
                }
                let to = self.submixes[usize::from(self.sends[place].to)].id;
                let fixed = bus.sends.iter().find(|send| send.0 == to).map_or(0.0, |send| send.1.0);
                let gain = Decibels(fixed + self.sum_of_curves(bus, Target::Send(to), bank, global)).gain();
                changed |= self.timing.steer(&mut self.sends[place].level, cell, gain, 0.0);
            }
        }
        changed
    }

    fn sum_of_curves(&self, bus: &Bus, target: Target, bank: &Bank, global: &dyn Fn(Id) -> f32) -> f32 {
        let value = |input| match input {
            Input::Parameter(id) => {
                let value = global(id) + self.parameter_offset(id);
                bank.parameters.get(id).map_or(value, |known| value.max(known.range[0]).min(known.range[1]))
            }
            Input::Distance => 0.0,
        };
        let curves = bus.curves.iter().filter(|curve| curve.target == target);
        curves.map(|curve| curve.at(value(curve.input))).sum()
    }
}
