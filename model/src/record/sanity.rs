//! A recording is untrusted, and the player trusts its commands. These refuse what no engine would have sent.

use crate::bank::Envelope;
use crate::command::LiveSlot;
use crate::space::{FARTHEST, Muffling, Physics, Shadow};
use crate::tempo::{Grid, GridPlace, Quantize, Tempo};

pub(super) fn live(source: &LiveSlot) -> bool {
    (1..=8).contains(&source.channels)
}

pub(super) fn grid(grid: &Grid) -> bool {
    Tempo::is_possible(grid.bpm, grid.beats_per_bar) && grid.first_beat.max(grid.first_bar) < 1 << 53
}

pub(super) fn grid_place(place: &GridPlace) -> bool {
    Tempo::is_possible(place.bpm, place.beats_per_bar)
}

pub(super) fn quantize(quantize: &Quantize) -> bool {
    !matches!(*quantize, Quantize::Beats(beats) if !(1e-6..=1e9).contains(&beats))
}

pub(super) fn envelope(envelope: &Envelope) -> bool {
    envelope.attack.min(envelope.hold).min(envelope.release) >= 0.0
}

pub(super) fn muffling(muffling: &Muffling) -> bool {
    muffling.volume.0 <= 0.0 && muffling.low_pass_hz > 0.0
}

pub(super) fn physics(physics: &Physics) -> bool {
    physics.speed_of_sound > 0.0 && physics.doppler_limit >= 1.0
}

pub(super) fn shadow(shadow: &Shadow) -> bool {
    shadow.volume.0 <= 0.0 && shadow.octaves >= 0.0 && shadow.shift.abs().max_element() <= 8.0 * FARTHEST
}
