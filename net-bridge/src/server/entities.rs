//! Entities: who owns them, where they are, and their end.

use cuewire_dsp::SessionTime;
use cuewire_model::bank::OnDestroy;
use cuewire_model::session::PeerId;
use glam::Vec3;

use super::Server;
use super::index::PeerSet;
use super::interest::Subject;
use crate::wire::{Down, Motion, SoundId};

/// Posts on a further entity play at their own position, and its values are dropped.
const MAX_ENTITIES: usize = 1 << 16;
/// Seconds for which a one-shot keeps its entity in sight. The server does not know how long sounds are.
const ONE_SHOT_TIME: f64 = 5.0;

#[derive(Debug, Default)]
pub(super) struct Entity {
    pub serial: u64,
    /// Any client may post on an entity that has none.
    pub owner: Option<PeerId>,
    /// Its owner took it, so no game on the server will despawn it.
    pub claimed: bool,
    pub motion: Option<Motion>,
    /// The peer that `motion` came from, which needs no copy.
    pub mover: Option<PeerId>,
    /// Its watchers have yet to get `motion`.
    pub moved: bool,
    /// Where its last post was, for want of a motion.
    pub posted_at: Option<Vec3>,
    pub last_used: SessionTime,
    pub sounds: Vec<SoundId>,
    /// The ranges of its recent one-shots, none for a 2D one, each with when it no longer counts.
    pub one_shots: Vec<(Option<f32>, SessionTime)>,
    pub hidden: PeerSet,
    /// Whether every peer gets its motions, and whether every peer gets its values; unknown until its first review.
    pub open: Option<(bool, bool)>,
    pub near: PeerSet,
    /// The peers that get its values.
    pub viewers: PeerSet,
    /// The peers that get its motions.
    pub watchers: PeerSet,
    /// The peers that have ever had anything of it, and so must hear of its end.
    pub told: PeerSet,
}

impl Entity {
    pub fn position(&self) -> Option<Vec3> {
        self.motion.map(|motion| motion.pose.position).or(self.posted_at)
    }
}

impl Server {
    /// An entity, made if it is new and there is room.
    pub(super) fn entity(&mut self, id: u32) -> Option<&mut Entity> {
        if !self.entities.contains_key(&id) && self.entities.len() < MAX_ENTITIES {
            let serial = self.next_serial();
            self.entities.insert(id, Entity { serial, ..Entity::default() });
            self.round.push_back((Subject::Entity(id), serial));
        }
        let entity = self.entities.get_mut(&id)?;
        entity.last_used = self.now;
        Some(entity)
    }

    /// Whether a peer may speak for an entity.
    pub(super) fn commands(&self, peer: PeerId, entity: u32) -> bool {
        peer == PeerId::SERVER || self.entities.get(&entity).is_some_and(|entity| entity.owner == Some(peer))
    }

    pub(super) fn note_motion(&mut self, peer: PeerId, mut motion: Motion) {
        if !self.commands(peer, motion.entity) {
            self.journal.counts.changes_refused += 1;
            return;
        }
        motion.time = motion.time.min(self.now.plus_seconds(0.25));
        let now = self.now;
        let Some(entity) = self.entity(motion.entity) else { return };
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
                _ => !motion.published && now.seconds_since(last.time) < 1.0,
            };
            if if entity.mover == Some(peer) { stale } else { overruled } {
                return;
            }
            motion.teleport |= entity.moved && last.teleport;
        }
        (entity.motion, entity.mover, entity.moved) = (Some(motion), Some(peer), true);
    }

    /// Brings an entity into the sight of those who are about to get a one-shot on it.
    pub(super) fn note_one_shot(&mut self, id: u32, range: Option<f32>, position: Option<Vec3>) {
        let until = self.now.plus_seconds(ONE_SHOT_TIME);
        let Some(entity) = self.entity(id) else { return };
        entity.posted_at = position.or(entity.posted_at);
        entity.one_shots.retain(|one_shot| one_shot.0 != range);
        entity.one_shots.push((range, until));
        self.review_sight(id);
    }

    pub(super) fn claim(&mut self, peer: PeerId, id: u32) {
        let owner = self.entities.get(&id).and_then(|entity| entity.owner);
        let room = self.seats.get(peer).is_some_and(|seat| seat.claims < self.rules.max_claims_per_peer);
        if peer == PeerId::SERVER {
            self.set_owner(id, Some(peer), false);
        } else if owner.is_none() && room {
            self.set_owner(id, Some(peer), true);
        } else if owner != Some(peer) {
            self.journal.counts.changes_refused += 1;
            self.seats.send(peer, &Down::Owned(id, false));
        }
    }

    /// Gives an entity an owner, and with it the loops that its earlier owner had on it.
    pub(super) fn set_owner(&mut self, id: u32, owner: Option<PeerId>, claimed: bool) {
        let Some(entity) = self.entity(id).filter(|entity| entity.owner != owner) else { return };
        let earlier = std::mem::replace(&mut entity.owner, owner);
        let was_claimed = std::mem::replace(&mut entity.claimed, claimed);
        let sounds = entity.sounds.clone();
        entity.mover = None;
        if let Some(earlier) = earlier {
            self.count_claim(earlier, was_claimed, -1);
            self.seats.send(earlier, &Down::Owned(id, false));
            self.withdraw_private_values(earlier, id);
            self.reconcile_sight(id, earlier, false);
        }
        if let Some(owner) = owner {
            self.count_claim(owner, claimed, 1);
            self.seats.send(owner, &Down::Owned(id, true));
            if owner != PeerId::SERVER {
                // What the server's game posts on it is then another's sound there.
                self.seats.send(PeerId::SERVER, &Down::Owned(id, false));
            }
            self.reconcile_sight(id, owner, false);
            self.send_values(owner, Some(id), false);
        }
        let heir = owner.filter(|&owner| self.seats.present.has(owner)).unwrap_or(PeerId::SERVER);
        for sound in sounds {
            if self.sounds.get(&sound).is_some_and(|sound| sound.owner == earlier.unwrap_or(PeerId::SERVER)) {
                self.hand_over(sound, heir);
            }
        }
    }

    fn count_claim(&mut self, peer: PeerId, claimed: bool, change: isize) {
        if let Some(seat) = self.seats.get_mut(peer).filter(|_| claimed) {
            seat.claims = seat.claims.saturating_add_signed(change);
        }
    }

    /// Ends an entity everywhere. The peer that asked, if one did, has ended it there.
    pub(super) fn despawn(&mut self, id: u32, by: Option<PeerId>) {
        let Some(entity) = self.entities.remove(&id) else { return };
        self.drop_values(id);
        let mut told = entity.told.clone();
        if let Some(owner) = entity.owner {
            self.count_claim(owner, entity.claimed, -1);
            told.set(owner, true);
        }
        by.map(|by| told.set(by, false));
        self.seats.send_to(&told, &Down::Despawn(id, self.now));
        for sound_id in entity.sounds.iter().copied() {
            let Some(sound) = self.sounds.get_mut(&sound_id) else { continue };
            sound.post.entity = None;
            sound.post.position = sound.range.and(entity.position());
            // Hiding ends with the entity, and must not uncover what it leaves behind.
            if sound.on_destroy == OnDestroy::Pause || !entity.hidden.is_empty() {
                sound.closes = self.now;
            }
            self.round.push_back((Subject::Sound(sound_id), sound.serial));
            if sound.on_destroy == OnDestroy::Stop {
                self.end_now(sound_id);
            }
        }
    }

    /// Takes a peer that is gone for good out of every entity.
    pub(super) fn orphan_entities(&mut self, peer: PeerId) {
        let mut abandoned = Vec::new();
        for (&id, entity) in &mut self.entities {
            entity.hidden.set(peer, false);
            if entity.owner == Some(peer) {
                abandoned.push((id, entity.claimed && entity.sounds.is_empty()));
            }
        }
        for (id, ends) in abandoned {
            if ends { self.despawn(id, None) } else { self.set_owner(id, None, false) }
        }
    }
}
