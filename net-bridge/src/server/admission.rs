//! Peers' comings and goings: who is admitted, their snapshots and scenes, and what becomes of a peer that goes.

use cuewire_dsp::SessionTime;
use cuewire_model::Id;
use cuewire_model::session::{Peer, PeerId};
use rustc_hash::FxHashSet;

use super::Server;
use super::peers::Presence;
use super::rules::{Applicant, ask_game};
use crate::notice::{Ending, SessionNotice};
use crate::transport::{Connection, Delivery, Hangup};
use crate::wire::{Capabilities, Down, Extension, HAS_VOICE_CHAT, Hello, Listeners, Unpacker, Up, Welcome};

/// Seconds for which a lost peer's id, groups and entities are kept for it.
const RETURN_TIME: f64 = 60.0;
/// Seconds of silence after which a peer counts as crashed, if another comes with its ticket. It pings five times in
/// as long.
const CRASH_SILENCE: f64 = 1.0;

/// A hello with the ticket of a peer that may or may not be alive.
#[derive(Debug)]
pub(super) struct Undecided {
    connection: Connection,
    hello: Hello,
    since: SessionTime,
}

impl Server {
    pub fn connected(&mut self, connection: Connection) {
        self.undecided.retain(|undecided| undecided.connection != connection);
        self.connections.open(connection, self.cx.now);
    }

    pub fn disconnected(&mut self, connection: Connection, hangup: Hangup) {
        let (Some(peer), counts) = (self.connections.lose(connection), &mut self.cx.journal.counts) else {
            return;
        };
        match (hangup, peer) {
            (Hangup::BadMessage, _) => counts.malformed_messages += 1,
            (_, Some(_)) => counts.peers_lost += 1,
            (_, None) => counts.connections_refused += 1,
        }
        peer.inspect(|&peer| self.depart(peer, Ending::Transport(hangup)));
    }

    /// A message that failed authentication costs its sender as much as an empty one.
    pub fn discarded(&mut self, connection: Connection) {
        self.cx.journal.counts.messages_discarded += 1;
        self.received(connection, Delivery::Unreliable, &[]);
    }

    /// For a packet that may have waited so many seconds for the game's frame.
    pub fn received_after(
        &mut self,
        waited: Option<f64>,
        from: Connection,
        delivery: Delivery,
        packet: &[u8],
    ) {
        self.connections.waited = waited;
        self.received(from, delivery, packet);
    }

    pub fn received(&mut self, connection: Connection, delivery: Delivery, packet: &[u8]) {
        if let Err(cause) = self.read(connection, delivery, packet) {
            self.close(connection, cause);
        }
    }

    fn read(&mut self, connection: Connection, delivery: Delivery, packet: &[u8]) -> Result<(), Ending> {
        let now = self.cx.now;
        let mut unpacker = Unpacker::new(packet, self.cx.rules.bounds, now);
        // A packet counts too, or empty ones and copies would be free.
        self.connections.charge(connection, 1.0 + packet.len() as f64 / 256.0, now)?;
        while let Some((message, bytes, peer)) =
            self.connections.read(connection, delivery, &mut unpacker, now)?
        {
            match (peer, message) {
                (Some(peer), message) => {
                    if matches!(message, Up::Ask(_)) {
                        self.cx.journal.counts.posts_received += 1;
                        self.cx.journal.counts.post_bytes_received += bytes as u64;
                    }
                    self.handle(peer, message);
                }
                (None, Up::Hello(hello)) if self.undecided.iter().all(|it| it.connection != connection) => {
                    self.greet(Undecided { connection, hello, since: now })?
                }
                (None, Up::OtherVersion(version)) => return Err(Ending::Version(version)),
                // It has overtaken the hello.
                (None, _) if delivery == Delivery::Unreliable => {}
                (None, _) => return Err(Ending::Malformed("the first message is not a hello".into())),
            }
        }
        Ok(())
    }

    /// Finds out whether a hello is from a peer that has been here. One that was restarted has a new token, and is
    /// known by its ticket once its earlier connection has proved dead.
    fn greet(&mut self, greeting: Undecided) -> Result<(), Ending> {
        let (peers, Undecided { connection, hello, since }) = (&self.cx.peers, &greeting);
        if let Some(peer) = peers.with_token(hello.token) {
            return self.admit(*connection, hello, Some(peer), false);
        }
        // Only from version 2 on can it be told where to go on numbering its posts.
        let earlier = peers.with_ticket(hello).filter(|_| hello.capabilities.is_some());
        let last_heard =
            earlier.and_then(|peer| self.connections.last_heard(peers.presence(peer)?.connection()?));
        match last_heard {
            Some(heard) if heard > *since => self.admit(*connection, hello, None, false),
            Some(heard) if self.cx.now.seconds_since(heard) < CRASH_SILENCE => {
                self.undecided.push(greeting);
                Ok(())
            }
            _ => self.admit(*connection, hello, earlier, earlier.is_some()),
        }
    }

    pub(super) fn greet_undecided(&mut self) {
        for greeting in std::mem::take(&mut self.undecided) {
            let connection = greeting.connection;
            if self.connections.last_heard(connection).is_some()
                && let Err(cause) = self.greet(greeting)
            {
                self.close(connection, cause);
            }
        }
    }

    fn admit(
        &mut self,
        connection: Connection,
        hello: &Hello,
        returning: Option<PeerId>,
        restarted: bool,
    ) -> Result<(), Ending> {
        let (name_id, peers) = (Id::of(&hello.name), &self.cx.peers);
        if hello.name == "server"
            || !hello.name.is_empty() && self.cx.rules.name.as_deref().map(Id::of) == Some(name_id)
        {
            return Err(Ending::Refused("that name is the server's".into()));
        }
        let replaces = returning.is_some_and(|peer| peers.present().has(peer));
        if !replaces && peers.present().len() > self.cx.rules.max_peers {
            return Err(Ending::Full);
        }
        let known = returning.or_else(|| peers.reserved_for(name_id));
        let peer = known.or_else(|| self.free_id()).ok_or(Ending::Full)?;
        let mut applicant = Applicant {
            peer,
            hello,
            is_returning: returning.is_some(),
            groups: Vec::new(),
            listeners: Listeners::new(),
        };
        if let Some(hook) = &mut self.cx.rules.admission {
            ask_game(|| hook(&mut applicant)).map_err(Ending::Refused)?;
        }
        match known {
            // The server may not have noticed yet that the earlier connection is dead.
            Some(_) => self.expel(peer, Ending::Transport(Hangup::TimedOut)),
            None => self.reserve(peer, name_id),
        }

        let cx = &mut self.cx;
        cx.peers.identify(peer, hello);
        applicant.groups.into_iter().for_each(|group| cx.peers.set_group(peer, group, true));
        if !applicant.listeners.is_empty() {
            cx.peers.supply_listeners(peer, applicant.listeners);
        }
        let withheld = if cx.keeps_standby { Capabilities::NONE } else { Capabilities::STANDBY };
        let capabilities = hello.capabilities.map(|its| its.known().without(withheld));
        cx.peers
            .arrive(peer, Presence::of_client(connection, cx.now, hello, capabilities.unwrap_or_default()));
        self.awaited.retain(|&awaited| awaited != peer);
        self.connections.admit(connection, peer);
        cx.journal.tell(SessionNotice::PeerJoined { peer, name: hello.name.clone() });
        self.compare_banks(peer, None);
        let next_number = self.cx.peers.next_number(peer).filter(|_| restarted);
        let lineage = Some(self.cx.lineage).filter(|_| self.cx.peers.has(peer, Capabilities::LINEAGE));
        let extension = capabilities.map(|capabilities| Extension { capabilities, next_number, lineage });
        let welcome = Welcome { peer, extension, ..self.own_welcome() };
        self.cx.peers.send(peer, &Down::Welcome(welcome));
        self.send_snapshot(peer, None);
        Ok(())
    }

    /// That of the server's own game.
    pub fn own_welcome(&self) -> Welcome {
        let (cx, lineage) = (&self.cx, Some(self.cx.lineage));
        let extension = Some(Extension { capabilities: Capabilities::ALL, next_number: None, lineage });
        let (fingerprint, bounds) = (cx.bank.fingerprint, cx.rules.bounds);
        Welcome { peer: PeerId::SERVER, fingerprint, seed: cx.seed, time: cx.now, bounds, extension }
    }

    /// Tells the server's game if a peer's bank, which may be `new`, has come to differ from its own.
    pub(super) fn compare_banks(&mut self, peer: PeerId, new: Option<u64>) {
        let (cx, is_client) = (&mut self.cx, peer != PeerId::SERVER);
        if is_client
            && cx.peers.presence_mut(peer).is_some_and(|it| it.compare_banks(new, cx.bank.fingerprint))
        {
            cx.journal.tell(SessionNotice::BankMismatch { peer });
        }
    }

    fn free_id(&self) -> Option<PeerId> {
        let posters: FxHashSet<_> = self.sounds.ids().map(|sound| sound.poster).collect();
        self.cx.peers.free_id(|peer| posters.contains(&peer))
    }

    /// Gives an id to a name, clear of all that an earlier peer left under it.
    fn reserve(&mut self, peer: PeerId, name: Id) {
        self.retire(peer);
        self.sounds.end_posted_by(&mut self.cx, &mut self.entities, peer);
        self.cx.peers.reserve(peer, name);
    }

    /// The id of a peer, which is set aside if the peer is named and has yet to join.
    pub(super) fn id_for(&mut self, wanted: Peer) -> Option<PeerId> {
        self.cx.peers.find(wanted).or_else(|| {
            let Peer::Named(name) = wanted else { return None };
            self.free_id().inspect(|&peer| self.reserve(peer, name))
        })
    }

    /// Sends the snapshot of the session, or of a scene with the number of the peer's visit.
    pub(super) fn send_snapshot(&mut self, peer: PeerId, visit: Option<(&str, u16)>) {
        let Self { cx, entities, sounds, .. } = self;
        let scene = visit.map(|visit| visit.0.to_owned());
        cx.journal.tell(SessionNotice::SnapshotStarted { peer, scene: scene.clone() });
        cx.peers.send(peer, &Down::SnapshotBegins(visit.map(|(name, number)| (Id::of(name), number))));
        if visit.is_none() {
            cx.tempo.inspect(|&tempo| cx.peers.send(peer, &Down::Tempo(tempo)));
            entities.send_values(cx, peer, None, true);
            sounds.send_paused_buses(cx, peer);
            self.ducks.send(cx, peer);
        }
        sounds.survey(cx, entities, peer, visit.is_none());
        if visit.is_none() {
            self.send_standby(peer);
        }
        self.cx.peers.send(peer, &Down::SnapshotEnds);
        self.cx.journal.tell(SessionNotice::SnapshotSent { peer, scene });
    }

    pub(super) fn enter_scene(&mut self, peer: PeerId, name: &str, number: u16) {
        self.leave_scene(peer, Id::of(name));
        let Some(presence) = self.cx.peers.presence_mut(peer) else { return };
        if !presence.enter_scene(name, self.cx.now) {
            return self.expel(peer, Ending::Malformed("it is ready in too many scenes".into()));
        }
        self.cx.journal.tell(SessionNotice::PeerReady { peer, scene: name.to_owned() });
        self.send_snapshot(peer, Some((name, number)));
    }

    pub(super) fn leave_scene(&mut self, peer: PeerId, scene: Id) {
        let Self { cx, entities, sounds, .. } = self;
        let Some(name) = cx.peers.presence_mut(peer).and_then(|presence| presence.leave_scene(scene)) else {
            return;
        };
        if peer != PeerId::SERVER {
            sounds.orphan(cx, entities, peer, Some(scene));
        }
        sounds.survey(cx, entities, peer, false);
        cx.journal.tell(SessionNotice::PeerLeftScene { peer, scene: name });
    }

    /// Ends a peer's connection, if it has one.
    pub(super) fn expel(&mut self, peer: PeerId, cause: Ending) {
        if let Some(connection) = self.cx.peers.presence(peer).and_then(Presence::connection) {
            self.close(connection, cause);
        }
    }

    pub(super) fn close(&mut self, connection: Connection, cause: Ending) {
        let (Some(peer), counts) = (self.connections.close(connection, &cause), &mut self.cx.journal.counts)
        else {
            return;
        };
        match cause {
            Ending::Malformed(_) => counts.malformed_messages += 1,
            Ending::Flood => counts.floods += 1,
            Ending::TooSlow => counts.slow_peers += 1,
            _ => counts.connections_refused += u64::from(peer.is_none()),
        }
        if let Some(peer) = peer {
            self.depart(peer, cause);
        }
    }

    fn depart(&mut self, peer: PeerId, cause: Ending) {
        self.cx.peers.depart(peer, self.cx.now);
        if HAS_VOICE_CHAT {
            self.voices.lose(&mut self.cx, peer);
        }
        self.cx.peers.mail().note_news();
        self.entities.lose_sight_of(peer);
        self.sounds.lose_sight_of(peer);
        self.sounds.orphan(&mut self.cx, &mut self.entities, peer, None);
        if !matches!(cause, Ending::Transport(_) | Ending::TooSlow) {
            self.retire(peer);
        }
        self.propagate();
        self.cx.journal.tell(SessionNotice::PeerDisconnected { peer, cause });
    }

    /// Forgets a peer that is not coming back. What it claimed ends with it, or with the last loop that is left on that.
    fn retire(&mut self, peer: PeerId) {
        if !self.cx.peers.remove(peer) {
            return;
        }
        for (entity, claimed) in self.entities.left_by(peer) {
            let sounds = self.entities.sounds(entity).into_iter().any(|sound| self.sounds.is_playing(sound));
            if claimed && !sounds {
                self.despawn(entity, None);
                continue;
            }
            self.set_owner(entity, None, false);
            if claimed {
                self.entities.abandon(entity);
            }
        }
    }

    pub(super) fn sweep_connections(&mut self) {
        for connection in self.connections.overdue(self.cx.now) {
            self.close(connection, Ending::Transport(Hangup::TimedOut));
        }
        let gone = self.cx.peers.away_since_before(self.cx.now.plus_seconds(-RETURN_TIME));
        gone.into_iter().for_each(|peer| self.retire(peer));
    }
}
