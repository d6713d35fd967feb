//! Measures latency, with an ordinary engine on a device as the thing measured.

use cuewire_dsp::Cents;
use cuewire_engine::{Bank, Engine};
use cuewire_error::{Error, Result, check};
use cuewire_host::{Output, OutputStatus};
use cuewire_model::Capacities;

pub use cuewire_host::device::hardware::latency::*;

const BANK: &str = "
events.probe = { play = 'probe', priority = 100 }
events.load = { play = 'load', loop = true }
";

/// Plays probes through the same path as a game's sounds.
pub struct EnginePlayer(Engine);

impl EnginePlayer {
    /// Starts an engine under a load of `voices` loops, each at its own pitch.
    pub fn start(output: Output, voices: u32) -> Result<(Self, TapLog)> {
        output.check()?;
        if !output.is_device() {
            return Err(Error::setup("latency is measured on a sound device, not on `null` or a file"));
        }
        check::within("the number of voices", voices, 0..=16_384)?;
        let bank = Bank::builder().text("latency.toml", BANK).clip("probe", 48_000, 1, &probe(48_000));
        let bank = bank.clip("load", 44_100, 1, &load_clip(44_100)).build()?;
        let builder = Engine::builder(bank).capacities(Capacities::for_voices(voices + 4)).output(output);
        let (tap, log) = Tap::new();
        let player = Self(builder.start_tapped(tap)?);
        if let Some(problem) = player.status().problem {
            return Err(Error::setup(problem));
        }
        for voice in 0..voices {
            player.0.event("load").pitch(Cents(770.0 * (voice as f32 / voices as f32 - 0.5))).post()?;
        }
        Ok((player, log))
    }

    /// What it plays on.
    pub fn status(&self) -> OutputStatus {
        self.0.output().unwrap_or_default()
    }
}

impl Player for EnginePlayer {
    fn post(&mut self) -> Result<()> {
        self.0.post("probe").map(drop)
    }

    fn xruns(&self) -> Option<u64> {
        Some(self.status().xruns)
    }
}
