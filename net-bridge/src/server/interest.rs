//! Who gets what: audiences, scenes, hiding and distance.
//!
//! Each sound and entity keeps the set of peers near it. A round of reviews, spread over the steps, refreshes those
//! sets from the index, and only a peer that has come or gone is looked at. So a step costs nothing for the pairs
//! of peer and loop that are far apart.

use cuewire_dsp::SessionTime;
use cuewire_model::Id;
use cuewire_model::session::{MAX_SCENES, PeerId};
use glam::Vec3;

use super::Server;
use super::budget::Item;
use super::index::{PeerSet, with_slack};
use super::seats::{Line, Visit};
use crate::journal::{Trace, Withheld};
use crate::notice::{Ending, SessionNotice};
use crate::replication::slots_of;
use crate::wire::{Audience, Cause, Down, Listeners, Motion, SoundId, WirePost};

const ROUNDS_HZ: f64 = 30.0;
/// Seconds after which an entity that holds nothing is forgotten.
const IDLE_TIME: f64 = 30.0;
/// Under a budget, motions rank with events of this priority.
const MOTION_PRIORITY: u8 = 50;

/// What a review is of. An entity's review takes in the sounds on it.
#[derive(Clone, Copy, Debug)]
pub(super) enum Subject {
    Sound(SoundId),
    Entity(u32),
}

impl Server {
    /// Since when a peer has been entitled to a post, distance aside.
    pub(super) fn allowed(
        &self,
        peer: PeerId,
        post: &WirePost,
        audience: &Audience,
    ) -> Result<SessionTime, Withheld> {
        let since = self.seats.entitled(peer, audience, post.scene)?;
        let hidden = post
            .entity
            .and_then(|entity| self.entities.get(&entity))
            .is_some_and(|entity| entity.hidden.has(peer));
        if hidden { Err(Withheld::Hidden) } else { Ok(since) }
    }

    /// Starts or withdraws a kept sound for one peer, if it should have it and does not, or the other way round.
    pub(super) fn reconcile(&mut self, id: SoundId, peer: PeerId, cause: Cause) {
        let Some(sound) = self.sounds.get(&id) else { return };
        let has = sound.viewers.has(peer);
        if !has && cause != Cause::Posted && self.now > sound.closes {
            return;
        }
        let in_range =
            !sound.culled || sound.near.has(peer) || sound.owner == peer || self.seats.unplaced.has(peer);
        let wanted = match self.allowed(peer, &sound.post, &sound.audience) {
            Ok(since) if !has && !sound.in_snapshots && since > sound.posted => Err(Withheld::NotInSnapshots),
            Ok(_) if !in_range => Err(Withheld::Culled),
            other => other,
        };
        let (priority, position) = (sound.priority, sound.range.and(self.position_of(&sound.post)));
        self.sounds.entry(id).and_modify(|sound| _ = sound.viewers.set(peer, wanted.is_ok()));
        match wanted {
            Ok(_) if has => {}
            Ok(_) => self.offer(peer, priority, position, Item::Start(id, cause)),
            Err(why) => {
                self.journal.trace(Trace::Withheld(id, peer, why));
                if has && !self.unqueue(peer, id) {
                    self.seats.send(peer, &Down::Withdraw(id));
                }
            }
        }
    }

    /// Reconciles a sound with every peer that has it or might get it.
    pub(super) fn reconcile_all(&mut self, id: SoundId, cause: Cause) {
        let Some(sound) = self.sounds.get(&id) else { return };
        let peers = if sound.culled && self.journal.trace.is_none() {
            [&sound.near[..], &sound.viewers, &self.seats.unplaced, &[sound.owner]].concat()
        } else {
            self.seats.present.to_vec()
        };
        peers.into_iter().for_each(|peer| self.reconcile(id, peer, cause));
    }

    /// Refreshes who is near a sound, and gives the peers for which that changed anything.
    pub(super) fn locate(&mut self, id: SoundId) -> Vec<PeerId> {
        let Some(sound) = self.sounds.get(&id).filter(|_| self.rules.culling) else { return Vec::new() };
        let Some((range, centre)) = sound.range.zip(self.position_of(&sound.post)) else { return Vec::new() };
        let Some(sound) = self.sounds.get_mut(&id) else { return Vec::new() };
        let changed = self.seats.index.refresh(&mut sound.near, centre, range);
        if std::mem::replace(&mut sound.culled, true) { changed } else { sound.viewers.to_vec() }
    }

    pub(super) fn review_sound(&mut self, id: SoundId) {
        self.locate(id).into_iter().for_each(|peer| self.reconcile(id, peer, Cause::Approached));
    }

    /// How far an entity is seen, and whether it has a 2D sound, whose values everyone needs.
    fn reach_of(&self, id: u32) -> (f32, bool) {
        let Some(entity) = self.entities.get(&id) else { return (0.0, false) };
        let one_shots =
            entity.one_shots.iter().filter(|one_shot| one_shot.1 > self.now).map(|one_shot| one_shot.0);
        let ranges =
            entity.sounds.iter().filter_map(|sound| Some(self.sounds.get(sound)?.range)).chain(one_shots);
        ranges.fold((self.entity_range, false), |(reach, flat), range| {
            (reach.max(range.unwrap_or(0.0)), flat || range.is_none())
        })
    }

    /// Refreshes who gets an entity's values and motions.
    pub(super) fn review_sight(&mut self, id: u32) {
        let (reach, flat) = self.reach_of(id);
        let Some(entity) = self.entities.get_mut(&id) else { return };
        let centre = entity.position().filter(|_| self.rules.culling);
        let mut changed = centre
            .map(|centre| self.seats.index.refresh(&mut entity.near, centre, reach))
            .unwrap_or_default();
        let open = Some((centre.is_none(), centre.is_none() || flat));
        if std::mem::replace(&mut entity.open, open) != open {
            changed = self.seats.present.to_vec();
        }
        changed.into_iter().for_each(|peer| self.reconcile_sight(id, peer, false));
    }

    /// Sends one peer an entity as it stands, if it has come into sight, or says that it has gone out.
    pub(super) fn reconcile_sight(&mut self, id: u32, peer: PeerId, in_snapshot: bool) {
        let Some(entity) = self.entities.get_mut(&id) else { return };
        let (all_watch, all_view) = entity.open.unwrap_or_default();
        let owns = entity.owner == Some(peer);
        let allowed =
            self.seats.line(peer).is_some_and(|line| line.plays) && (owns || !entity.hidden.has(peer));
        let watches =
            allowed && (all_watch || owns || entity.near.has(peer) || self.seats.unplaced.has(peer));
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
            self.seats.send(peer, &message);
        }
        if entity.viewers.set(peer, views) && views {
            self.send_values(peer, Some(id), in_snapshot);
        }
    }

    fn review_entity(&mut self, id: u32) {
        self.review_sight(id);
        for index in 0..self.entities.get(&id).map_or(0, |entity| entity.sounds.len()) {
            self.review_sound(self.entities[&id].sounds[index]);
        }
        let Some(entity) = self.entities.get_mut(&id) else { return };
        if let Some(motion) =
            entity.motion.filter(|motion| std::mem::take(&mut entity.moved) && motion.published)
        {
            let (watchers, mover) = (std::mem::take(&mut entity.watchers), entity.mover);
            for &peer in watchers.iter().filter(|&&peer| Some(peer) != mover) {
                self.offer(peer, MOTION_PRIORITY, Some(motion.pose.position), Item::Motion(motion));
            }
            self.entities.entry(id).and_modify(|entity| entity.watchers = watchers);
        } else if self.now.seconds_since(entity.last_used) > IDLE_TIME {
            let empty = entity.owner.is_none()
                && entity.motion.is_none()
                && entity.sounds.is_empty()
                && entity.hidden.is_empty();
            if empty && self.values.range(slots_of(Some(id))).next().is_none() {
                self.entities.remove(&id);
            }
        }
    }

    /// Reviews the share of the round that the time since the last step calls for.
    pub(super) fn review_some(&mut self) {
        let elapsed = self.now.seconds_since(std::mem::replace(&mut self.reviewed, self.now)).max(0.0);
        let round = self.round.len() as f64;
        self.reviews_owed = (self.reviews_owed + elapsed * ROUNDS_HZ * round).min(round);
        while self.reviews_owed >= 1.0
            && let Some((subject, serial)) = self.round.pop_front()
        {
            self.reviews_owed -= 1.0;
            match subject {
                Subject::Sound(id) if self.sounds.get(&id).is_some_and(|sound| sound.serial == serial) => {
                    self.review_sound(id)
                }
                Subject::Entity(id)
                    if self.entities.get(&id).is_some_and(|entity| entity.serial == serial) =>
                {
                    self.review_entity(id)
                }
                _ => continue,
            }
            self.round.push_back((subject, serial));
        }
    }

    /// Looks at everything again for one peer, entities first, so that values come before the loops that read them.
    pub(super) fn survey(&mut self, peer: PeerId, in_snapshot: bool) {
        let place = |near: &mut PeerSet, line: Option<&Line>, centre: Vec3, range: f32| {
            let range = if near.has(peer) { with_slack(range) } else { range };
            near.set(
                peer,
                line.is_some_and(|line| !line.listeners.is_empty() && line.distance_to(centre) <= range),
            );
        };
        for id in self.entities.keys().copied().collect::<Vec<_>>() {
            let (reach, _) = self.reach_of(id);
            let Some(entity) = self.entities.get_mut(&id) else { continue };
            if let Some(centre) = entity.position().filter(|_| self.rules.culling) {
                place(&mut entity.near, self.seats.line(peer), centre, reach);
            }
            if in_snapshot && entity.owner == Some(peer) {
                self.seats.send(peer, &Down::Owned(id, true));
            }
            self.reconcile_sight(id, peer, in_snapshot);
        }
        // In the order of posting, so that instance limits and cooldowns favour the same plays everywhere.
        let mut sounds: Vec<_> = self
            .sounds
            .iter()
            .map(|(&id, sound)| (sound.serial, id, self.position_of(&sound.post)))
            .collect();
        sounds.sort_unstable_by_key(|sound| sound.0);
        for (_, id, centre) in sounds {
            if let Some(sound) = self.sounds.get_mut(&id).filter(|sound| sound.culled)
                && let Some((centre, range)) = centre.zip(sound.range)
            {
                place(&mut sound.near, self.seats.line(peer), centre, range);
            }
            self.reconcile(id, peer, Cause::Snapshot);
        }
    }

    /// Takes a peer that is no longer present out of every set.
    pub(super) fn lose_sight_of(&mut self, peer: PeerId) {
        let of_sounds = self.sounds.values_mut().flat_map(|sound| [&mut sound.near, &mut sound.viewers]);
        let of_entities = self.entities.values_mut().flat_map(|entity| {
            entity.mover = entity.mover.filter(|&mover| mover != peer);
            [&mut entity.near, &mut entity.viewers, &mut entity.watchers, &mut entity.told]
        });
        of_sounds.chain(of_entities).for_each(|set| _ = set.set(peer, false));
    }

    /// Sends the snapshot of the session, or of a scene with the number of the peer's visit.
    pub(super) fn send_snapshot(&mut self, peer: PeerId, visit: Option<(&str, u16)>) {
        let scene = visit.map(|visit| visit.0.to_owned());
        self.journal.tell(SessionNotice::SnapshotStarted { peer, scene: scene.clone() });
        self.seats.send(peer, &Down::SnapshotBegins(visit.map(|(name, number)| (Id::of(name), number))));
        if visit.is_none() {
            self.tempo.inspect(|&tempo| self.seats.send(peer, &Down::Tempo(tempo)));
            self.send_values(peer, None, true);
        }
        self.survey(peer, visit.is_none());
        self.seats.send(peer, &Down::SnapshotEnds);
        self.journal.tell(SessionNotice::SnapshotSent { peer, scene });
    }

    pub(super) fn enter_scene(&mut self, peer: PeerId, name: String, number: u16) {
        let scene = Id::of(&name);
        self.leave_scene(peer, scene);
        let Some(line) = self.seats.line_mut(peer) else { return };
        if line.visits.len() >= MAX_SCENES {
            return self.expel(peer, Ending::Malformed("it is ready in too many scenes".into()));
        }
        line.visits.push(Visit { scene, name: name.clone(), since: self.now });
        self.journal.tell(SessionNotice::PeerReady { peer, scene: name.clone() });
        self.send_snapshot(peer, Some((&name, number)));
    }

    pub(super) fn leave_scene(&mut self, peer: PeerId, scene: Id) {
        let visits = self.seats.line_mut(peer).map(|line| &mut line.visits);
        let Some(visit) =
            visits.and_then(|visits| visits.extract_if(.., |visit| visit.scene == scene).next())
        else {
            return;
        };
        if peer != PeerId::SERVER {
            self.orphan_sounds(peer, Some(scene));
        }
        self.survey(peer, false);
        self.journal.tell(SessionNotice::PeerLeftScene { peer, scene: visit.name });
    }

    pub(super) fn note_listeners(&mut self, peer: PeerId, count: u32, listeners: Listeners) {
        if let Some(line) = self.seats.line_mut(peer).filter(|line| count >= line.reported.0) {
            line.reported = (count, listeners);
            self.relocate(peer);
        }
    }

    pub(super) fn relocate(&mut self, peer: PeerId) {
        if self.seats.relocate(peer) && self.rules.culling {
            self.survey(peer, false);
        }
    }
}
