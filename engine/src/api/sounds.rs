//! The engine's methods that post events, change plays and values, and move the mix.

use cuewire_audio_core::buses::Meter;
use cuewire_dsp::{Cents, Decibels};
use cuewire_model::Id;
use cuewire_model::command::Command;
use cuewire_model::mix::MixChange;

use super::{Duck, Engine, Plays, PostBuilder, Scope};
use crate::{Play, Result, check};

impl Engine {
    /// Plays an event on this machine.
    ///
    /// A post that the engine takes may still make no sound, because of a cooldown or a limit: its
    /// [notices](Self::next_notice) and [`status`](Self::status) say why.
    pub fn post(&self, event: &str) -> Result<Play> {
        self.event(event).post()
    }

    /// Starts describing a post that has a place, values or a moment of its own.
    ///
    /// ```no_run
    /// # let engine = cuewire::Engine::builder(cuewire::Bank::empty()).inert()?;
    /// engine.event("footstep").position([3.0, 0.0, -1.0]).switch("surface", "gravel").post()?;
    /// # Ok::<(), cuewire::Error>(())
    /// ```
    pub fn event<'a>(&'a self, event: &'a str) -> PostBuilder<'a> {
        PostBuilder::new(self, event)
    }

    /// Stops plays with their event's fade, or else the shortest that does not click, and cancels what they have
    /// pending. Release sounds play, except with [`Plays::All`]. A stop arrives however full the queue is.
    pub fn stop<'a>(&self, plays: impl Into<Plays<'a>>) -> Result<()> {
        self.fade_out(plays, 0.0)
    }

    /// Stops plays over this many seconds; 0 is [`stop`](Self::stop).
    pub fn fade_out<'a>(&self, plays: impl Into<Plays<'a>>, seconds: f32) -> Result<()> {
        let (plays, fade) = (plays.into(), check::seconds("fade", seconds)?);
        self.submit_with(|bank| Ok(Command::Stop { plays: plays.by_id(bank)?, fade }))
    }

    /// Pauses plays. A paused bus also holds later posts, apart from any pause of their own.
    pub fn pause<'a>(&self, plays: impl Into<Plays<'a>>) -> Result<()> {
        self.submit_with(|bank| plays.into().by_id(bank).map(Command::Pause))
    }

    /// Undoes [`pause`](Self::pause).
    pub fn resume<'a>(&self, plays: impl Into<Plays<'a>>) -> Result<()> {
        self.submit_with(|bank| plays.into().by_id(bank).map(Command::Resume))
    }

    /// Replaces the volume that a post carried, over `fade` seconds; 0 for the shortest that does not click.
    pub fn set_volume(&self, play: Play, volume: Decibels, fade: f32) -> Result<()> {
        let (volume, fade) = (check::volume(volume)?, check::seconds("fade", fade)?);
        self.submit(Command::SetVolume { handle: play.0, volume, fade })
    }

    /// Replaces the pitch that a post carried.
    pub fn set_pitch(&self, play: Play, pitch: Cents) -> Result<()> {
        self.submit(Command::SetPitch(play.0, check::pitch(pitch)?))
    }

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

    /// Moves a bus's fader, in place of the bank's `volume_db`. It goes in a straight line of amplitude over `fade`
    /// seconds; 0 for the shortest that does not click.
    pub fn set_bus_volume(&self, bus: &str, volume: Decibels, fade: f32) -> Result<()> {
        let (volume, fade) = (check::volume(volume)?, check::seconds("fade", fade)?);
        self.change_bus(bus, |bus| MixChange::Volume { bus, volume, fade })
    }

    /// Slow motion: the plays on and under a bus run at this speed and pitch, from 0.01 to 4, and so do their delays,
    /// repeats and fades. The change takes `fade` seconds. Locked plays keep to session time.
    pub fn set_bus_speed(&self, bus: &str, speed: f32, fade: f32) -> Result<()> {
        let (speed, fade) =
            (check::within("speed", speed, MixChange::SPEEDS)?, check::seconds("fade", fade)?);
        self.change_bus(bus, |bus| MixChange::Speed { bus, speed, fade })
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
        let (depth, envelope) = duck.checked()?;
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
