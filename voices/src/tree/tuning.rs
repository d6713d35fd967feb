//! Settings, draws and curves, added up from an event down to its clips.

use cuewire_dsp::mix::Tone;
use cuewire_dsp::{CELL, Cents, Decibels};
use cuewire_model::Id;
use cuewire_model::bank::{Blend, Input, MAX_SENDS, NodeKind, Settings, Target};
use cuewire_model::history::Control;
use cuewire_model::variation::Draw;
use serde::{Deserialize, Serialize};

use super::Tree;
use super::containers::Role;
use super::part::Branch;
use crate::store::Place;
use crate::time::playhead::{fine, round_up};

/// 48 dB, as for any sum of levels.
const LOUDEST: f32 = 251.0;
/// Doppler changes a step in every cell. While that is by less than one part in so many, a playhead is published only
/// once in so many cells, which leaves it within three frames.
const SLIGHT: u64 = 2048;
const CELLS_PER_REPORT: u64 = 8;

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
pub(super) fn blend_gain(blend: &Blend, place: usize, value: f32) -> f32 {
    let own = blend.layers[place].0;
    let neighbour = blend.layers.get(if value < own { place.wrapping_sub(1) } else { place + 1 });
    let Some(&(other, _)) = neighbour.filter(|_| value != own) else { return 1.0 };
    let away = (f64::from(value) - f64::from(own)) / (f64::from(other) - f64::from(own));
    if (0.0..1.0).contains(&away) { libm::cos(away * std::f64::consts::FRAC_PI_2) as f32 } else { 0.0 }
}

impl Tree<'_, '_> {
    pub(super) fn tune(&mut self, branch: Branch) -> Tuning {
        let is_music = self.play.progress.has_score;
        let follows_pitch = !self.play.clock.is_locked() && !is_music;
        let mut tuning = match branch.parent {
            Some(parent) => Tuning { rate_hz: None, ..self.parts[parent].tuning },
            None if is_music => Tuning::of_post(Cents(0.0)),
            None => Tuning::of_post(self.recalled(Control::Pitch).map_or(self.play.post.pitch, Cents)),
        };
        match branch.parent.and_then(|parent| self.kind(parent)) {
            Some(kind) if kind.takes_steps() => tuning.looping = false,
            Some(NodeKind::Blend(blend)) => {
                let value = self.read(blend.input);
                tuning.gain *= blend_gain(blend, branch.layer.into(), value);
                if blend.follow_pitch && follows_pitch {
                    tuning.speed *=
                        (f64::from(value) / f64::from(blend.layers[usize::from(branch.layer)].0)).max(0.0);
                }
            }
            _ => {}
        }
        let settings = self.settings(branch.node);
        tuning.add_fixed(settings, branch.key);
        for curve in settings.curves.iter().filter(|curve| follows_pitch || curve.target != Target::Pitch) {
            tuning.add(curve.target, curve.at(self.read(curve.input)));
        }
        tuning
    }

    /// Works out every part's settings again.
    pub(super) fn retune(&mut self) {
        self.for_parts(|tree, index| {
            let (branch, looping) = (tree.parts[index].branch, tree.parts[index].tuning.looping);
            tree.parts[index].tuning = Tuning { looping, ..tree.tune(branch) };
        });
        self.play.refresh.out_of_tune = false;
        self.tally();
    }

    /// What a control stood at, while the play works through a history in which it changes.
    fn recalled(&self, control: Control) -> Option<f32> {
        self.parts.replay(self.play.replay?).value(control)
    }

    /// An input's value at the end of this cell, which the mixer ramps to. The play is marked, so that it is
    /// retuned when that changes.
    pub(super) fn read(&mut self, input: Input) -> f32 {
        let Input::Parameter(id) = input else {
            self.play.refresh.reads_distance = true;
            return self.play.importance.distance();
        };
        self.play.refresh.reads_parameters = true;
        let (bank, frame) = (self.bank(), self.env.timing.cell() + CELL as u64);
        let plain = self
            .recalled(Control::Parameter(id))
            .unwrap_or_else(|| self.env.parameter(self.play, id, frame, bank));
        let value =
            plain + self.recalled(Control::Offset(id)).unwrap_or_else(|| self.env.buses.parameter_offset(id));
        bank.parameters.get(id).map_or(value, |parameter| parameter.clamp(value))
    }

    /// Gives each part the step that its tuning asks for from `time` on: by a glide over this cell, or at once if
    /// it has no voice.
    pub(super) fn set_speeds(&mut self, time: i64, glide: bool) {
        let (drift, locked) = (self.drift_since(fine(time)), self.play.clock.is_locked());
        let (mut hastened, mut changed, pace) = (false, false, self.pace_since(fine(time)));
        let timers_glide = std::mem::take(&mut self.play.refresh.pace_changed) && glide;
        let turn = self.env.timing.cell().0 / CELL as u64 + u64::from(self.index.place());
        let is_slight = glide && drift != 1.0 && !locked && !turn.is_multiple_of(CELLS_PER_REPORT);
        self.for_parts(|tree, index| {
            let speed = match (&tree.parts[index].role, locked) {
                (Role::Clip(_), _) => {
                    let part = &mut tree.parts[index];
                    let drift = if part.tuning.flat && !locked { 1.0 } else { drift };
                    let before = part.playhead.step();
                    if part.set_clip_speed(time, drift * pace, glide, tree.out) {
                        changed |= !is_slight || before.abs_diff(part.playhead.step()) > before / SLIGHT;
                        hastened |= part.hasten(time);
                    }
                    return;
                }
                (Role::Repeat(repeat), _) => repeat.speed(&tree.parts[index].tuning),
                (_, false) if !tree.play.refresh.was_paced => return,
                _ => 1.0,
            };
            let step = tree.timer_step(fine(time), speed);
            let part = &mut tree.parts[index];
            if step != part.playhead.step() {
                // A trim moves a far moment by little, so only a near one is worked out again.
                let ahead = part.due.saturating_sub(time);
                let slack = if speed == 1.0 && locked && step.abs_diff(part.playhead.step()) < step / 512 {
                    ahead / 512 + 2
                } else {
                    ahead
                };
                let faster = step > part.playhead.step();
                if timers_glide {
                    part.playhead.glide(time, step);
                } else {
                    part.playhead.jump(time.max(round_up(part.start)), step);
                }
                if faster && (part.goes_on || ahead < i64::MAX / 2) {
                    (part.due, hastened) = (time + (ahead - slack).clamp(0, 1 << 50), true);
                }
            }
        });
        if hastened {
            self.book_next_step();
        }
        if changed && self.play.replay.is_none() {
            self.publish();
        }
    }
}
