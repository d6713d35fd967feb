//! Settings, draws and curves, added up from an event down to its clips.

use cuewire_dsp::mix::Tone;
use cuewire_dsp::{Cents, Decibels};
use cuewire_model::Id;
use cuewire_model::bank::{Bank, Blend, Input, MAX_SENDS, NodeIndex, NodeKind, Settings, Target};
use cuewire_model::variation::Draw;
use serde::{Deserialize, Serialize};

use super::{Outlets, Player};

/// 48 dB, as for any sum of levels.
const LOUDEST: f32 = 251.0;

/// A part's settings together with all those above it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Tuning {
    pub speed: f64,
    pub gain: f32,
    pub tone: Tone,
    pub flat: bool,
    pub looping: bool,
    pub sends: [Option<(Id, f32)>; MAX_SENDS],
    /// Seconds.
    pub offset: f64,
    /// A repeat's rate, if a curve gives it.
    pub rate_hz: Option<f32>,
}

impl Tuning {
    fn of_post(pitch: Cents) -> Self {
        Self {
            speed: pitch.ratio(),
            gain: 1.0,
            tone: Tone::OPEN,
            flat: false,
            looping: false,
            sends: [None; MAX_SENDS],
            offset: 0.0,
            rate_hz: None,
        }
    }

    fn add_send(&mut self, bus: Id, level: Decibels) {
        if let Some(send) = self.sends.iter_mut().find(|send| send.is_none_or(|send| send.0 == bus)) {
            *send = Some((bus, (send.map_or(1.0, |send| send.1) * level.gain()).min(LOUDEST)));
        }
    }

    fn add(&mut self, target: Target, value: f32) {
        match target {
            Target::Volume => self.gain = (self.gain * Decibels(value).gain()).min(LOUDEST),
            Target::Pitch => self.speed *= Cents(value).ratio(),
            Target::LowPass => self.tone.low_pass_hz = self.tone.low_pass_hz.min(value),
            Target::HighPass => self.tone.high_pass_hz = self.tone.high_pass_hz.max(value),
            Target::Send(bus) => self.add_send(bus, Decibels(value)),
            Target::Rate => self.rate_hz = Some(value),
        }
    }

    fn add_fixed(&mut self, settings: &Settings, key: u64) {
        self.add(Target::Volume, settings.volume.0 + Draw::Volume.within(key, settings.vary_volume.0));
        self.add(Target::Pitch, settings.pitch.0 + Draw::Pitch.within(key, settings.vary_pitch.0));
        self.add(Target::LowPass, settings.low_pass_hz.unwrap_or(f32::INFINITY));
        self.add(Target::HighPass, settings.high_pass_hz.unwrap_or(0.0));
        settings.sends.iter().for_each(|&(bus, level)| self.add_send(bus, level));
        self.offset += settings.offset;
        if settings.vary_offset > 0.0 {
            self.offset += settings.vary_offset * f64::from(Draw::Offset.share(key));
        }
        self.looping |= settings.looping;
        self.flat |= settings.flat;
    }
}

/// The equal-power share of one layer at a value.
fn blend_gain(blend: &Blend, place: usize, value: f32) -> f32 {
    let own = blend.layers[place].0;
    let neighbour = blend.layers.get(if value < own { place.wrapping_sub(1) } else { place + 1 });
    let Some(&(other, _)) = neighbour.filter(|_| value != own) else { return 1.0 };
    let away = (f64::from(value) - f64::from(own)) / (f64::from(other) - f64::from(own));
    if (0.0..1.0).contains(&away) { libm::cos(away * std::f64::consts::FRAC_PI_2) as f32 } else { 0.0 }
}

/// Where a part stands in its play.
#[derive(Clone, Copy)]
pub(super) struct Seat {
    pub parent: Option<u32>,
    pub node: Option<NodeIndex>,
    pub place: u8,
    pub key: u64,
}

impl Player {
    pub(super) fn tune(&mut self, play: u32, seat: Seat, out: &Outlets<'_>) -> Tuning {
        let bank = out.bank(self.plays[play].bank);
        let follows_pitch = self.plays[play].locked.is_none();
        let mut tuning = match seat.parent {
            Some(parent) => Tuning { rate_hz: None, ..self.parts[parent].tuning },
            None => Tuning::of_post(self.plays[play].pitch),
        };
        match seat.parent.and_then(|parent| self.parts[parent].node).map(|node| &bank.node(node).kind) {
            Some(NodeKind::Chain(_) | NodeKind::Repeat(_)) => tuning.looping = false,
            Some(NodeKind::Blend(blend)) => {
                let value = self.read(play, blend.input, bank);
                tuning.gain *= blend_gain(blend, seat.place.into(), value);
                if blend.follow_pitch && follows_pitch {
                    tuning.speed *=
                        (f64::from(value) / f64::from(blend.layers[usize::from(seat.place)].0)).max(0.0);
                }
            }
            _ => {}
        }
        let settings =
            seat.node.map_or(&out.event(&self.plays[play]).settings, |node| &bank.node(node).settings);
        tuning.add_fixed(settings, seat.key);
        for curve in settings.curves.iter().filter(|curve| follows_pitch || curve.target != Target::Pitch) {
            tuning.add(curve.target, curve.points.at(self.read(play, curve.input, bank)));
        }
        tuning
    }

    /// Works out every part's settings again. Parents come before their children in a play's list.
    pub(super) fn retune(&mut self, play: u32, out: &Outlets<'_>) {
        let mut next = self.plays[play].parts.first();
        while let Some(index) = next {
            let part = &self.parts[index];
            let seat = Seat { parent: part.parent, node: part.node, place: part.place, key: part.key };
            let looping = part.tuning.looping;
            self.parts[index].tuning = Tuning { looping, ..self.tune(play, seat, out) };
            next = self.part_links.after(index);
        }
        self.plays[play].out_of_tune = false;
        self.tally(play);
    }

    /// An input's value. The play is marked, so that it is retuned when that changes.
    fn read(&mut self, play: u32, input: Input, bank: &Bank) -> f32 {
        match input {
            Input::Distance => {
                self.plays[play].reads_distance = true;
                self.plays[play].distance
            }
            Input::Parameter(id) => {
                self.plays[play].reads_parameters = true;
                self.parameter(&self.plays[play], id, bank)
            }
        }
    }
}
