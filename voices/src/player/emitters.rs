//! Emitters, and the plays that follow them.

use cuewire_model::EmitterId;
use cuewire_model::bank::OnDestroy;
use cuewire_model::notice::Reason;
use cuewire_model::space::{BodyChange, Pose};
use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::play::Play;
use super::store::List;
use super::values::Values;
use super::{Outlets, Player};
use crate::space::Body;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[repr(C)]
pub(super) struct Emitter {
    pub plays: List,
    /// Its id has been given up, and it lasts only for the plays left on it.
    destroyed: bool,
    pub body: Body,
    pub values: Values,
}

impl Player {
    pub(super) fn emitter_or_new(&mut self, id: EmitterId) -> Option<u32> {
        if let Some(&emitter) = self.emitter_ids.get(&id) {
            return Some(emitter);
        }
        if self.emitter_ids.len() >= self.capacities.emitters as usize {
            self.dropped += 1;
            return None;
        }
        let new = Emitter {
            plays: List::EMPTY,
            destroyed: false,
            body: Body::default(),
            values: Values::default(),
        };
        let emitter = self.emitters.insert(new)?;
        self.emitter_ids.insert(id, emitter);
        Some(emitter)
    }

    /// Where a play is; nowhere, if it plays in 2D.
    #[inline]
    pub(super) fn body_of<'a>(&'a self, play: &'a Play) -> Option<&'a Body> {
        let followed =
            play.emitter.map(|emitter| &self.emitters[emitter].body).filter(|body| body.is_placed());
        followed.or_else(|| play.body.is_placed().then_some(&play.body))
    }

    pub(super) fn change_emitter(&mut self, id: EmitterId, change: &BodyChange) {
        let Some(index) = self.emitter_or_new(id) else { return };
        let emitter = &mut self.emitters[index];
        emitter.body.apply(change, &self.world);
        if self.emitter_links.iter(emitter.plays).any(|play| self.sounding.contains(play)) {
            self.moving.insert(index);
        } else {
            // Nothing hears the jump, and the next post starts from the newest place.
            emitter.body.settle();
        }
    }

    pub(super) fn move_play(&mut self, play: u32, position: Vec3) {
        let body = &mut self.plays[play].body;
        body.apply(&BodyChange::Move(Pose { position, ..Pose::default() }), &self.world);
        if self.sounding.contains(play) {
            self.plays[play].body_is_moving = true;
            self.restless.insert(play);
        } else {
            body.settle();
        }
    }

    pub(super) fn destroy_emitter(&mut self, id: EmitterId, sequence: u64, out: &mut Outlets<'_>) {
        let emitter = self.emitter_ids.remove(&id);
        let on_it = |player: &Self, plays: &mut Vec<u32>| {
            let sent_before = |play: &Play| play.emitter_id == Some(id) && play.sequence < sequence;
            plays.extend(player.waiting.iter().filter(|&&play| sent_before(&player.plays[play])));
            plays.extend(
                emitter.iter().flat_map(|&emitter| player.emitter_links.iter(player.emitters[emitter].plays)),
            );
        };
        self.for_plays(on_it, |player, play| player.lose_emitter(play, emitter, out));
        self.limits.forget_emitter(id);
        if let Some(emitter) = emitter {
            self.emitters[emitter].destroyed = true;
            self.free_if_deserted(emitter);
        }
    }

    fn lose_emitter(&mut self, play: u32, emitter: Option<u32>, out: &mut Outlets<'_>) {
        self.plays[play].emitter_id = None;
        let event = if self.waiting.contains(play) {
            if let Some(body) =
                emitter.map(|emitter| &self.emitters[emitter].body).filter(|body| body.is_placed())
            {
                self.plays[play].body = Body::at(body.position());
            }
            out.bank(self.newest_bank).events.get(self.plays[play].event)
        } else {
            self.publish(play, out);
            Some(out.event(&self.plays[play]))
        };
        match event.map(|event| event.on_destroy) {
            Some(OnDestroy::Stop) => self.stop(play, super::control::Stop::plain(Reason::Stopped), out),
            Some(OnDestroy::Pause) => self.pause(play, true, out),
            Some(OnDestroy::Leave) | None => {}
        }
    }

    pub(super) fn leave_emitter(&mut self, play: u32) {
        if let Some(emitter) = self.plays[play].emitter.take() {
            self.emitter_links.remove(&mut self.emitters[emitter].plays, play);
            self.free_if_deserted(emitter);
        }
    }

    fn free_if_deserted(&mut self, index: u32) {
        let emitter = &self.emitters[index];
        if emitter.destroyed && emitter.plays.first().is_none() {
            self.moving.remove(index);
            self.emitters.remove(index);
        }
    }
}
