//! Ducking, by another bus's activity or by an action.

use cuewire_dsp::{Decibels, Frame};
use cuewire_model::Id;
use cuewire_model::bank::{Bank, Ducking, Envelope};
use serde::{Deserialize, Serialize};

use super::BusControls;
use super::glide::Glide;
use super::timing::FadeTiming;

/// One reason for a bus to be lower. It is forgotten once it has come back up.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Duck {
    pub slot: u16,
    pub gain: Glide,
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
    pub fn is_like(&self, other: &Self) -> bool {
        (self.slot, self.rule) == (other.slot, other.rule)
            && (self.rule.is_some() || self.release == other.release)
    }

    /// The same, let go and back up.
    pub fn lifted(&self) -> Self {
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

impl BusControls {
    /// Goes down, holds and comes back. With no room for it, it is dropped.
    pub(super) fn duck_once(&mut self, slot: u16, depth: Decibels, envelope: Envelope, frame: Frame) {
        let mut duck = Duck::new(slot, None, envelope);
        duck.press(self.timing, frame, depth);
        duck.let_go(self.timing, duck.gain.end());
        self.ducks.push(duck);
    }

    /// Tells whether any duck has changed direction.
    pub(super) fn advance_ducks(&mut self, cell: Frame, bank: &Bank, sounding: &[u32]) -> bool {
        self.mark_active(sounding);
        self.ducks.retain(|duck| duck.release.is_none() || duck.gain.end() > cell);
        let mut changed = false;
        for place in 0..self.ducks.len() {
            let Duck { slot, rule: Some(rule), release: None, .. } = self.ducks[place] else { continue };
            let holds = |ducking: &Ducking| (ducking.bus, ducking.depth) == (rule.cause, rule.depth);
            if !(self.rules(slot, bank).iter().any(holds) && self.is_active(rule.cause)) {
                self.ducks[place].let_go(self.timing, cell);
                changed = true;
            }
        }
        if !self.submixes[0].active {
            return changed;
        }
        for slot in 0..self.submixes.len() as u16 {
            for ducking in self.rules(slot, bank) {
                if !self.is_active(ducking.bus) {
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

    fn rules<'a>(&self, slot: u16, bank: &'a Bank) -> &'a [Ducking] {
        self.bank_index(slot).and_then(|index| bank.buses[..].get(index)).map_or(&[], |bus| &bus.ducked_by)
    }

    fn is_active(&self, bus: Id) -> bool {
        self.submixes.iter().any(|submix| submix.id == bus && submix.active)
    }

    fn mark_active(&mut self, sounding: &[u32]) {
        for (slot, submix) in self.submixes.iter_mut().enumerate() {
            submix.active = sounding.get(slot).is_some_and(|&voices| voices > 0);
        }
        for &slot in self.order.iter().rev() {
            if let super::Submix { active: true, parent: Some(parent), .. } = self.submixes[usize::from(slot)]
            {
                self.submixes[usize::from(parent)].active = true;
            }
        }
    }
}
