//! Calls that set parameters, switches and the tempo.

use cuewire_engine::{Engine, Scope};
use cuewire_error::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Apply, Caller, EmitterName};

fn scope(
    play: &Option<String>,
    emitter: &Option<EmitterName>,
    engine: &Engine,
    caller: &mut Caller,
) -> Result<Scope> {
    match (play, emitter) {
        (None, None) => Ok(Scope::Global),
        (Some(name), None) => caller.play(name).map(Scope::Play),
        (None, Some(name)) => Ok(Scope::Emitter(caller.emitter(engine, name))),
        (Some(_), Some(_)) => Err(Error::invalid("a value's scope", "a `play` or an `emitter`", "both")),
    }
}

/// Sets a parameter: globally, or on one post or emitter.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Parameter {
    /// The parameter.
    pub parameter: String,
    /// Its new value.
    pub value: f32,
    /// The name of the post to set it on.
    pub play: Option<String>,
    /// The emitter to set it on.
    pub emitter: Option<EmitterName>,
    /// Seconds that the change takes, in place of the parameter's own rise or fall.
    #[schemars(range(min = 0, max = 3600))]
    pub glide: Option<f32>,
}

impl Apply for Parameter {
    fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
        let scope = scope(&self.play, &self.emitter, engine, caller)?;
        match self.glide {
            Some(seconds) => engine.glide_parameter(scope, &self.parameter, self.value, seconds),
            None => engine.set_parameter(scope, &self.parameter, self.value),
        }
    }
}

/// Sets a switch: globally, or on one post or emitter.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Switch {
    /// The switch.
    pub switch: String,
    /// Its new value.
    pub value: String,
    /// The name of the post to set it on.
    pub play: Option<String>,
    /// The emitter to set it on.
    pub emitter: Option<EmitterName>,
}

impl Apply for Switch {
    fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
        engine.set_switch(scope(&self.play, &self.emitter, engine, caller)?, &self.switch, &self.value)
    }
}

/// Forgets a parameter or a switch in one scope, so that the next scope out gives its value.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Unset {
    /// The parameter or switch.
    pub unset: String,
    /// The name of the post to forget it on.
    pub play: Option<String>,
    /// The emitter to forget it on.
    pub emitter: Option<EmitterName>,
}

impl Apply for Unset {
    fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
        engine.unset(scope(&self.play, &self.emitter, engine, caller)?, &self.unset)
    }
}

/// Sets the tempo: the first at once, a later one on the next bar.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tempo {
    /// Beats a minute.
    #[schemars(range(min = 1, max = 1000))]
    pub tempo: f64,
    /// The metre; 4 by default.
    #[schemars(range(min = 1, max = 255))]
    pub beats_per_bar: Option<u32>,
}

impl Apply for Tempo {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.set_tempo(self.tempo, self.beats_per_bar.unwrap_or(4))
    }
}
