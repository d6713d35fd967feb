//! The calls that a page may make, and what they have left set on the engine.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::error::Result;
use crate::link::Link;

/// Every audition follows this emitter, which tells them from the game's own plays.
const EMITTER: &str = "studio";

/// Nothing here names a file or an address, or reaches other machines' speakers.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Control {
    Play {
        event: String,
        #[serde(default)]
        age: f64,
    },
    /// The newest audition of an event.
    StopEvent {
        event: String,
    },
    Stop {},
    /// In the game's coordinates.
    Place {
        position: [f32; 3],
    },
    Parameter {
        name: String,
        value: f32,
    },
    Switch {
        name: String,
        value: String,
    },
    State {
        name: String,
        value: Option<String>,
    },
    Mute {
        name: String,
        on: bool,
    },
    Solo {
        name: String,
        on: bool,
    },
}

/// An engine does not tell these, so every page learns them from here.
#[derive(Default, Serialize)]
pub struct Controls {
    parameters: BTreeMap<String, f32>,
    switches: BTreeMap<String, String>,
    states: BTreeMap<String, Option<String>>,
    solos: BTreeMap<String, bool>,
    /// Those that differ from before the studio came, with how they are now.
    #[serde(skip)]
    mutes: BTreeMap<String, bool>,
}

impl Control {
    pub fn cue(&self) -> Json {
        match self {
            Self::Play { event, age } => {
                json!({ "post": event, "name": event, "emitter": EMITTER, "age": age })
            }
            Self::StopEvent { event } => json!({ "stop": event, "fade": 0.0 }),
            Self::Stop {} => json!({ "stop_emitter": EMITTER }),
            Self::Place { position } => json!({ "emitter": EMITTER, "position": position }),
            Self::Parameter { name, value } => json!({ "parameter": name, "value": value }),
            Self::Switch { name, value } => json!({ "switch": name, "value": value }),
            Self::State { name, value: Some(value) } => json!({ "state": name, "value": value }),
            Self::State { name, value: None } => json!({ "leave_state": name }),
            Self::Mute { name, on } => json!({ "mute": name, "on": on }),
            Self::Solo { name, on } => json!({ "solo": name, "on": on }),
        }
    }
}

impl Controls {
    /// The engine has taken it.
    pub fn note(&mut self, control: Control) {
        match control {
            Control::Parameter { name, value } => _ = self.parameters.insert(name, value),
            Control::Switch { name, value } => _ = self.switches.insert(name, value),
            Control::State { name, value } => _ = self.states.insert(name, value),
            Control::Solo { name, on } => _ = self.solos.insert(name, on),
            Control::Mute { name, on } if self.mutes.get(&name) == Some(&!on) => _ = self.mutes.remove(&name),
            Control::Mute { name, on } => _ = self.mutes.insert(name, on),
            Control::Play { .. } | Control::StopEvent { .. } | Control::Stop {} | Control::Place { .. } => {}
        }
    }

    /// Takes back mutes and solos, which would leave a game silent with nothing to show why.
    pub fn release(self, link: &dyn Link) -> Result<()> {
        let solos =
            self.solos.into_iter().filter(|solo| solo.1).map(|(name, _)| Control::Solo { name, on: false });
        let mutes = self.mutes.into_iter().map(|(name, on)| Control::Mute { name, on: !on });
        solos.chain(mutes).map(|control| link.cue(&control.cue()).map(drop)).fold(Ok(()), Result::and)
    }
}
