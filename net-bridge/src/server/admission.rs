//! Connections: who is admitted, what they may send, and what becomes of a peer that goes.

use cuewire_dsp::SessionTime;
use cuewire_model::Id;
use cuewire_model::session::{Peer, PeerId};

use super::Server;
use super::bucket::Bucket;
use super::rules::{Applicant, ask_game};
use super::seats::{Line, Seat};
use crate::notice::{Ending, SessionNotice};
use crate::transport::{Connection, Delivery, Hangup};
use crate::wire::{Down, Hello, Listeners, MAX_PEER_ID, Serials, Timing, Unpacker, Up, Welcome};

/// Seconds in which a connection must be admitted.
const HELLO_TIME: f64 = 5.0;
/// Seconds for which a lost peer's id, groups and entities are kept for it.
const SEAT_TIME: f64 = 60.0;
/// Seconds' worth of its message rate that a peer may send at once, as it does after a stall.
const BURST_SECONDS: f64 = 4.0;
/// What a message that makes the server look at every loop counts as.
const SURVEY_COST: f64 = 100.0;

#[derive(Debug)]
pub(super) struct Link {
    peer: Option<PeerId>,
    since: SessionTime,
    serials: Serials,
    sent: Bucket,
}

impl Server {
    pub fn connected(&mut self, connection: Connection) {
        self.closing.retain(|closing| closing.0 != connection);
        let link = Link { peer: None, since: self.now, serials: Serials::default(), sent: Bucket::default() };
        self.links.insert(connection, link);
    }

    pub fn disconnected(&mut self, connection: Connection, hangup: Hangup) {
        if self.closing.extract_if(.., |closing| closing.0 == connection).count() > 0 {
            return;
        }
        let (peer, counts) =
            (self.links.remove(&connection).and_then(|link| link.peer), &mut self.journal.counts);
        match (hangup, peer) {
            (Hangup::BadMessage, _) => counts.malformed_messages += 1,
            (_, Some(_)) => counts.peers_lost += 1,
            (_, None) => counts.connections_refused += 1,
        }
        if let Some(peer) = peer {
            self.depart(peer, Ending::Transport(hangup));
        }
    }

    /// A message that failed authentication costs its sender as much as an empty one.
    pub fn discarded(&mut self, connection: Connection) {
        self.journal.counts.messages_discarded += 1;
        self.received(connection, Delivery::Unreliable, &[]);
    }

    pub fn received(&mut self, connection: Connection, delivery: Delivery, packet: &[u8]) {
        let mut unpacker = Unpacker::new(packet, self.seats.bounds, self.now);
        let rate = self.rules.max_message_rate_hz;
        // A packet counts too, or empty ones and copies would be free.
        let mut cost = 1.0 + packet.len() as f64 / 256.0;
        while let Some(link) = self.links.get_mut(&connection) {
            if !link.sent.take(cost, self.now, rate, (rate * BURST_SECONDS).max(4.0 * SURVEY_COST)) {
                return self.close(connection, Ending::Flood);
            }
            let (message, bytes) = match unpacker.next::<Up>(&mut link.serials) {
                Ok(Some(next)) => next,
                Ok(None) => return,
                Err(fault) => return self.close(connection, Ending::Malformed(fault.to_string())),
            };
            if delivery == Delivery::Unreliable && !may_be_unreliable(&message) {
                return self.close(connection, Ending::Malformed("it must be sent reliably".into()));
            }
            cost = match &message {
                Up::Ready(..) | Up::Leave(_) => SURVEY_COST,
                Up::Listeners(_, listeners) if listeners.is_empty() => SURVEY_COST,
                _ => 1.0,
            };
            match (link.peer, message) {
                (_, Up::Ping(id)) => self.pongs.push((connection, id, self.now)),
                (Some(peer), message) => {
                    if matches!(message, Up::Ask(_)) {
                        self.journal.counts.posts_received += 1;
                        self.journal.counts.post_bytes_received += bytes as u64;
                    }
                    self.handle(peer, message);
                }
                (None, Up::Hello(hello)) => {
                    if let Err(ending) = self.admit(connection, &hello) {
                        self.close(connection, ending);
                    }
                }
                (None, Up::OtherVersion(version)) => self.close(connection, Ending::Version(version)),
                // It has overtaken the hello.
                (None, _) if delivery == Delivery::Unreliable => {}
                (None, _) => {
                    self.close(connection, Ending::Malformed("the first message is not a hello".into()))
                }
            }
        }
    }

    fn admit(&mut self, connection: Connection, hello: &Hello) -> Result<(), Ending> {
        let name_id = Id::of(&hello.name);
        if hello.name == "server" || !hello.name.is_empty() && self.rules.name == Some(name_id) {
            return Err(Ending::Refused("that name is the server's".into()));
        }
        let returning = self.seats.iter().find(|(_, seat)| hello.token != 0 && seat.token == hello.token);
        let replaces = returning.is_some_and(|(_, seat)| seat.line.is_some());
        if !replaces && self.seats.present.len() > self.rules.max_peers {
            return Err(Ending::Full);
        }
        let kept_for_name =
            |seat: &Seat| seat.line.is_none() && seat.away_since.is_none() && seat.name_id == name_id;
        let known = returning
            .or_else(|| self.seats.iter().find(|(_, seat)| kept_for_name(seat)))
            .map(|found| found.0);
        let peer = known.or_else(|| self.free_id()).ok_or(Ending::Full)?;
        let mut applicant = Applicant { peer, hello, groups: Vec::new(), listeners: Listeners::new() };
        if let Some(hook) = &mut self.rules.admission {
            ask_game(|| hook(&mut applicant)).map_err(Ending::Refused)?;
        }
        match known {
            // The server may not have noticed yet that the earlier connection is dead.
            Some(_) => self.expel(peer, Ending::Transport(Hangup::TimedOut)),
            None => self.vacate(peer),
        }

        let other_bank = hello.fingerprint != 0 && hello.fingerprint != self.bank.fingerprint;
        let mut line = Line::new(Some(connection), self.now, true);
        (line.other_bank, line.reported.1) = (other_bank, hello.listeners.clone());
        self.lead = self.lead.max(line.lead.min(self.rules.max_lead));
        let seat = self.seats.place(peer).get_or_insert_default();
        (seat.name, seat.name_id, seat.token) = (hello.name.clone(), name_id, hello.token);
        (seat.away_since, seat.line) = (None, Some(line));
        seat.groups.retain(|group| !applicant.groups.contains(group));
        seat.groups.extend(applicant.groups);
        if !applicant.listeners.is_empty() {
            seat.supplied = applicant.listeners;
        }
        self.seats.present.set(peer, true);
        self.seats.relocate(peer);
        if let Some(link) = self.links.get_mut(&connection) {
            link.peer = Some(peer);
        }

        self.journal.tell(SessionNotice::PeerJoined { peer, name: hello.name.clone() });
        if other_bank {
            self.journal.tell(SessionNotice::BankMismatch { peer });
        }
        self.seats.send(peer, &Down::Welcome(self.welcome(peer)));
        self.send_snapshot(peer, None);
        Ok(())
    }

    pub fn welcome(&self, peer: PeerId) -> Welcome {
        let (fingerprint, bounds) = (self.bank.fingerprint, self.seats.bounds);
        Welcome { peer, fingerprint, seed: self.seed, time: self.now, bounds }
    }

    /// Ids come in turn, so that a stale one is slow to name someone else. The id of a peer whose loops live on is
    /// taken only when there is no other, and the seat of a lost peer last of all.
    fn free_id(&self) -> Option<PeerId> {
        let in_turn = (0..MAX_PEER_ID).map(|step| PeerId((self.last_seated.0 + step) % MAX_PEER_ID + 1));
        let mut empty = in_turn.filter(|&peer| self.seats.get(peer).is_none());
        let posters: rustc_hash::FxHashSet<_> = self.sounds.keys().map(|sound| sound.poster).collect();
        let longest_away =
            || self.seats.iter().filter_map(|(peer, seat)| Some((seat.away_since?, peer))).min();
        empty
            .clone()
            .find(|peer| !posters.contains(peer))
            .or_else(|| empty.next())
            .or_else(|| Some(longest_away()?.1))
    }

    /// Clears an id of all that an earlier peer left under it.
    fn vacate(&mut self, peer: PeerId) {
        self.retire(peer);
        let left: Vec<_> = self.sounds.keys().copied().filter(|sound| sound.poster == peer).collect();
        left.into_iter().for_each(|sound| self.end_now(sound));
        self.last_seated = peer;
    }

    /// The seat of a peer, which is set aside if the peer is named and has yet to join.
    pub(super) fn seat_for(&mut self, wanted: Peer) -> Option<PeerId> {
        self.seats.find(wanted).or_else(|| {
            let Peer::Named(name_id) = wanted else { return None };
            let peer = self.free_id()?;
            self.vacate(peer);
            *self.seats.place(peer) = Some(Seat { name_id, ..Seat::default() });
            Some(peer)
        })
    }

    /// Ends a peer's connection, if it has one.
    pub(super) fn expel(&mut self, peer: PeerId, cause: Ending) {
        if let Some(connection) = self.seats.line(peer).and_then(|line| line.connection) {
            self.close(connection, cause);
        }
    }

    pub(super) fn close(&mut self, connection: Connection, cause: Ending) {
        let Some(link) = self.links.remove(&connection) else { return };
        tracing::debug!(?connection, %cause, "closing a connection");
        let counts = &mut self.journal.counts;
        match cause {
            Ending::Malformed(_) => counts.malformed_messages += 1,
            Ending::Flood => counts.floods += 1,
            Ending::TooSlow => counts.slow_peers += 1,
            _ => counts.connections_refused += u64::from(link.peer.is_none()),
        }
        self.closing.push((connection, cause.clone()));
        if let Some(peer) = link.peer {
            self.depart(peer, cause);
        }
    }

    /// Ends the session for every peer.
    pub fn close_all(&mut self) {
        self.closing.extend(self.links.drain().map(|(connection, _)| (connection, Ending::Closed)));
    }

    fn depart(&mut self, peer: PeerId, cause: Ending) {
        self.seats.hang_up(peer);
        self.lose_sight_of(peer);
        self.orphan_sounds(peer, None);
        match (&cause, self.seats.get_mut(peer)) {
            (Ending::Transport(_) | Ending::TooSlow, Some(seat)) => seat.away_since = Some(self.now),
            _ => self.retire(peer),
        }
        self.journal.tell(SessionNotice::PeerDisconnected { peer, cause });
    }

    /// Gives up the seat of a peer that is not coming back.
    fn retire(&mut self, peer: PeerId) {
        if self.seats.place(peer).take().is_some() {
            self.orphan_entities(peer);
        }
    }

    pub(super) fn sweep_connections(&mut self) {
        let silent = |link: &Link| link.peer.is_none() && self.now.seconds_since(link.since) > HELLO_TIME;
        let silent: Vec<_> = self.links.iter().filter(|(_, link)| silent(link)).map(|(&id, _)| id).collect();
        for connection in silent {
            self.close(connection, Ending::Transport(Hangup::TimedOut));
        }
        let gone =
            |seat: &Seat| seat.away_since.is_some_and(|since| self.now.seconds_since(since) > SEAT_TIME);
        let gone: Vec<_> = self.seats.iter().filter(|(_, seat)| gone(seat)).map(|(peer, _)| peer).collect();
        gone.into_iter().for_each(|peer| self.retire(peer));
    }
}

fn may_be_unreliable(message: &Up) -> bool {
    match message {
        Up::Ask(ask) => !ask.lasting && matches!(ask.timing, Timing::Now(_)),
        Up::Ping(_) | Up::Report { .. } | Up::Listeners(..) | Up::Motion(_) => true,
        _ => false,
    }
}
