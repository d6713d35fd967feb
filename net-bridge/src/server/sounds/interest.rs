//! Who gets a kept sound: audiences, scenes, hiding and distance.
//!
//! That is decided in one place, `reconcile`, which every change of any of them calls.

use cuewire_model::session::PeerId;

use super::{Sound, Sounds};
use crate::journal::{Trace, Withheld};
use crate::server::context::Context;
use crate::server::entities::Entities;
use crate::server::peers::Item;
use crate::wire::{Ask, Capabilities, Cause, Down, SoundId};

impl Sounds {
    /// Starts or withdraws a kept sound for one peer, if it should have it and does not, or the other way round.
    pub fn reconcile(
        &mut self,
        cx: &mut Context,
        entities: &mut Entities,
        id: SoundId,
        peer: PeerId,
        cause: Cause,
    ) {
        let Some(sound) = self.all.get_mut(&id) else { return };
        let has = sound.viewers.has(peer);
        let is_closed = cause != Cause::Posted && !sound.is_open(cx.now);
        if !has && (is_closed || sound.is_fading && !cx.peers.has(peer, Capabilities::HISTORY)) {
            return;
        }
        // Its owner knows best where it is, unless another moves it, whose motions stop at the edge of sight.
        let knows_place = sound.owner == peer && !entities.is_moved_for(&sound.post, peer);
        let in_range = !sound.culled || sound.near.has(peer) || knows_place || cx.peers.unplaced().has(peer);
        let wanted = match entities.allows(cx, peer, &sound.post, &sound.audience) {
            Ok(since)
                if !has && !sound.in_snapshots && since > sound.posted && !sound.inherited_by.has(peer) =>
            {
                Err(Withheld::NotInSnapshots)
            }
            Ok(_) if !in_range => Err(Withheld::Culled),
            other => other,
        };
        sound.viewers.set(peer, wanted.is_ok());
        match wanted {
            Ok(_) if has => {}
            Ok(_) => {
                let position = sound.range.and(entities.position_of(&sound.post));
                if cx.peers.defer(peer, sound.priority, position, cx.now, Item::Start(id, cause)).is_some() {
                    self.send_start(cx, entities, id, peer, cause);
                }
            }
            Err(why) => {
                cx.journal.trace(Trace::Withheld(id, peer, why));
                if has && !cx.peers.unqueue(peer, id) {
                    cx.peers.send(peer, &Down::Withdraw(id));
                }
            }
        }
    }

    /// Reconciles a sound with every peer that has it or might get it.
    pub(super) fn reconcile_all(
        &mut self,
        cx: &mut Context,
        entities: &mut Entities,
        id: SoundId,
        cause: Cause,
    ) {
        let Some(sound) = self.all.get(&id) else { return };
        let peers = if sound.culled && cx.journal.trace.is_none() {
            [&sound.near[..], &sound.viewers, cx.peers.unplaced(), &[sound.owner]].concat()
        } else {
            cx.peers.present().to_vec()
        };
        peers.into_iter().for_each(|peer| self.reconcile(cx, entities, id, peer, cause));
    }

    pub fn send_start(
        &self,
        cx: &mut Context,
        entities: &mut Entities,
        id: SoundId,
        peer: PeerId,
        cause: Cause,
    ) {
        let Some(sound) = self.all.get(&id) else { return };
        sound.send(cx, peer, sound.range.and(entities.position_of(&sound.post)), cause);
        entities.note_told(&sound.post, [peer]);
        cx.note_relayed(id, peer);
    }

    /// Sends a sound again to a peer that has silenced it.
    pub fn resend(&mut self, cx: &mut Context, entities: &mut Entities, id: SoundId, peer: PeerId) {
        if self.all.get_mut(&id).is_some_and(|sound| sound.viewers.set(peer, false)) {
            cx.peers.unqueue(peer, id);
            // It may have destroyed the entity, and so its values.
            self.all[&id].post.entity.inspect(|&entity| entities.send_values(cx, peer, Some(entity), false));
            self.reconcile(cx, entities, id, peer, Cause::Snapshot);
            // It may no longer be for that peer, which would then never hear of its end.
            if !self.all[&id].viewers.has(peer) {
                cx.peers.send(peer, &Down::Withdraw(id));
            }
        }
    }

    /// Makes a sound the server's, for the audience of the server's own post with its key.
    pub fn overrule(&mut self, cx: &mut Context, entities: &mut Entities, id: SoundId, ask: &Ask) {
        if let Some(sound) =
            self.all.get_mut(&id).filter(|sound| sound.post.key == ask.post.key && !sound.is_fading)
        {
            sound.audience = ask.audience.clone();
            self.hand_over(cx, entities, id, PeerId::SERVER);
            self.reconcile_all(cx, entities, id, Cause::Posted);
        }
    }

    /// Refreshes who is near a sound, and gives the peers for which that changed anything.
    pub(super) fn locate(&mut self, cx: &Context, entities: &Entities, id: SoundId) -> Vec<PeerId> {
        let Some(sound) = self.all.get_mut(&id).filter(|_| cx.rules.culling) else { return Vec::new() };
        let Some((range, centre)) = sound.range.zip(entities.position_of(&sound.post)) else {
            return Vec::new();
        };
        let changed = cx.peers.index().refresh(&mut sound.near, centre, range);
        if std::mem::replace(&mut sound.culled, true) { changed } else { sound.viewers.to_vec() }
    }

    pub(super) fn review_sound(&mut self, cx: &mut Context, entities: &mut Entities, id: SoundId) {
        for peer in self.locate(cx, entities, id) {
            self.reconcile(cx, entities, id, peer, Cause::Approached);
        }
    }

    /// Reviews the entities and the sounds whose turn has come.
    pub fn review(&mut self, cx: &mut Context, entities: &mut Entities) {
        let exists = |(id, serial)| self.all.get(&id).is_some_and(|sound: &Sound| sound.serial == serial);
        let mut due: Vec<_> = self.round.take_due(cx.now, exists).into_iter().map(|due| due.0).collect();
        entities.review(cx).into_iter().for_each(|entity| due.extend(entities.sounds(entity)));
        due.into_iter().for_each(|id| self.review_sound(cx, entities, id));
    }

    /// Looks at everything again for one peer, entities first, so that values come before the loops that read them.
    pub fn survey(&mut self, cx: &mut Context, entities: &mut Entities, peer: PeerId, in_snapshot: bool) {
        entities.survey(cx, peer, in_snapshot);
        // In the order of posting, so that each machine's own limits favour the same one-shots.
        let mut sounds: Vec<_> = self.all.iter().map(|(&id, sound)| (sound.serial, id)).collect();
        sounds.sort_unstable();
        for (_, id) in sounds {
            if let Some(sound) = self.all.get_mut(&id).filter(|sound| sound.culled)
                && let Some((centre, range)) = entities.position_of(&sound.post).zip(sound.range)
            {
                cx.peers.place_in(&mut sound.near, peer, centre, range);
            }
            self.reconcile(cx, entities, id, peer, Cause::Snapshot);
        }
    }

    /// Takes a peer that is no longer present out of every set.
    pub fn lose_sight_of(&mut self, peer: PeerId) {
        for sound in self.all.values_mut() {
            sound.near.set(peer, false);
            sound.viewers.set(peer, false);
        }
    }
}
