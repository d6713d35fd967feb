//! Parameters, switches and states.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Amount, Level, Rate, Seconds};

/// A number that the game sets on a play, on an emitter or globally.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(in crate::bank) struct Parameter {
    /// Its value until it is set. Default 0, or the nearer end of its range.
    pub default: Option<Amount>,
    /// Values are clamped to this. Default unbounded.
    pub range: Option<[Amount; 2]>,
    /// Seconds that it takes to rise to a new value.
    pub rise: Option<Seconds>,
    /// Seconds that it takes to fall to one.
    pub fall: Option<Seconds>,
    /// Sends it to the other machines of a session.
    pub replicate: Option<Replicate>,
}

/// A choice that the game sets on a post, on an emitter or globally.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(in crate::bank) struct SwitchGroup {
    /// What it can be.
    #[schemars(length(min = 1))]
    pub values: Vec<String>,
    /// Its value until it is set. Default: the first.
    pub default: Option<String>,
    /// Sends it to the other machines of a session.
    pub replicate: Option<Replicate>,
}

/// A global choice among mixes.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(in crate::bank) struct StateGroup {
    /// Its states.
    pub values: BTreeMap<String, State>,
    /// The state that it starts in. Default: none.
    pub default: Option<String>,
    /// Seconds that entering a state takes, unless the state has its own.
    pub transition: Option<Seconds>,
    /// Sends it to the other machines of a session.
    pub replicate: Option<Replicate>,
}

/// Offsets that hold while the group is in this state.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(in crate::bank) struct State {
    /// Seconds that entering it takes.
    pub transition: Option<Seconds>,
    /// Added to the levels of these buses.
    #[serde(default)]
    pub buses_db: BTreeMap<String, Level>,
    /// Added to these parameters.
    #[serde(default)]
    pub parameters: BTreeMap<String, Amount>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub(in crate::bank) enum Replicate {
    Plainly(bool),
    With(Replication),
}

#[derive(Default, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(in crate::bank) struct Replication {
    /// Who may set it. Default "server".
    pub set_by: Option<SetBy>,
    /// Who gets it. Default "all".
    pub to: Option<SentTo>,
    /// Late joiners get it. Default true.
    pub snapshot: Option<bool>,
    /// The most updates a second; the last always arrives. Default 20.
    pub rate_hz: Option<Rate>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(in crate::bank) enum SetBy {
    Server,
    /// Also the owner of the emitter that it is set on.
    Owner,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(in crate::bank) enum SentTo {
    All,
    /// Only the owner of the emitter that it is set on.
    Owner,
}
