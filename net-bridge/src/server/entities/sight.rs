//! Who gets an entity's motions and values.
//!
//! Each entity keeps the set of peers near it. A round of reviews refreshes those sets from the index, and only a
//! peer that has come or gone is looked at. So a step costs nothing for the pairs that are far apart.

use cuewire_dsp::SessionTime;
use cuewire_model::session::PeerId;

use super::{Entities, Entity};
use crate::journal::Withheld;
use crate::replication::rule_of;
use crate::server::context::Context;
use crate::server::peers::Item;
use crate::wire::{Audience, Capabilities, Down, Motion, Slot, WirePost};

/// Seconds after which an entity that holds nothing is forgotten.
const IDLE_TIME: f64 = 30.0;
/// Under a budget, motions rank with events of this priority.
const MOTION_PRIORITY: u8 = 50;

impl Entity {
    /// How far it is seen, and whether it has a 2D sound, whose values everyone needs.
    fn reach(&self, least: f32, now: SessionTime) -> (f32, bool) {
        let one_shots = self.one_shots.iter().filter(|one_shot| one_shot.1 > now).map(|one_shot| one_shot.0);
        let ranges = self.sounds.iter().map(|sound| sound.1).chain(one_shots);
        ranges.fold((least, false), |(reach, flat), range| {
            (reach.max(range.unwrap_or(0.0)), flat || range.is_none())
        })
    }

    /// Sends its watchers a published motion that they have yet to get, and says whether there was one.
    pub(super) fn pass_on_motion(&mut self, cx: &mut Context) -> bool {
        let is_new = std::mem::take(&mut self.moved);
        let Some(motion) = self.motion.filter(|motion| is_new && motion.published) else { return false };
        for &peer in self.watchers.iter().filter(|&&peer| Some(peer) != self.mover) {
            cx.offer(peer, MOTION_PRIORITY, Some(motion.pose.position), Item::Motion(motion));
        }
        true
    }
}

impl Entities {
    /// Since when a peer has been entitled to a post, distance aside.
    pub fn allows(
        &self,
        cx: &Context,
        peer: PeerId,
        post: &WirePost,
        audience: &Audience,
    ) -> Result<SessionTime, Withheld> {
        let since = cx.peers.entitled(peer, audience, post.scene)?;
        let hidden =
            post.entity.and_then(|id| self.all.get(&id)).is_some_and(|entity| entity.hidden.has(peer));
        if hidden { Err(Withheld::Hidden) } else { Ok(since) }
    }

    pub fn is_watched_by(&self, id: u32, peer: PeerId) -> bool {
        self.all.get(&id).is_some_and(|entity| entity.watchers.has(peer))
    }

    /// Whether a post's entity goes by motions that a peer must be sent.
    pub fn is_moved_for(&self, post: &WirePost, peer: PeerId) -> bool {
        let entity = post.entity.and_then(|id| self.all.get(&id)).filter(|it| it.owner != Some(peer));
        entity.is_some_and(|it| it.mover != Some(peer) && it.motion.is_some_and(|motion| motion.published))
    }

    pub fn hide(&mut self, cx: &mut Context, id: u32, peer: PeerId, hidden: bool) {
        if let Some(entity) = self.touch(id, cx.now) {
            entity.hidden.set(peer, hidden);
            self.reconcile_sight(cx, id, peer, false);
        }
    }

    pub(super) fn review_sight(&mut self, cx: &mut Context, id: u32) {
        let Some(entity) = self.all.get_mut(&id) else { return };
        let (reach, flat) = entity.reach(self.range, cx.now);
        let centre = entity.position().filter(|_| cx.rules.culling);
        let mut changed = centre
            .map(|centre| cx.peers.index().refresh(&mut entity.near, centre, reach))
            .unwrap_or_default();
        let open = Some((centre.is_none(), centre.is_none() || flat));
        if std::mem::replace(&mut entity.open, open) != open {
            changed = cx.peers.present().to_vec();
        }
        changed.into_iter().for_each(|peer| self.reconcile_sight(cx, id, peer, false));
    }

    /// Sends one peer an entity as it stands, if it has come into sight, or says that it has gone out.
    pub(super) fn reconcile_sight(&mut self, cx: &mut Context, id: u32, peer: PeerId, in_snapshot: bool) {
        let Some(entity) = self.all.get_mut(&id) else { return };
        let (all_watch, all_view) = entity.open.unwrap_or_default();
        let owns = entity.owner == Some(peer);
        let allowed =
            cx.peers.presence(peer).is_some_and(|it| it.plays()) && (owns || !entity.hidden.has(peer));
        let watches =
            allowed && (all_watch || owns || entity.near.has(peer) || cx.peers.unplaced().has(peer));
        let views = watches || allowed && all_view;
        if views {
            entity.told.set(peer, true);
        }
        let published = entity.motion.filter(|motion| motion.published && entity.mover != Some(peer));
        if entity.watchers.set(peer, watches)
            && let Some(motion) = published
        {
            let message = if watches {
                Down::Motion(Motion { teleport: true, ..motion })
            } else {
                Down::OutOfSight(id, motion.time)
            };
            cx.peers.send(peer, &message);
        }
        if entity.viewers.set(peer, views) && views {
            self.send_values(cx, peer, Some(id), in_snapshot);
        }
    }

    /// Reviews those whose turn has come, and gives them.
    pub fn review(&mut self, cx: &mut Context) -> Vec<u32> {
        let exists = |(id, serial)| self.all.get(&id).is_some_and(|entity: &Entity| entity.serial == serial);
        let due: Vec<_> = self.round.take_due(cx.now, exists).into_iter().map(|due| due.0).collect();
        for &id in &due {
            self.review_sight(cx, id);
            self.send_motion_or_forget(cx, id);
        }
        due
    }

    fn send_motion_or_forget(&mut self, cx: &mut Context, id: u32) {
        let Some(entity) = self.all.get_mut(&id) else { return };
        if !entity.pass_on_motion(cx) && cx.now.seconds_since(entity.last_used) > IDLE_TIME {
            let is_bare = entity.owner.is_none() && entity.motion.is_none() && entity.sounds.is_empty();
            if entity.is_abandoned && entity.sounds.is_empty() {
                self.despawn(cx, id, None);
                cx.values.forget(id);
            } else if is_bare && entity.hidden.is_empty() && !cx.values.has_any_on(id) {
                self.all.remove(&id);
                cx.values.forget(id);
            }
        }
    }

    /// Looks at every entity again for one peer.
    pub fn survey(&mut self, cx: &mut Context, peer: PeerId, in_snapshot: bool) {
        for id in self.all.keys().copied().collect::<Vec<_>>() {
            let Some(entity) = self.all.get_mut(&id) else { continue };
            if let Some(centre) = entity.position().filter(|_| cx.rules.culling) {
                let (reach, _) = entity.reach(self.range, cx.now);
                cx.peers.place_in(&mut entity.near, peer, centre, reach);
            }
            if in_snapshot && entity.owner == Some(peer) && !entity.is_inherited {
                cx.peers.send(peer, &Down::Owned(id, true));
            }
            self.reconcile_sight(cx, id, peer, in_snapshot);
        }
    }

    /// Takes a peer that is no longer present out of every set.
    pub fn lose_sight_of(&mut self, peer: PeerId) {
        for entity in self.all.values_mut() {
            entity.mover = entity.mover.filter(|&mover| mover != peer);
            for set in [&mut entity.near, &mut entity.viewers, &mut entity.watchers, &mut entity.told] {
                set.set(peer, false);
            }
        }
    }

    /// A value that is not replicated goes only to peers that expect the server to keep what actions have set.
    pub fn may_see(&self, cx: &Context, peer: PeerId, slot: Slot) -> bool {
        let rule = rule_of(&cx.bank, slot);
        let owner_only = rule.is_some_and(|rule| rule.owner_only);
        let in_sight = match slot.entity.map(|id| self.all.get(&id)) {
            None => !owner_only || peer == PeerId::SERVER,
            Some(None) => false,
            Some(Some(entity)) if owner_only => entity.owner.unwrap_or(PeerId::SERVER) == peer,
            Some(Some(entity)) => entity.viewers.has(peer),
        };
        in_sight && (rule.is_some() || cx.peers.has(peer, Capabilities::HISTORY))
    }

    /// Sends a message about a slot to every peer that may see it, but one.
    pub fn broadcast(&self, cx: &mut Context, slot: Slot, except: Option<PeerId>, message: &Down) {
        let entity = slot.entity.and_then(|id| self.all.get(&id));
        let mut peers = entity.map_or(cx.peers.present(), |entity| &entity.viewers).to_vec();
        peers.retain(|&peer| Some(peer) != except && self.may_see(cx, peer, slot));
        cx.peers.send_to(&peers, message);
    }

    /// Sends a peer the values of an entity, or the global ones, as they stand.
    pub fn send_values(&self, cx: &mut Context, peer: PeerId, entity: Option<u32>, in_snapshot: bool) {
        for (slot, message) in cx.values.describe(entity, in_snapshot, cx.now) {
            if self.may_see(cx, peer, slot) {
                cx.peers.send(peer, &message);
            }
        }
    }
}
