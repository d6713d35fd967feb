//! A post's way through the server: checked, merged with its twin, and relayed or kept.

use cuewire_dsp::Decibels;
use cuewire_model::bank::Event;
use cuewire_model::session::PeerId;
use glam::Vec3;

use super::Server;
use super::budget::Item;
use super::index::PeerSet;
use super::rules::{ClientPost, ask_game};
use crate::journal::{Trace, Withheld};
use crate::notice::Rejection;
use crate::wire::{Ask, Audience, Down, Moment, SoundId, Way, WirePost, on_tick};

/// The most loops and pending posts in a session. A snapshot of them all fits a peer's queue.
const MAX_SOUNDS: usize = 16_384;
/// How many of them clients cannot take from the server.
const SERVERS_SHARE: usize = 2048;
/// How many of its latest one-shots a client can stop for everyone, and how many the server can.
const STOPPABLE: [usize; 2] = [256, 4096];

/// The most that a client adds to an event's level for others, so that none can deafen them.
pub(super) fn within_a_clients_volume(volume: Decibels) -> Decibels {
    Decibels(volume.0.min(12.0))
}

impl Server {
    pub(super) fn consider(&mut self, peer: PeerId, mut ask: Ask) {
        // Whatever the message says, its poster is whoever sent it.
        ask.post.id.poster = peer;
        let (id, bank) = (ask.post.id, self.bank.clone());
        let outcome = match bank.events.get(ask.post.event) {
            Some(event) => self.accept(ask, event),
            None => {
                self.journal.counts.unknown_events += 1;
                Err(Rejection::UnknownEvent)
            }
        };
        if let Err(why) = outcome {
            self.reject(id, why);
        }
    }

    pub(super) fn reject(&mut self, id: SoundId, why: Rejection) {
        self.journal.counts.posts_rejected += 1;
        self.journal.trace(Trace::Rejected(id, why.clone()));
        self.seats.send(id.poster, &Down::Rejected(id.number, why));
    }

    fn accept(&mut self, mut ask: Ask, event: &Event) -> Result<(), Rejection> {
        let (id, peer) = (ask.post.id, ask.post.id.poster);
        if self.sounds.contains_key(&id) {
            return self.take_back(&ask);
        }
        if ask.again && event.net.outlives_owner {
            return Err(Rejection::Gone);
        }
        if event.endless && !ask.lasting {
            return Err(Rejection::Endless);
        }
        let moment = self.resolve(peer, ask.timing)?;
        let kept = ask.lasting || moment.scheduled || event.net.resume_seconds > 0.0;
        if peer != PeerId::SERVER {
            self.check_rates(peer, event)?;
            if let Err(why) = self.check_rights(&ask, event) {
                return self.doubt(&ask.post, why);
            }
            self.check_limits(&ask, event, moment)?;
            if let Some(validator) = &mut self.rules.validator {
                ask_game(|| validator(&ClientPost { ask: &ask, event: &event.name }))
                    .map_err(Rejection::Vetoed)?;
            }
            ask.post.volume = within_a_clients_volume(ask.post.volume);
        }
        ask.post.time = on_tick(ask.post.time.min(self.now));
        if event.spatial.is_none() {
            // It would tell every peer where the poster is.
            ask.post.position = None;
        }
        if self.merge(&ask, event, kept) {
            return Ok(());
        }
        if kept && self.sounds.len() + if peer == PeerId::SERVER { 0 } else { SERVERS_SHARE } >= MAX_SOUNDS {
            return Err(Rejection::TooManyLoops);
        }
        if ask.lasting || !ask.heard {
            self.seats.send(peer, &Down::Accepted(id.number));
        }
        let deeds = if ask.again { Vec::new() } else { self.deeds_of(&ask.post, event, moment) };
        if kept {
            self.twins.insert(&ask.post, None, self.now);
            self.keep(ask, event, moment);
        } else {
            let mut told = PeerSet::default();
            self.relay(&ask, event, &mut told);
            self.twins.insert(&ask.post, Some(told), self.now);
        }
        deeds.into_iter().for_each(|deed| self.schedule(deed));
        Ok(())
    }

    fn check_rates(&mut self, peer: PeerId, event: &Event) -> Result<(), Rejection> {
        let (now, rate) = (self.now, self.rules.max_post_rate_hz);
        let line = self.seats.line_mut(peer).ok_or(Rejection::Gone)?;
        // A second's worth may come at once, since a resend bunches posts that were made evenly.
        let within_event = event.net.max_rate_hz.map(f64::from).is_none_or(|rate| {
            line.posts_by_event.entry(event.id).or_default().take(1.0, now, rate, rate.max(1.0))
        });
        (within_event && line.posts.take(1.0, now, rate, rate.max(1.0)))
            .then_some(())
            .ok_or(Rejection::TooFrequent)
    }

    fn check_rights(&self, ask: &Ask, event: &Event) -> Result<(), Rejection> {
        let owner = ask.post.entity.and_then(|entity| self.entities.get(&entity)?.owner);
        if event.net.server_only {
            Err(Rejection::ServerOnly)
        } else if owner.is_some_and(|owner| owner != ask.post.id.poster) {
            Err(Rejection::NotOwner)
        } else {
            Ok(())
        }
    }

    fn check_limits(&self, ask: &Ask, event: &Event, moment: Moment) -> Result<(), Rejection> {
        let peer = ask.post.id.poster;
        let (seat, line) = self.seats.get(peer).zip(self.seats.line(peer)).ok_or(Rejection::Gone)?;
        let kept = ask.lasting || moment.scheduled || event.net.resume_seconds > 0.0;
        if matches!(&ask.audience, Audience::Group(group) if !seat.groups.contains(group)) {
            Err(Rejection::NotInGroup)
        } else if line.ready_since(ask.post.scene).is_none() {
            Err(Rejection::NotInScene)
        } else if [ask.post.position, self.position_of(&ask.post)]
            .into_iter()
            .any(|at| self.too_far(peer, event, at))
        {
            Err(Rejection::TooFar)
        } else if kept && self.has_too_many_sounds(peer) {
            Err(Rejection::TooManyLoops)
        } else if !kept && self.now.seconds_since(ask.post.time) > self.habits.max_post_age {
            Err(Rejection::Untimely)
        } else {
            Ok(())
        }
    }

    /// One-shots that have started are kept a while longer, and count for an eighth.
    fn has_too_many_sounds(&self, peer: PeerId) -> bool {
        let most = self.rules.max_loops_per_peer;
        self.sounds_of(peer).count() >= most || self.all_sounds_of(peer).count() / 8 >= most
    }

    /// A client whose listener is unknown is too far from everywhere, or it could lift the limit by not telling.
    pub(super) fn too_far(&self, peer: PeerId, event: &Event, position: Option<Vec3>) -> bool {
        let limit = event.net.max_post_distance.or(self.rules.max_post_distance);
        let (Some(limit), Some(position), Some(line)) = (limit, position, self.seats.line(peer)) else {
            return false;
        };
        peer != PeerId::SERVER && (line.listeners.is_empty() || line.distance_to(position) > limit)
    }

    /// Where the server knows a post's entity to be, or else where the post says that it is.
    pub(super) fn position_of(&self, post: &WirePost) -> Option<Vec3> {
        let tracked = post.entity.and_then(|entity| self.entities.get(&entity)?.motion);
        tracked.map(|motion| motion.pose.position).or(post.position)
    }

    /// Sends a one-shot to every peer that should hear it and is not in `told`, which a keyed post adds to.
    pub(super) fn relay(&mut self, ask: &Ask, event: &Event, told: &mut PeerSet) {
        let mut post = ask.post.clone();
        let (id, range) = (post.id, event.spatial.as_ref().map(|spatial| spatial.far));
        let place = range.zip(self.position_of(&post));
        post.position = post.position.or(place.map(|place| place.1));
        if let Some(entity) = post.entity {
            self.note_one_shot(entity, range, post.position);
        }

        let mut peers = std::mem::take(&mut self.receivers);
        match place.filter(|_| self.rules.culling) {
            Some((range, centre)) => {
                self.seats.index.search(centre, range, &mut peers);
                peers.extend_from_slice(&self.seats.unplaced);
            }
            None => self.seats.present[..].clone_into(&mut peers),
        }
        let needs_copy = |peer: PeerId| !(told.has(peer) || ask.heard && peer == id.poster);
        peers.retain(|&peer| needs_copy(peer) && self.allowed(peer, &post, &ask.audience).is_ok());
        if self.journal.trace.is_some() {
            for &peer in self.seats.present.iter().filter(|&&peer| needs_copy(peer) && !peers.contains(&peer))
            {
                let why = self.allowed(peer, &post, &ask.audience).err().unwrap_or(Withheld::Culled);
                self.journal.trace(Trace::Withheld(id, peer, why));
            }
        }
        if post.key.is_some() {
            peers.iter().chain(ask.heard.then_some(&id.poster)).for_each(|&peer| _ = told.set(peer, true));
        }
        if let Some(entity) = post.entity.and_then(|entity| self.entities.get_mut(&entity)) {
            peers.iter().chain([&id.poster]).for_each(|&peer| _ = entity.told.set(peer, true));
        }

        let way = if event.net.unreliable { Way::Repeated } else { Way::Reliable };
        let message = std::sync::Arc::new(Down::Post(post));
        for &peer in &peers {
            self.offer(
                peer,
                event.priority,
                place.map(|place| place.1),
                Item::Post(id, message.clone(), way),
            );
        }
        if let Some(line) = self.seats.line_mut(id.poster) {
            line.recent.push(id.number, &peers, STOPPABLE[usize::from(id.poster == PeerId::SERVER)]);
        }
        self.receivers = peers;
    }
}
