//! A recording is untrusted, and the player trusts its commands. These refuse what no engine would have sent.

use crate::bank::Envelope;
use crate::command::{Command, LiveSlot};
use crate::space::{Muffling, Physics};
use crate::tempo::{Grid, GridPlace, Quantize, Tempo};

pub(super) fn command(command: &Command) -> bool {
    match *command {
        Command::Stop { fade, .. } | Command::SetVolume { fade, .. } => fade >= 0.0,
        Command::SetParameter { glide, .. } => glide.is_none_or(|glide| glide >= 0.0),
        Command::SetTempo { bpm, beats_per_bar } => is_metre(bpm, beats_per_bar),
        _ => true,
    }
}

pub(super) fn live(source: &LiveSlot) -> bool {
    (1..=8).contains(&source.channels)
}

fn is_metre(bpm: f64, beats_per_bar: u32) -> bool {
    Tempo::BPM.contains(&bpm) && beats_per_bar > 0
}

pub(super) fn grid(grid: &Grid) -> bool {
    is_metre(grid.bpm, grid.beats_per_bar) && grid.first_beat.max(grid.first_bar) < 1 << 53
}

pub(super) fn grid_place(place: &GridPlace) -> bool {
    is_metre(place.bpm, place.beats_per_bar)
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
