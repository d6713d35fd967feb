//! Parameters and switches.

use cuewire_model::command::{self, Command};

use super::Engine;
use crate::{Emitter, Play, Result, check};

/// Where a parameter or a switch is set. A play looks on itself, then on its emitter, then globally, and last
/// takes the bank's default. A [`Play`] or an [`Emitter`] converts into it.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// On one post.
    Play(Play),
    /// On an emitter.
    Emitter(Emitter),
    /// For everything.
    Global,
}

impl From<Play> for Scope {
    fn from(play: Play) -> Self {
        Self::Play(play)
    }
}

impl From<Emitter> for Scope {
    fn from(emitter: Emitter) -> Self {
        Self::Emitter(emitter)
    }
}

impl Scope {
    fn by_id(self) -> command::Scope {
        match self {
            Self::Play(play) => command::Scope::Play(play.0),
            Self::Emitter(emitter) => command::Scope::Emitter(emitter.0),
            Self::Global => command::Scope::Global,
        }
    }
}

impl Engine {
    /// Sets a parameter, which moves there at the bank's rise or fall time, clamped to its range.
    pub fn set_parameter(&self, scope: impl Into<Scope>, name: &str, value: f32) -> Result<()> {
        self.change_parameter(scope.into(), name, value, None)
    }

    /// Sets a parameter over this many seconds, in place of its rise or fall time; 0 for a jump.
    pub fn glide_parameter(
        &self,
        scope: impl Into<Scope>,
        name: &str,
        value: f32,
        seconds: f32,
    ) -> Result<()> {
        self.change_parameter(scope.into(), name, value, Some(check::seconds("glide", seconds)?))
    }

    fn change_parameter(&self, scope: Scope, name: &str, value: f32, glide: Option<f32>) -> Result<()> {
        let (scope, value) = (scope.by_id(), check::finite("a parameter", value)?);
        self.submit_with(|bank| {
            Ok(Command::SetParameter { scope, parameter: bank.parameter(name)?, value, glide })
        })
    }

    /// Sets a switch. Running plays follow as their switch container says.
    pub fn set_switch(&self, scope: impl Into<Scope>, name: &str, value: &str) -> Result<()> {
        let scope = scope.into().by_id();
        self.submit_with(|bank| {
            let (group, value) = bank.switch(name, value)?;
            Ok(Command::SetSwitch { scope, group, value, at_once: false })
        })
    }

    /// Forgets a parameter or a switch in one scope, so that the next scope out gives its value.
    pub fn unset(&self, scope: impl Into<Scope>, name: &str) -> Result<()> {
        let scope = scope.into().by_id();
        self.submit_with(|bank| Ok(Command::Unset(scope, bank.value(name)?)))
    }
}
