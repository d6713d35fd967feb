//! The settings of sounds and events.

use cuewire_dsp::{Cents, Decibels};
use cuewire_model::bank::{NodeIndex, Settings};

use super::Compiler;
use super::curve::sound_curves;
use crate::Place;
use crate::bank::format;

/// Whether they change nothing.
pub(super) fn are_plain(written: &format::Settings) -> bool {
    matches!(
        written,
        format::Settings {
            volume_db: None,
            pitch_cents: None,
            vary_db: None,
            vary_cents: None,
            offset: None,
            vary_offset: None,
            start_delay: None,
            vary_start_delay: None,
            chance: None,
            scatter: None,
            low_pass_hz: None,
            high_pass_hz: None,
            looping: false,
            stream: _,
            memory: _,
            flat: false,
            release: None,
            sends_db,
            curves,
        } if sends_db.is_empty() && curves.is_empty()
    )
}

/// Whether a sound with them is sure to start on its moment.
pub(super) fn is_on_time(settings: &Settings) -> bool {
    settings.start_delay + settings.vary_start_delay == 0.0 && settings.chance.is_none()
}

impl<'a> Compiler<'a, '_> {
    /// `repeats` says that they belong to a `repeat`, which alone has a rate.
    pub(super) fn settings(
        &mut self,
        written: &'a format::Settings,
        repeats: bool,
        place: Place<'a>,
    ) -> Settings {
        let curves = (written.curves.iter().enumerate())
            .flat_map(|(index, curve)| {
                sound_curves(&mut self.resolver, curve, repeats, place.get("curves").at(index))
            })
            .collect();
        let scatter = written.scatter.map(|ends| ends.map(|metres| metres.0));
        if scatter.is_some_and(|[nearest, farthest]| nearest > farthest) {
            let problem = place.get("scatter").error("the nearest distance is greater than the farthest");
            self.resolver.report(problem.help("put the lower number first"));
        }
        Settings {
            start_delay: written.start_delay.map_or(0.0, |seconds| seconds.0),
            vary_start_delay: written.vary_start_delay.map_or(0.0, |seconds| seconds.0),
            chance: written.chance.map(|odds| odds.0).filter(|&odds| odds < 1.0),
            scatter,
            volume: Decibels(written.volume_db.map_or(0.0, |level| level.0)),
            pitch: Cents(written.pitch_cents.map_or(0.0, |pitch| pitch.0)),
            vary_volume: Decibels(written.vary_db.unwrap_or(0.0)),
            vary_pitch: Cents(written.vary_cents.unwrap_or(0.0)),
            offset: written.offset.map_or(0.0, |seconds| seconds.0),
            vary_offset: written.vary_offset.map_or(0.0, |seconds| seconds.0),
            low_pass_hz: written.low_pass_hz.map(|cutoff| cutoff.0),
            high_pass_hz: written.high_pass_hz.map(|cutoff| cutoff.0),
            looping: written.looping,
            flat: written.flat,
            release: written.release.as_ref().and_then(|release| self.release(release, place.get("release"))),
            sends: self.resolver.bus_levels(&written.sends_db, place.get("sends_db")),
            curves,
        }
    }

    fn release(&mut self, written: &'a format::Child, place: Place<'a>) -> Option<NodeIndex> {
        let node = self.child(written, place)?;
        if self.shape(node).is_endless(false) {
            let problem = place.error("a release sound is endless, and nothing would stop it");
            return self.resolver.fail(problem.help("remove its `loop`, or give its `repeat` a `count`"));
        }
        Some(node)
    }
}
