//! Buses and states.

use cuewire_audio_core::buses::{BusEffect, EffectSetup, Meter};
use cuewire_dsp::Decibels;
use cuewire_model::Id;
use cuewire_model::bank::Envelope;
use cuewire_model::command::Command;
use cuewire_model::mix::MixChange;

use crate::{Engine, EngineBuilder, Result, check};

/// One lowering of a bus; see [`Engine::duck`]. Times are in seconds.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Duck {
    volume: Decibels,
    envelope: Envelope,
}

impl Duck {
    /// Goes down to `volume`, which is negative, and stays there for `hold`.
    pub fn new(volume: Decibels, hold: f32) -> Self {
        Self { volume, envelope: Envelope { attack: 0.05, hold, release: 0.5 } }
    }

    /// The time to go down; 0.05 by default.
    pub fn attack(mut self, seconds: f32) -> Self {
        self.envelope.attack = seconds;
        self
    }

    /// The time to come back; 0.5 by default.
    pub fn release(mut self, seconds: f32) -> Self {
        self.envelope.release = seconds;
        self
    }
}

impl EngineBuilder {
    /// Registers an effect of the game's own, for banks to put on buses by `name`. `make` is called off the audio
    /// thread, once for each use in each bank that is loaded.
    pub fn effect<E: BusEffect + 'static>(
        mut self,
        name: &str,
        make: impl Fn(&EffectSetup) -> E + Send + Sync + 'static,
    ) -> Self {
        self.effects.register(name, make);
        self
    }
}

impl Engine {
    /// Moves a bus's fader, in place of the bank's `volume_db`. It goes in a straight line of amplitude over `fade`
    /// seconds; 0 for the shortest that does not click.
    pub fn set_bus_volume(&self, bus: &str, volume: Decibels, fade: f32) -> Result<()> {
        let (volume, fade) = (check::volume(volume)?, check::seconds("fade", fade)?);
        self.change_bus(bus, |bus| MixChange::Volume { bus, volume, fade })
    }

    /// Sets the player's own volume for a bus, as from an options menu. It adds to the fader, and no state,
    /// duck or reload changes it.
    pub fn set_player_volume(&self, bus: &str, volume: Decibels) -> Result<()> {
        let volume = check::volume(volume)?;
        self.change_bus(bus, |bus| MixChange::PlayerVolume(bus, volume))
    }

    /// Mutes a bus and all under it, or stops muting it. Its plays keep their time.
    pub fn set_mute(&self, bus: &str, on: bool) -> Result<()> {
        self.change_bus(bus, |bus| MixChange::Mute(bus, on))
    }

    /// Solos a bus, or stops soloing it. While any is soloed, only plays on or under a soloed bus are heard.
    pub fn set_solo(&self, bus: &str, on: bool) -> Result<()> {
        self.change_bus(bus, |bus| MixChange::Solo(bus, on))
    }

    /// Puts a state group in a state, over that state's transition time.
    pub fn set_state(&self, group: &str, state: &str) -> Result<()> {
        self.change_state(group, Some(state))
    }

    /// Puts a state group in no state, undoing its offsets over the transition time of the state that it leaves.
    pub fn leave_state(&self, group: &str) -> Result<()> {
        self.change_state(group, None)
    }

    /// Lowers a bus once, and brings it back. Of all the ducks on a bus, the deepest counts.
    pub fn duck(&self, bus: &str, duck: Duck) -> Result<()> {
        let Duck { volume, envelope } = duck;
        let depth = Decibels(check::within("a duck's volume_db", volume.0, -1000.0..=0.0)?);
        check::seconds("attack", envelope.attack)?;
        check::seconds("hold", envelope.hold)?;
        check::seconds("release", envelope.release)?;
        self.change_bus(bus, |bus| MixChange::Duck { bus, depth, envelope })
    }

    /// Fades out the reverb and echoes that a bus and those under it still hold, as on a change of scene.
    pub fn clear_tails(&self, bus: &str) -> Result<()> {
        self.change_bus(bus, MixChange::ClearTails)
    }

    /// A bus's level, as of the last frame mixed.
    pub fn meter(&self, bus: &str) -> Result<Meter> {
        let bus = self.control().bank().bus(bus)?;
        Ok(self.shared().status.as_ref().map_or_else(Meter::default, |status| status.meters.read(bus)))
    }

    fn change_bus(&self, bus: &str, change: impl FnOnce(Id) -> MixChange) -> Result<()> {
        self.submit_with(|bank| Ok(Command::Mix(change(bank.bus(bus)?))))
    }

    fn change_state(&self, group: &str, state: Option<&str>) -> Result<()> {
        self.submit_with(|bank| {
            let (group, state) = bank.state(group, state)?;
            Ok(Command::Mix(MixChange::State { group, state, at_once: false }))
        })
    }
}
