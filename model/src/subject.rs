//! Which commands supersede one another.

use crate::command::{Command, Plays, Scope};
use crate::mix::MixChange;
use crate::{EmitterId, Handle, Id};

/// What a command sets. Of two commands with one subject, the newer makes the older needless.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each is named after its command")]
pub enum Subject {
    /// With the bits of its fade.
    Stop(Plays, u32),
    Pause(Plays),
    Volume(Handle),
    Pitch(Handle),
    Position(Handle),
    Parameter(Scope, Id),
    Switch(Scope, Id),
    /// With the change's key.
    Emitter(EmitterId, u32),
    World(u32),
    BusVolume(Id),
    PlayerVolume(Id),
    Mute(Id),
    Solo(Id),
    State(Id),
    /// With whether it jumps.
    Clock(bool),
}

impl Command {
    /// The one play that it is for, if it names one.
    pub fn handle(&self) -> Option<Handle> {
        match *self {
            Self::Stop { plays: Plays::Handle(handle), .. }
            | Self::Pause(Plays::Handle(handle))
            | Self::Resume(Plays::Handle(handle))
            | Self::Cancel(handle, _)
            | Self::SetVolume { handle, .. }
            | Self::SetPitch(handle, _)
            | Self::SetPosition(handle, _)
            | Self::SetParameter { scope: Scope::Play(handle), .. }
            | Self::SetSwitch { scope: Scope::Play(handle), .. }
            | Self::Unset(Scope::Play(handle), _) => Some(handle),
            _ => None,
        }
    }

    /// None for a command that no other can stand in for.
    pub fn subject(&self) -> Option<Subject> {
        Some(match *self {
            Self::Stop { plays, fade } => Subject::Stop(plays, fade.to_bits()),
            Self::Pause(plays) | Self::Resume(plays) => Subject::Pause(plays),
            Self::SetVolume { handle, .. } => Subject::Volume(handle),
            Self::SetPitch(handle, _) => Subject::Pitch(handle),
            Self::SetPosition(handle, _) => Subject::Position(handle),
            Self::SetParameter { scope, parameter, .. } => Subject::Parameter(scope, parameter),
            Self::SetSwitch { scope, group, .. } => Subject::Switch(scope, group),
            Self::Emitter(emitter, ref change) => Subject::Emitter(emitter, change.key()),
            Self::World(ref change) => Subject::World(change.key()),
            Self::Mix(MixChange::Volume { bus, .. }) => Subject::BusVolume(bus),
            Self::Mix(MixChange::PlayerVolume(bus, _)) => Subject::PlayerVolume(bus),
            Self::Mix(MixChange::Mute(bus, _)) => Subject::Mute(bus),
            Self::Mix(MixChange::Solo(bus, _)) => Subject::Solo(bus),
            Self::Mix(MixChange::State { group, .. }) => Subject::State(group),
            Self::Clock(fix) => Subject::Clock(fix.jump),
            _ => return None,
        })
    }
}
