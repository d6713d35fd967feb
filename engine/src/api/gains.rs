//! Why a play is as loud as it is.

use cuewire_audio_core::{GainList, PlayGain, Status};
use cuewire_dsp::Decibels;
use cuewire_model::bank::Bank;
use cuewire_model::{Handle, Id};
use serde::Serialize;

use super::Engine;
use crate::{Name, Play};

/// A status describes no more plays than this.
const IN_STATUS: usize = 32;

/// One change of level on a play's way to the output.
///
/// Plain data: safe on any thread.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Gain {
    /// What makes it, such as `distance` or `buses.music.ducking`.
    pub name: String,
    /// By how much.
    #[serde(rename = "volume_db")]
    pub volume: Decibels,
}

/// See [`Engine::gains`].
///
/// Plain data: safe on any thread.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PlayGains {
    /// Which post.
    pub play: Play,
    /// Its event.
    pub event: Name,
    /// In order from the clip. Those of 0 dB are left out.
    pub gains: Vec<Gain>,
    /// Their sum.
    #[serde(rename = "total_db")]
    pub total: Decibels,
}

impl Engine {
    /// Each gain between a play's loudest clip and the output. `None` unless it is running, and until it has had its
    /// turn: 750 plays are measured in a second at 48 kHz. It allocates.
    pub fn gains(&self, play: Play) -> Option<PlayGains> {
        let status = self.shared().status.as_ref()?;
        let (handle, event, list) = status.playheads.gains().find(|found| found.0 == play.0)?;
        Some(self.name_gains(status, (handle, event), list()))
    }

    /// Those of this machine's newest posts, and then of the network's.
    pub(super) fn newest_gains(&self) -> Vec<PlayGains> {
        let Some(status) = &self.shared().status else { return Vec::new() };
        let mut plays: Vec<_> = status.playheads.gains().collect();
        plays.sort_unstable_by_key(|play| std::cmp::Reverse(play.0.0 ^ Handle::REMOTE));
        plays.truncate(IN_STATUS);
        plays
            .into_iter()
            .map(|(handle, event, list)| self.name_gains(status, (handle, event), list()))
            .collect()
    }

    pub(super) fn name_gains(
        &self,
        status: &Status,
        (handle, event): (Handle, Id),
        list: GainList,
    ) -> PlayGains {
        let (bank, name) = (self.bank(), self.control().inbox().event_name(event));
        let bank = bank.compiled();
        let mut gains: Vec<_> =
            list.0.iter().map(|&(what, volume)| Gain { name: name_of(what, bank), volume }).collect();
        let own = bank.events.get(event).and_then(|event| bank.buses.get(event.bus));
        for (depth, bus) in std::iter::successors(own, |bus| bank.buses.get(bus.parent?)).enumerate() {
            let reduction = ("gain_reduction", Decibels(-status.meters.read(bus.id).gain_reduction.0));
            // A solo silences a bus's own plays, and lets those of a soloed bus under it through.
            let (solo, faders): (Vec<_>, Vec<_>) =
                status.meters.gains(bus.id).partition(|gain| gain.0 == "solo");
            let all = solo.into_iter().filter(|_| depth == 0).chain([reduction]).chain(faders);
            let named = all.map(|(what, volume)| Gain { name: format!("buses.{}.{what}", bus.name), volume });
            gains.extend(named.filter(|gain| gain.volume.0.abs() >= 0.001));
        }
        let total = Decibels(gains.iter().fold(0.0, |sum, gain| sum + gain.volume.0));
        PlayGains { play: Play(handle), event: name, gains, total }
    }
}

fn name_of(what: PlayGain, bank: &Bank) -> String {
    let input = |id: Id| bank.parameters.get(id).map_or("distance", |parameter| &parameter.name);
    match what {
        PlayGain::Sound(id) => {
            bank.sound_names.get(&id).map_or("sound".into(), |name| format!("sounds.{name}"))
        }
        PlayGain::Curve(id) => format!("curves.{}", input(id)),
        PlayGain::Blend(id) => format!("blend.{}", input(id)),
        PlayGain::Event => "event".into(),
        PlayGain::Variation => "variation".into(),
        PlayGain::Post => "post".into(),
        PlayGain::Fade => "fade".into(),
        PlayGain::Distance => "distance".into(),
        PlayGain::Cone => "cone".into(),
        PlayGain::Occlusion => "occlusion".into(),
        PlayGain::Obstruction => "obstruction".into(),
        PlayGain::Geometry => "geometry".into(),
        PlayGain::Rooms => "rooms".into(),
        PlayGain::Panning => "panning".into(),
        PlayGain::Other => "other".into(),
    }
}
