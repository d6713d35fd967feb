//! Starting a sound of the bank as parts of a play.

use cuewire_dsp::playhead::ONE;
use cuewire_model::bank::{NodeIndex, NodeKind};
use cuewire_model::variation::{Visit, mix_key};

use super::fade::Fade;
use super::part::{Chain, Part, Repeat, Role, Switch};
use super::playhead::{Fine, NEVER, Playhead, fine, fine_frames};
use super::tuning::Seat;
use super::{Outlets, Player};

/// The fastest repeat.
const MAX_RATE_HZ: f64 = 1000.0;
/// A repeat that starts slower than this measures its timer against 1 Hz.
const MIN_NOMINAL_HZ: f64 = 0.01;

/// What a parent decides about a child.
#[derive(Clone, Copy)]
pub(super) struct Entrance {
    pub parent: u32,
    pub node: NodeIndex,
    pub key: u64,
    pub place: u8,
    /// Before `time` for a child that joins at an age, after it for one that is made early.
    pub start: Fine,
    /// The time of the step that makes it.
    pub time: i64,
    pub lead: u32,
    pub fade: Fade,
    /// It does not take `loop` from its parent.
    pub once: bool,
}

impl Player {
    /// The usual entrance for a child: with its parent, and keyed by its place.
    pub(super) fn entrance(&self, parent: u32, node: NodeIndex, place: u64, time: i64) -> Entrance {
        let part = &self.parts[parent];
        let (key, start, lead) = (mix_key(part.key, place), part.start, part.lead);
        Entrance { parent, node, key, place: place as u8, start, time, lead, fade: Fade::FULL, once: false }
    }

    /// Makes the part that runs a play's actions, as if at `start`.
    pub(super) fn plant_root(&mut self, play: u32, start: Fine, out: &Outlets<'_>) -> Option<u32> {
        let seat = Seat { parent: None, node: None, place: 0, key: self.plays[play].seed };
        let root = self.add_part(play, seat, start, NEVER, out)?;
        (self.parts[root].role, self.parts[root].goes_on) = (Role::Script(0), true);
        Some(root)
    }

    fn add_part(&mut self, play: u32, seat: Seat, start: Fine, time: i64, out: &Outlets<'_>) -> Option<u32> {
        let part = Part {
            role: Role::Group,
            playhead: Playhead::starting(start, 0, self.timer_step(play, start, 1.0)),
            tuning: self.tune(play, seat, out),
            due: time.min(super::playhead::round_up(start)),
            parent: seat.parent,
            node: seat.node,
            place: seat.place,
            key: seat.key,
            start,
            end: start,
            fade: Fade::FULL,
            deadline: NEVER,
            lead: 0,
            children: 0,
            open: 0,
            goes_on: false,
            announced: false,
            rings_out: false,
        };
        let Some(index) = self.parts.insert(part) else {
            self.dropped += 1;
            return None;
        };
        self.part_links.push(&mut self.plays[play].parts, index);
        if let Some(parent) = seat.parent {
            self.parts[parent].children += 1;
            self.parts[parent].open += 1;
        }
        Some(index)
    }

    /// Doppler and trim are known for the present only, so history runs without them.
    pub(super) fn drift_since(&self, play: u32, start: Fine) -> f64 {
        let play = &self.plays[play];
        if start >= fine(play.time(self.now) - 1) { play.drift } else { 1.0 }
    }

    /// The step of a timer that has run since `start`, at `speed` times real time.
    pub(super) fn timer_step(&self, play: u32, start: Fine, speed: f64) -> u64 {
        let trim = if self.plays[play].locked.is_some() { self.drift_since(play, start) } else { 1.0 };
        (speed * trim * ONE as f64 + 0.5) as u64
    }

    /// Starts a sound, and whatever it starts at once.
    pub(super) fn unfold(&mut self, play: u32, entrance: Entrance, out: &mut Outlets<'_>) {
        let Entrance { parent, node, key, place, start, .. } = entrance;
        let bank = out.bank(self.plays[play].bank);
        let seat = Seat { parent: Some(parent), node: Some(node), place, key };
        let Some(index) = self.add_part(play, seat, start, entrance.time, out) else { return };
        let part = &mut self.parts[index];
        (part.lead, part.fade) = (entrance.lead, entrance.fade);
        if entrance.once {
            part.tuning.looping = bank.node(node).settings.looping;
        }
        let time = part.due;
        let mut enter = |player: &mut Self, place: usize, child: NodeIndex| {
            player.unfold(play, player.entrance(index, child, place as u64, time), out);
        };
        match &bank.node(node).kind {
            NodeKind::Clip(clip) => self.cue_clip(play, index, *clip, bank),
            NodeKind::Layers(layers) => {
                layers.iter().enumerate().for_each(|(at, &child)| enter(self, at, child))
            }
            NodeKind::Blend(blend) => {
                blend.layers.iter().enumerate().for_each(|(at, layer)| enter(self, at, layer.1))
            }
            NodeKind::Pick(pick) => {
                let state = &mut self.plays[play];
                let visit = Visit { bank, event: &bank.events[state.event_index as usize], node, pick, key };
                let place = state.visits.choose(visit, state.seed, &state.picks);
                enter(self, place, pick.children[place]);
            }
            NodeKind::Switch(switch) => {
                let child = switch.child(self.switch(&self.plays[play], switch.group, bank));
                self.parts[index].role =
                    Role::Switch(Switch { child, restarts: 0, change: None, at_once: false });
                child.into_iter().for_each(|child| enter(self, 0, child));
            }
            NodeKind::Chain(_) => {
                let chain = Chain { steps: 0, step_start: start, round_start: start, next: Some((0, 0)) };
                (part.role, part.goes_on) = (Role::Chain(chain), true);
            }
            NodeKind::Repeat(repeat) => {
                let rate_hz = rate_hz(part, repeat);
                let nominal_hz = if rate_hz < MIN_NOMINAL_HZ { 1.0 } else { rate_hz };
                let period = fine_frames(self.rate.hz() / nominal_hz);
                (part.role, part.goes_on) = (Role::Repeat(Repeat { starts: 0, nominal_hz, period }), true);
                let step = self.timer_step(play, start, rate_hz / nominal_hz);
                self.parts[index].playhead = Playhead::starting(start, 0, step);
            }
        }
    }
}

/// A repeat's present rate.
pub(super) fn rate_hz(part: &Part, repeat: &cuewire_model::bank::Repeat) -> f64 {
    part.tuning.rate_hz.map_or(repeat.rate_hz, f64::from).clamp(0.0, MAX_RATE_HZ)
}
