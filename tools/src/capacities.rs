//! Capacities by name, as a scene and the command line give them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::str::FromStr;

use cuewire_error::check::CAPACITIES;
use cuewire_model::Capacities;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::{Map, json};

/// The capacities that a user has set.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(transparent)]
pub struct CapacityChoices(BTreeMap<String, u32>);

impl CapacityChoices {
    /// Takes later choices in place of its own.
    pub fn overlay(&mut self, later: &Self) {
        self.0.extend(later.0.clone());
    }

    /// Those that were not chosen are in proportion to the voices, which are `voices` unless they were chosen.
    pub fn resolve(&self, voices: u32) -> Capacities {
        let mut all = Capacities::for_voices(self.0.get("voices").copied().unwrap_or(voices));
        for capacity in CAPACITIES {
            if let Some(&size) = self.0.get(capacity.name) {
                *(capacity.field)(&mut all) = size;
            }
        }
        all
    }
}

impl FromStr for CapacityChoices {
    type Err = String;

    /// One choice, as `NAME=N`.
    fn from_str(text: &str) -> Result<Self, String> {
        let (name, size) = text.split_once('=').ok_or("write NAME=N, such as streams=200")?;
        let Some(capacity) = CAPACITIES.iter().find(|capacity| capacity.name == name.trim()) else {
            let names: Vec<_> = CAPACITIES.iter().map(|capacity| capacity.name).collect();
            return Err(format!("there is no such capacity; there are {}", names.join(", ")));
        };
        let size = size.trim().parse().ok().and_then(|size| capacity.check(size).ok()).ok_or_else(|| {
            format!("the capacity `{}` must be a whole number from 1 to {}", capacity.name, capacity.most)
        })?;
        Ok(Self([(capacity.name.to_owned(), size)].into()))
    }
}

impl JsonSchema for CapacityChoices {
    fn schema_name() -> Cow<'static, str> {
        "Capacities".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let keys = CAPACITIES.iter().map(|capacity| {
            let usual = *(capacity.field)(&mut Capacities::default());
            let description = format!("{usual} by default, with 256 voices.");
            let rule = json!({ "description": description, "type": "integer", "minimum": 1, "maximum": capacity.most });
            (capacity.name.to_owned(), rule)
        });
        json_schema!({ "type": "object", "properties": Map::from_iter(keys), "additionalProperties": false })
    }
}
