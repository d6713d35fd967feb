//! One bus's controls, and the sends between buses.

use cuewire_dsp::{Decibels, Frame};
use cuewire_model::Id;
use cuewire_model::bank::{Bank, Bus};
use serde::{Deserialize, Serialize};

use super::glide::Glide;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Submix {
    pub id: Id,
    /// Its place in the bank; none once it has vanished from there.
    pub index: Option<u16>,
    pub parent: Option<u16>,
    pub voice_budget: Option<u32>,
    /// The game's level and mute, which outlast the bank's.
    pub set_volume: Option<Decibels>,
    pub set_mute: Option<bool>,
    pub solo: bool,
    pub paused: bool,
    pub fader: Glide,
    pub player: Glide,
    pub unmuted: Glide,
    pub curves: Glide,
    /// On its own voices only, so that a soloed bus under it still gets through.
    pub input: Glide,
    /// Of the plays on it and under it.
    pub speed: Glide,
    pub tails_cleared: Option<Frame>,
    /// Its gain for ranking: all of the above but `input`, with states and ducks.
    pub level: f32,
    /// The gain of the loudest way from its effects to the output.
    pub output_gain: f32,
    pub audibility: f32,
    /// Voices are audible on it or under it.
    pub active: bool,
}

impl Submix {
    pub fn new(id: Id) -> Self {
        Self {
            id,
            index: None,
            parent: None,
            voice_budget: None,
            set_volume: None,
            set_mute: None,
            solo: false,
            paused: false,
            fader: Glide::level(1.0),
            player: Glide::level(1.0),
            unmuted: Glide::level(1.0),
            curves: Glide::level(1.0),
            input: Glide::level(1.0),
            speed: Glide::level(1.0),
            tails_cleared: None,
            level: 1.0,
            output_gain: 1.0,
            audibility: 1.0,
            active: false,
        }
    }

    /// What the bank says about it, unless it has vanished.
    pub fn bus<'a>(&self, bank: &'a Bank) -> Option<&'a Bus> {
        bank.buses[..].get(usize::from(self.index?))
    }

    /// The gains that follow its effects.
    pub fn faders(&self) -> [&Glide; 4] {
        [&self.fader, &self.player, &self.unmuted, &self.curves]
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct BusSend {
    pub from: u16,
    pub to: u16,
    pub level: Glide,
}

pub(super) fn slot_of(submixes: &[Submix], bus: Id) -> Option<u16> {
    submixes.iter().position(|submix| submix.id == bus).map(|slot| slot as u16)
}
