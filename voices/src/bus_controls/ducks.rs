//! Ducking, by another bus's activity or by an action.

use cuewire_dsp::{Decibels, Frame};
use cuewire_model::Id;
use cuewire_model::bank::{Bank, Ducking, Envelope};
use serde::{Deserialize, Serialize};

use super::glide::Glide;
use super::list::List;
use super::submix::Submix;
use super::timing::FadeTiming;

/// One reason for a bus to be lower. It is forgotten once it has come back up.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Duck {
    slot: u16,
    gain: Glide,
    /// The bank's rule that made it; none for an action's.
    rule: Option<Rule>,
    envelope: Envelope,
    /// When it starts to come back; none while its cause lasts.
    release: Option<Frame>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Rule {
    cause: Id,
    depth: Decibels,
}

impl Duck {
    fn new(slot: u16, rule: Option<Rule>, envelope: Envelope) -> Self {
        Self { slot, gain: Glide::level(1.0), rule, envelope, release: Some(Frame(0)) }
    }

    /// Whether both come from one rule, or from one action at one time.
    fn is_like(&self, other: &Self) -> bool {
        (self.slot, self.rule) == (other.slot, other.rule)
            && (self.rule.is_some() || self.release == other.release)
    }

    /// The same, let go and back up.
    fn lifted(&self) -> Self {
        Self {
            gain: Glide::level(1.0),
            release: self.release.filter(|_| self.rule.is_none()).or(Some(Frame(0))),
            ..*self
        }
    }

    fn press(&mut self, timing: FadeTiming, frame: Frame, depth: Decibels) {
        match self.release.take() {
            Some(release) if release < frame || self.gain.end() == Frame(0) => {
                self.gain.set(
                    timing.cell_of(frame),
                    frame,
                    depth.gain().min(1.0),
                    timing.ramp(self.envelope.attack, 1.0),
                );
            }
            Some(release) => self.gain.cancel_from(release),
            None => {}
        }
    }

    fn let_go(&mut self, timing: FadeTiming, frame: Frame) {
        let release = frame + timing.frames(self.envelope.hold);
        self.gain.then(release, 1.0, timing.ramp(self.envelope.release, 1.0));
        self.release = Some(release);
    }
}

/// The ducks that are in force.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Ducks {
    timing: FadeTiming,
    ducks: List<Duck>,
}

cuewire_model::clone_in_place!(Ducks { timing, ducks });

impl Ducks {
    pub fn new(timing: FadeTiming, room: usize) -> Self {
        Self { timing, ducks: List::new(room) }
    }

    /// Each one's gain, with the slot that it lowers.
    pub fn gains(&self) -> impl Iterator<Item = (u16, &Glide)> {
        self.ducks.iter().map(|duck| (duck.slot, &duck.gain))
    }

    /// How many have found no room.
    pub fn refused(&self) -> u64 {
        self.ducks.refused()
    }

    pub fn forget_slot(&mut self, slot: u16) {
        self.ducks.retain(|duck| duck.slot != slot);
    }

    /// Gives `ease` each gain with its like in `heard`. One that only `heard` has is added, to come back up.
    pub fn ease_from(&mut self, heard: &Self, mut ease: impl FnMut(&mut Glide, &Glide)) {
        for old in heard.ducks.iter() {
            self.ducks.find_or_push(|duck| duck.is_like(old), || old.lifted());
        }
        for duck in self.ducks.iter_mut() {
            let old = heard.ducks.iter().find(|old| old.is_like(duck));
            ease(&mut duck.gain, old.map_or(&Glide::level(1.0), |old| &old.gain));
        }
    }

    /// Goes down, holds and comes back. With no room for it, it is dropped.
    pub fn duck_once(&mut self, slot: u16, depth: Decibels, envelope: Envelope, frame: Frame) {
        let mut duck = Duck::new(slot, None, envelope);
        duck.press(self.timing, frame, depth);
        duck.let_go(self.timing, duck.gain.end());
        self.ducks.push(duck);
    }

    /// Tells whether any duck has changed direction.
    pub fn advance(&mut self, cell: Frame, bank: &Bank, submixes: &[Submix]) -> bool {
        let rules = |slot: u16| submixes[usize::from(slot)].bus(bank).map_or(&[][..], |bus| &bus.ducked_by);
        let is_active = |bus: Id| submixes.iter().any(|submix| submix.id == bus && submix.active);
        self.ducks.retain(|duck| duck.release.is_none() || duck.gain.end() > cell);
        let mut changed = false;
        for place in 0..self.ducks.len() {
            let Duck { slot, rule: Some(rule), release: None, .. } = self.ducks[place] else { continue };
            let holds = |ducking: &Ducking| (ducking.bus, ducking.depth) == (rule.cause, rule.depth);
            if !(rules(slot).iter().any(holds) && is_active(rule.cause)) {
                self.ducks[place].let_go(self.timing, cell);
                changed = true;
            }
        }
        if !submixes[0].active {
            return changed;
        }
        for slot in 0..submixes.len() as u16 {
            for ducking in rules(slot) {
                if !is_active(ducking.bus) {
                    continue;
                }
                let rule = Some(Rule { cause: ducking.bus, depth: ducking.depth });
                let new = || Duck::new(slot, rule, ducking.envelope);
                if let Some(duck) =
                    self.ducks.find_or_push(|duck| (duck.slot, duck.rule) == (slot, rule), new)
                {
                    changed |= duck.release.is_some();
                    duck.envelope = ducking.envelope;
                    duck.press(self.timing, cell, ducking.depth);
                }
            }
        }
        changed
    }
}
