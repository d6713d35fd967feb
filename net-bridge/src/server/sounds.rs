//! The sounds that the server keeps: loops, scheduled posts, and one-shots that joiners resume.

use cuewire_dsp::{Cents, SessionTime};
use cuewire_model::Id;
use cuewire_model::bank::{ActionKind, Bank, Event, NodeKind, OnDestroy, Sync};
use cuewire_model::session::PeerId;

use super::index::PeerSet;
use super::interest::Subject;
use super::{Server, Timer, TimerKey};
use crate::journal::Trace;
use crate::notice::Rejection;
use crate::wire::{Adjustment, Ask, Audience, Cause, Down, Moment, SoundId, Start, Timing, WirePost};

/// Seconds for which a one-shot is kept after its start, at least, so that a stop can still follow it.
const AFTERLIFE: f64 = 10.0;
/// Changes of pitch move a loop's start back by no more than this many seconds.
const OLDEST: f64 = 1e7;

#[derive(Debug)]
pub(super) struct Sound {
    pub post: WirePost,
    pub audience: Audience,
    pub moment: Moment,
    pub owner: PeerId,
    pub lasting: bool,
    /// A scheduled stop, with its fade.
    pub ending: Option<(f32, Moment)>,
    pub expiry: Option<TimerKey>,
    pub serial: u64,
    pub posted: SessionTime,
    /// No further peer is sent it after this.
    pub closes: SessionTime,
    // What its event said when it was posted, since the bank may change.
    pub range: Option<f32>,
    pub priority: u8,
    pub in_snapshots: bool,
    pub outlives_owner: bool,
    pub on_destroy: OnDestroy,
    /// Only peers in `near`, and those with no listener, get it.
    pub culled: bool,
    pub near: PeerSet,
    /// The peers that have it, or will when their budget allows.
    pub viewers: PeerSet,
}

impl Sound {
    /// Joiners play its whole age at its newest pitch, so its start moves to where that gives the place it has reached.
    fn keep_place(&mut self, pitch: Cents, now: SessionTime) {
        let played = now.seconds_since(self.moment.time);
        if self.lasting && played > 0.0 {
            let age = (played + self.post.age_micros as f64 / 1e6) * self.post.pitch.ratio() / pitch.ratio();
            (self.moment.time, self.post.age_micros) = (now.plus_seconds(-age.min(OLDEST)), 0);
        }
    }
}

/// Whether a change of pitch changes how fast an event gets on. A repeat keeps its own time, and so does a locked loop.
fn runs_at_its_pitch(event: &Event, bank: &Bank) -> bool {
    let repeats = |kind: &ActionKind| matches!(kind, ActionKind::Play { node, .. } if matches!(bank.node(*node).kind, NodeKind::Repeat(_)));
    event.net.sync != Sync::Locked && !event.actions.iter().any(|action| repeats(&action.kind))
}

impl Server {
    pub(super) fn keep(&mut self, ask: Ask, event: &Event, moment: Moment) {
        let (id, serial) = (ask.post.id, self.next_serial());
        let resumable = if ask.lasting { f64::INFINITY } else { event.net.resume_seconds };
        let expires = moment.time.plus_seconds(resumable.max(AFTERLIFE));
        let mut sound = Sound {
            audience: ask.audience,
            moment,
            owner: id.poster,
            lasting: ask.lasting,
            ending: None,
            expiry: (!ask.lasting).then(|| self.set_timer(expires, Timer::Expire(id))),
            serial,
            posted: self.now,
            closes: moment.time.plus_seconds(resumable).max(self.now),
            range: event.spatial.as_ref().map(|spatial| spatial.far),
            priority: event.priority,
            in_snapshots: event.net.snapshot,
            outlives_owner: event.net.outlives_owner,
            on_destroy: event.on_destroy,
            culled: false,
            near: PeerSet::default(),
            viewers: PeerSet::default(),
            post: ask.post,
        };
        sound.viewers.set(id.poster, ask.heard);
        let position = sound.post.position;
        match sound.post.entity.and_then(|entity| self.entity(entity)) {
            Some(entity) => {
                entity.sounds.push(id);
                entity.told.set(id.poster, true);
                entity.posted_at = position.or(entity.posted_at);
            }
            None => sound.post.entity = None,
        }
        let entity = sound.post.entity;
        if sound.lasting {
            self.journal.trace(Trace::Kept(id, cuewire_model::Handle(super::report::UNHEARD | sound.serial)));
        }
        self.sounds.insert(id, sound);
        self.owned.insert((id.poster, id));
        match entity {
            Some(entity) => self.review_sight(entity),
            None => self.round.push_back((Subject::Sound(id), serial)),
        }
        self.locate(id);
        self.reconcile_all(id, if ask.again { Cause::Snapshot } else { Cause::Posted });
    }

    /// The kept sounds that a peer owns, other than one-shots that have started and cannot be resumed.
    pub(super) fn sounds_of(&self, owner: PeerId) -> impl Iterator<Item = SoundId> {
        self.all_sounds_of(owner)
            .filter(|id| self.sounds.get(id).is_some_and(|sound| sound.closes >= self.now))
    }

    pub(super) fn all_sounds_of(&self, owner: PeerId) -> impl Iterator<Item = SoundId> {
        let first = (owner, SoundId { poster: PeerId(0), number: 0 });
        self.owned.range(first..).take_while(move |owned| owned.0 == owner).map(|owned| owned.1)
    }

    /// Answers a post whose number is that of a kept sound: its poster is back, and announces it again.
    pub(super) fn take_back(&mut self, ask: &Ask) -> Result<(), Rejection> {
        let (id, peer) = (ask.post.id, ask.post.id.poster);
        let sound = self
            .sounds
            .get_mut(&id)
            .filter(|sound| sound.lasting && ask.lasting && sound.post.event == ask.post.event);
        let sound = sound.ok_or(Rejection::TooManyLoops)?;
        if ask.heard {
            sound.viewers.set(peer, true);
        }
        let entity_owner = sound.post.entity.and_then(|entity| self.entities.get(&entity)?.owner);
        let orphan = sound.owner == PeerId::SERVER
            && sound.outlives_owner
            && entity_owner.is_none_or(|owner| owner == peer);
        let (owner, ending) = (sound.owner, sound.ending);
        self.seats.send(peer, &Down::Accepted(id.number));
        if orphan {
            self.hand_over(id, peer);
        } else {
            self.seats.send(peer, &Down::Handover(id, owner));
        }
        if let Some((fade, moment)) = ending {
            self.seats.send(peer, &Down::Stop(id, fade, moment));
        }
        self.reconcile(id, peer, Cause::Snapshot);
        Ok(())
    }

    /// Sends a kept sound as it is now.
    pub(super) fn send_start(&mut self, id: SoundId, peer: PeerId, cause: Cause) {
        let Some(sound) = self.sounds.get(&id) else { return };
        let position = sound.range.and(self.position_of(&sound.post));
        let post = WirePost { position, ..sound.post.clone() };
        let start = Start { post, moment: sound.moment, owner: sound.owner, lasting: sound.lasting, cause };
        self.seats.send(peer, &Down::Start(start));
        if let Some((fade, moment)) = sound.ending {
            self.seats.send(peer, &Down::Stop(id, fade, moment));
        }
        if let Some(entity) = sound.post.entity.and_then(|entity| self.entities.get_mut(&entity)) {
            entity.told.set(peer, true);
        }
        self.journal.counts.posts_relayed += 1;
        self.journal.trace(Trace::Relayed(id, peer));
    }

    pub(super) fn stop(&mut self, peer: PeerId, id: SoundId, fade: f32, timing: Timing) {
        let owner = self.sounds.get(&id).map_or(id.poster, |sound| sound.owner);
        if peer != owner && peer != PeerId::SERVER {
            self.journal.counts.changes_refused += 1;
            // The peer may have stopped it there, not knowing yet that it had changed hands.
            if self.sounds.get_mut(&id).is_some_and(|sound| sound.viewers.set(peer, false)) {
                self.unqueue(peer, id);
                self.reconcile(id, peer, Cause::Snapshot);
            }
            return;
        }
        // A stop always takes effect, even one whose time cannot be kept.
        let moment = self.resolve(peer, timing).unwrap_or(Moment::past(self.now));
        if self.sounds.contains_key(&id) {
            return self.end(id, fade, moment);
        }
        self.cancel_deeds(id, moment);
        let poster = self.seats.line(id.poster);
        let mut peers = poster.map(|line| line.recent.receivers_of(id.number)).unwrap_or_default();
        peers.retain(|&peer| peer != id.poster && !self.unqueue(peer, id));
        peers.push(id.poster);
        self.seats.send_to(&peers, &Down::Stop(id, fade, moment));
    }

    pub(super) fn end_now(&mut self, id: SoundId) {
        self.end(id, 0.0, Moment::past(self.now));
    }

    /// Stops a kept sound everywhere. Until a scheduled stop comes, joiners get both the sound and the stop.
    pub(super) fn end(&mut self, id: SoundId, fade: f32, moment: Moment) {
        let pending = moment.scheduled && moment.time > self.now;
        let Some(sound) = self.sounds.get_mut(&id) else { return };
        if pending && sound.ending.is_some_and(|ending| ending.1.time <= moment.time) {
            return;
        }
        sound.ending = Some((fade, moment));
        let (mut peers, expiry) = (sound.viewers.clone(), sound.expiry);
        peers.set(sound.owner, true);
        self.seats.send_to(&peers, &Down::Stop(id, fade, moment));
        self.cancel_deeds(id, moment);
        if !pending {
            self.forget(id);
        } else if expiry.is_none_or(|expiry| expiry.0 > moment.time) {
            expiry.and_then(|expiry| self.timers.remove(&expiry));
            let expiry = self.set_timer(moment.time, Timer::Expire(id));
            self.sounds.entry(id).and_modify(|sound| sound.expiry = Some(expiry));
        }
    }

    /// Drops a kept sound without a word to anyone.
    pub(super) fn forget(&mut self, id: SoundId) {
        let Some(sound) = self.sounds.remove(&id) else { return };
        self.owned.remove(&(sound.owner, id));
        sound.expiry.and_then(|expiry| self.timers.remove(&expiry));
        sound.viewers.iter().for_each(|&peer| _ = self.unqueue(peer, id));
        self.twins.ended(&sound.post, self.now, sound.lasting && !self.seats.present.has(sound.owner));
        if let Some(entity) = sound.post.entity.and_then(|entity| self.entities.get_mut(&entity)) {
            entity.sounds.retain(|&other| other != id);
        }
    }

    pub(super) fn adjust(&mut self, peer: PeerId, id: SoundId, mut adjustment: Adjustment) {
        let Some(sound) = self.sounds.get(&id) else { return };
        if let (Adjustment::Volume(volume, _), false) = (&mut adjustment, peer == PeerId::SERVER) {
            *volume = super::posts::within_a_clients_volume(*volume);
        }
        let too_far = match (adjustment, self.bank.events.get(sound.post.event)) {
            (Adjustment::Position(_), _) if sound.range.is_none() || sound.post.entity.is_some() => return,
            (Adjustment::Position(position), Some(event)) => self.too_far(peer, event, Some(position)),
            _ => false,
        };
        if too_far || peer != sound.owner && peer != PeerId::SERVER {
            self.journal.counts.changes_refused += 1;
            return;
        }
        let follows_pitch =
            self.bank.events.get(sound.post.event).is_some_and(|event| runs_at_its_pitch(event, &self.bank));
        self.sounds.entry(id).and_modify(|sound| {
            if let (Adjustment::Pitch(pitch), true) = (adjustment, follows_pitch) {
                sound.keep_place(pitch, self.now);
            }
            adjustment.apply_to(&mut sound.post);
        });
        if matches!(adjustment, Adjustment::Position(_)) {
            self.review_sound(id);
        }
        for &viewer in self.sounds[&id].viewers.iter().filter(|&&viewer| viewer != peer) {
            self.seats.send(viewer, &Down::Adjust(id, adjustment));
        }
    }

    pub(super) fn hand_over(&mut self, id: SoundId, owner: PeerId) {
        let Some(sound) = self.sounds.get_mut(&id).filter(|sound| sound.owner != owner) else { return };
        let earlier = std::mem::replace(&mut sound.owner, owner);
        self.owned.remove(&(earlier, id));
        self.owned.insert((owner, id));
        let mut peers = sound.viewers.clone();
        peers.set(earlier, true);
        peers.set(id.poster, id.poster == owner || peers.has(id.poster));
        self.seats.send_to(&peers, &Down::Handover(id, owner));
        self.reconcile(id, earlier, Cause::Approached);
        self.reconcile(id, owner, Cause::Approached);
    }

    /// Stops a client's loops or passes them to the server, as their events say: all, or those of one scene.
    pub(super) fn orphan_sounds(&mut self, owner: PeerId, scene: Option<Id>) {
        for id in self.all_sounds_of(owner).collect::<Vec<_>>() {
            let sound = &self.sounds[&id];
            if scene.is_some() && sound.post.scene != scene {
                continue;
            }
            if sound.lasting && !sound.outlives_owner {
                self.end_now(id);
            } else {
                self.hand_over(id, PeerId::SERVER);
            }
        }
    }
}
