//! From the names that a game uses to the ids that the audio thread does.

use cuewire_model::Id;
use cuewire_model::bank::{Event, Table};

use crate::{Bank, Error, Result};

impl Bank {
    pub(crate) fn event(&self, name: &str) -> Result<&Event> {
        self.compiled().event_named(name).ok_or_else(|| Error::unknown("event", name, self.events()))
    }

    pub(crate) fn bus(&self, name: &str) -> Result<Id> {
        find(&self.compiled().buses, "bus", name, |bus| &bus.name).map(|bus| bus.id)
    }

    pub(crate) fn parameter(&self, name: &str) -> Result<Id> {
        find(&self.compiled().parameters, "parameter", name, |found| &found.name).map(|found| found.id)
    }

    /// The ids of a switch group and of one of its values.
    pub(crate) fn switch(&self, group: &str, value: &str) -> Result<(Id, Id)> {
        let group = find(&self.compiled().switches, "switch", group, |group| &group.name)?;
        let id = Id::of(value);
        if group.values.iter().any(|known| known.0 == id) {
            return Ok((group.id, id));
        }
        Err(Error::unknown("switch value", value, group.values.iter().map(|known| known.1.as_str())))
    }

    /// The ids of a state group and, if one is named, of one of its states.
    pub(crate) fn state(&self, group: &str, state: Option<&str>) -> Result<(Id, Option<Id>)> {
        let group = find(&self.compiled().states, "state group", group, |group| &group.name)?;
        match state {
            Some(name) if group.states.iter().all(|known| known.id != Id::of(name)) => {
                Err(Error::unknown("state", name, group.states.iter().map(|known| known.name.as_str())))
            }
            _ => Ok((group.id, state.map(Id::of))),
        }
    }

    /// The id of a parameter or of a switch group.
    pub(crate) fn value(&self, name: &str) -> Result<Id> {
        let (bank, id) = (self.compiled(), Id::of(name));
        if bank.parameters.get(id).is_some() || bank.switches.get(id).is_some() {
            return Ok(id);
        }
        let parameters = bank.parameters.iter().map(|known| known.name.as_str());
        let switches = bank.switches.iter().map(|known| known.name.as_str());
        Err(Error::unknown("parameter or switch", name, parameters.chain(switches)))
    }
}

pub(crate) fn find<'a, T>(
    table: &'a Table<T>,
    kind: &'static str,
    name: &str,
    name_of: fn(&T) -> &str,
) -> Result<&'a T> {
    table.get(Id::of(name)).ok_or_else(|| Error::unknown(kind, name, table.iter().map(name_of)))
}
