//! Entities: who owns them, where they are, and their end.

mod sight;

use cuewire_dsp::SessionTime;
use cuewire_model::session::PeerId;
use glam::Vec3;
use rustc_hash::FxHashMap;

use super::context::Context;
use super::peers::PeerSet;
use super::standby::{Sink, Subject};
use super::timers::Round;
use crate::replication::rule_of;
use crate::wire::{Down, EntityRecord, Motion, Record, Setting, SoundId, ValueKind, WirePost};

/// Posts on a further entity play at their own position, and its values are dropped.
const MAX_ENTITIES: usize = 1 << 16;
/// Seconds for which a one-shot keeps its entity in sight. The server does not know how long sounds are.
const ONE_SHOT_TIME: f64 = 5.0;

#[derive(Debug, Default)]
struct Entity {
    /// Tells it from an earlier one with its id.
    serial: u64,
    /// Any client may post on an entity that has none.
    owner: Option<PeerId>,
    /// Its owner took it, so no game on the server will despawn it.
    claimed: bool,
    /// The peer that claimed it has gone, and it lasts only for its sounds.
    is_abandoned: bool,
    /// It was an earlier host's, so it is not this one's player's.
    is_inherited: bool,
    motion: Option<Motion>,
    /// The peer that `motion` came from, which needs no copy.
    mover: Option<PeerId>,
    /// Its watchers have yet to get `motion`.
    moved: bool,
    /// Where its last post was, for want of a motion.
    posted_at: Option<Vec3>,
    last_used: SessionTime,
    /// Its kept sounds with their ranges, none for a 2D one.
    sounds: Vec<(SoundId, Option<f32>)>,
    /// The ranges of its recent one-shots, each with when it no longer counts.
    one_shots: Vec<(Option<f32>, SessionTime)>,
    hidden: PeerSet,
    /// Whether every peer gets its motions, and whether every peer gets its values; unknown until its first review.
    open: Option<(bool, bool)>,
    near: PeerSet,
    /// The peers that get its values.
    viewers: PeerSet,
    /// The peers that get its motions.
    watchers: PeerSet,
    /// The peers that have ever had anything of it, and so must hear of its end.
    told: PeerSet,
}

impl Entity {
    fn position(&self) -> Option<Vec3> {
        self.motion.map(|motion| motion.pose.position).or(self.posted_at)
    }
}

/// What the sounds of an entity that has ended need to know of it.
pub(super) struct Despawned {
    pub id: u32,
    pub sounds: Vec<SoundId>,
    pub position: Option<Vec3>,
    pub was_hidden: bool,
}

#[derive(Debug, Default)]
pub(super) struct Entities {
    all: FxHashMap<u32, Entity>,
    /// How many each client has claimed.
    claims: FxHashMap<PeerId, usize>,
    count: u64,
    round: Round<(u32, u64)>,
    /// How far an entity with no sound is seen.
    range: f32,
}

impl Entities {
    pub fn set_range(&mut self, metres: f32) {
        self.range = metres;
    }

    /// An entity, made if it is new and there is room.
    fn touch(&mut self, id: u32, now: SessionTime) -> Option<&mut Entity> {
        if !self.all.contains_key(&id) && self.all.len() < MAX_ENTITIES {
            self.count += 1;
            self.all.insert(id, Entity { serial: self.count, ..Entity::default() });
            self.round.push((id, self.count));
        }
        let entity = self.all.get_mut(&id)?;
        entity.last_used = now;
        Some(entity)
    }

    /// Makes an entity ready to be given a value, and says whether there is room for it.
    pub fn prepare(&mut self, cx: &mut Context, id: u32) -> bool {
        let open = self.touch(id, cx.now).map(|entity| entity.open);
        if open == Some(None) {
            self.review_sight(cx, id);
        }
        open.is_some()
    }

    pub fn owner(&self, id: u32) -> Option<PeerId> {
        self.all.get(&id)?.owner
    }

    pub fn speaks_for(&self, peer: PeerId, id: u32) -> bool {
        peer == PeerId::SERVER || self.owner(id) == Some(peer)
    }

    /// Where the server knows a post's entity to be, or else where the post says that it is.
    pub fn position_of(&self, post: &WirePost) -> Option<Vec3> {
        let tracked = post.entity.and_then(|entity| self.all.get(&entity)?.motion);
        tracked.map(|motion| motion.pose.position).or(post.position)
    }

    /// The same for a standby copy, which must not give away where a player or a hidden thing is.
    pub fn public_position_of(&self, post: &WirePost) -> Option<Vec3> {
        let is_secret =
            |it: &Entity| !it.hidden.is_empty() || it.owner.is_some_and(|owner| owner != PeerId::SERVER);
        self.position_of(post)
            .filter(|_| !post.entity.and_then(|id| self.all.get(&id)).is_some_and(is_secret))
    }

    pub fn records(&self, sink: Sink) {
        let is_needed = |it: &Entity| it.owner.is_some() || it.is_abandoned || !it.hidden.is_empty();
        for (&entity, it) in self.all.iter().filter(|(_, it)| is_needed(it)) {
            let claimed = it.claimed || it.is_abandoned;
            let record = EntityRecord { entity, owner: it.owner, claimed, hidden: it.hidden.to_vec() };
            sink(Subject::Entity(entity), Record::Entity(record));
        }
    }

    /// What was the earlier host's stays the server's, so that no client gains a right to it.
    pub fn restore(&mut self, cx: &mut Context, record: EntityRecord, heir: PeerId) {
        let Some(entity) = self.touch(record.entity, cx.now) else { return };
        let is_the_heirs = record.owner == Some(heir);
        entity.owner = if is_the_heirs { Some(PeerId::SERVER) } else { record.owner };
        entity.is_inherited = record.owner == Some(PeerId::SERVER);
        entity.is_abandoned = record.claimed && record.owner.is_none();
        entity.claimed = record.claimed && !is_the_heirs && !entity.is_abandoned;
        for peer in record.hidden.into_iter().filter(|&peer| peer != PeerId::SERVER) {
            entity.hidden.set(if peer == heir { PeerId::SERVER } else { peer }, true);
        }
        if let Some(owner) = entity.owner.filter(|_| entity.claimed) {
            self.count_claim(owner, 1);
        }
        self.review_sight(cx, record.entity);
    }

    pub fn sounds(&self, id: u32) -> Vec<SoundId> {
        self.all.get(&id).into_iter().flat_map(|entity| &entity.sounds).map(|sound| sound.0).collect()
    }

    /// Puts a kept sound on its entity, and says whether there is one.
    pub fn attach(&mut self, cx: &mut Context, post: &WirePost, range: Option<f32>) -> bool {
        let Some((id, entity)) = post.entity.and_then(|id| Some((id, self.touch(id, cx.now)?))) else {
            return false;
        };
        entity.sounds.push((post.id, range));
        entity.told.set(post.id.poster, true);
        entity.posted_at = post.position.or(entity.posted_at);
        self.review_sight(cx, id);
        true
    }

    pub fn detach(&mut self, post: &WirePost) {
        if let Some(entity) = post.entity.and_then(|id| self.all.get_mut(&id)) {
            entity.sounds.retain(|other| other.0 != post.id);
        }
    }

    /// Brings an entity into the sight of those who are about to get a one-shot on it.
    pub fn note_one_shot(&mut self, cx: &mut Context, id: u32, range: Option<f32>, position: Option<Vec3>) {
        let Some(entity) = self.touch(id, cx.now) else { return };
        entity.posted_at = position.or(entity.posted_at);
        entity.one_shots.retain(|one_shot| one_shot.0 != range);
        entity.one_shots.push((range, cx.now.plus_seconds(ONE_SHOT_TIME)));
        self.review_sight(cx, id);
    }

    /// Notes that peers have had a post, and so its entity.
    pub fn note_told(&mut self, post: &WirePost, peers: impl IntoIterator<Item = PeerId>) {
        if let Some(entity) = post.entity.and_then(|id| self.all.get_mut(&id)) {
            peers.into_iter().for_each(|peer| _ = entity.told.set(peer, true));
        }
    }

    pub fn note_motion(&mut self, cx: &mut Context, peer: PeerId, mut motion: Motion) {
        if !self.speaks_for(peer, motion.entity) {
            return cx.refuse_change();
        }
        motion.time = motion.time.min(cx.now.plus_seconds(0.25));
        let Some(entity) = self.touch(motion.entity, cx.now) else { return };
        if let Some(last) = entity.motion {
            let stale = motion.time < last.time || motion.time == last.time && last.resting;
            // What the server's game knows overrides a report, but does not interrupt an owner that publishes.
            let overruled = match peer {
                PeerId::SERVER => {
                    last.published
                        && !motion.published
                        && entity.owner.is_some()
                        && entity.mover == entity.owner
                }
                // Watchers pass over a motion that is older than their last, and so must joiners.
                _ if motion.published => last.published && motion.time < last.time,
                _ => cx.now.seconds_since(last.time) < 1.0,
            };
            if if entity.mover == Some(peer) { stale } else { overruled } {
                return;
            }
            motion.teleport |= entity.moved && last.teleport;
            // Its watchers will get no later one.
            if !motion.published {
                entity.pass_on_motion(cx);
            }
        }
        (entity.motion, entity.mover, entity.moved) = (Some(motion), Some(peer), true);
        entity.is_abandoned = false;
    }

    /// Says whether a peer is to be given an entity that it asks for, and tells it if not.
    pub fn grants_claim(&self, cx: &mut Context, peer: PeerId, id: u32) -> bool {
        let has_room = self.claims.get(&peer).copied().unwrap_or(0) < cx.rules.max_claims_per_peer;
        let grants = peer == PeerId::SERVER || self.owner(id).is_none() && has_room;
        if !grants && self.owner(id) != Some(peer) {
            cx.refuse_change();
            cx.peers.send(peer, &Down::Owned(id, false));
        }
        grants
    }

    /// Gives the earlier owner or its lack, if that is a change.
    pub fn set_owner(
        &mut self,
        cx: &mut Context,
        id: u32,
        owner: Option<PeerId>,
        claimed: bool,
    ) -> Option<Option<PeerId>> {
        let entity = self.touch(id, cx.now).filter(|entity| entity.owner != owner || entity.is_inherited)?;
        let earlier = std::mem::replace(&mut entity.owner, owner);
        let was_claimed = std::mem::replace(&mut entity.claimed, claimed);
        (entity.mover, entity.is_abandoned, entity.is_inherited) = (None, false, false);
        if let Some(earlier) = earlier {
            self.count_claim(earlier, -isize::from(was_claimed));
            cx.peers.send(earlier, &Down::Owned(id, false));
            for slot in cx.values.slots_on(id).filter(|_| earlier != PeerId::SERVER) {
                if rule_of(&cx.bank, slot).is_some_and(|rule| rule.owner_only) {
                    cx.peers.send(earlier, &Down::Value(slot, Setting::Unset, ValueKind::Changed));
                }
            }
            self.reconcile_sight(cx, id, earlier, false);
        }
        if let Some(owner) = owner {
            self.count_claim(owner, claimed.into());
            cx.peers.send(owner, &Down::Owned(id, true));
            if owner != PeerId::SERVER {
                // What the server's game posts on it is then another's sound there.
                cx.peers.send(PeerId::SERVER, &Down::Owned(id, false));
            }
            self.reconcile_sight(cx, id, owner, false);
            self.send_values(cx, owner, Some(id), false);
        }
        Some(earlier)
    }

    /// Has an entity that has lost its owner end once it has been silent for a while, unless someone takes it on.
    pub fn abandon(&mut self, id: u32) {
        self.all.entry(id).and_modify(|entity| entity.is_abandoned = true);
    }

    fn count_claim(&mut self, peer: PeerId, change: isize) {
        let claims = self.claims.remove(&peer).unwrap_or(0).saturating_add_signed(change);
        self.claims.extend((claims > 0).then_some((peer, claims)));
    }

    /// Ends an entity everywhere. The peer that asked, if one did, has ended it there.
    pub fn despawn(&mut self, cx: &mut Context, id: u32, by: Option<PeerId>) -> Option<Despawned> {
        let sounds = self.sounds(id);
        let mut entity = self.all.remove(&id)?;
        if let Some(owner) = entity.owner {
            self.count_claim(owner, -isize::from(entity.claimed));
            entity.told.set(owner, true);
        }
        by.map(|by| entity.told.set(by, false));
        // Its sounds stay at its last place, which may have been lost on the way or not sent yet.
        if let Some(last) = entity.motion.filter(|last| last.published && !entity.sounds.is_empty()) {
            [by, entity.mover].into_iter().flatten().for_each(|peer| _ = entity.watchers.set(peer, false));
            cx.peers.send_to(&entity.watchers, &Down::Motion(last));
        }
        cx.peers.send_to(&entity.told, &Down::Despawn(id, cx.now));
        Some(Despawned { id, sounds, position: entity.position(), was_hidden: !entity.hidden.is_empty() })
    }

    /// Stops hiding anything from a peer that is gone for good. Gives what it owned, and whether by a claim.
    pub fn left_by(&mut self, peer: PeerId) -> Vec<(u32, bool)> {
        self.claims.remove(&peer);
        self.all.values_mut().for_each(|entity| _ = entity.hidden.set(peer, false));
        let owned = self.all.iter().filter(|(_, entity)| entity.owner == Some(peer));
        owned.map(|(&id, entity)| (id, entity.claimed)).collect()
    }
}
