//! The peers that the server knows: who they are, where they listen, and the sending of messages to them.

mod budget;
mod index;
mod mail;
mod presence;
mod recent;
mod standby;

use cuewire_dsp::SessionTime;
use cuewire_model::Id;
use cuewire_model::session::{Peer, PeerId};
use glam::Vec3;

pub(super) use self::budget::Item;
use self::index::ListenerIndex;
pub(super) use self::index::PeerSet;
use self::mail::Mail;
pub(super) use self::presence::Presence;
use self::standby::proof_of;
use super::Rules;
use crate::journal::Withheld;
use crate::wire::{
    ACTIONS_POSTER, Audience, Capabilities, Down, Hello, Listeners, MAX_PEER_ID, Message, SoundId, Way,
};

/// What outlasts a peer's connection, so that one that reconnects finds it again.
#[derive(Debug, Default)]
struct PeerState {
    name: String,
    name_id: Id,
    /// See [`proof_of`].
    proof: u64,
    /// It may not use voice chat.
    is_silenced: bool,
    ticket: Vec<u8>,
    groups: Vec<Id>,
    /// From the server's game; they override those that the peer reports.
    supplied: Listeners,
    /// When its connection was lost. With neither this nor a presence, the id is kept for a name that has yet to join.
    away_since: Option<SessionTime>,
    /// One past the number of its latest post.
    next_number: u16,
    presence: Option<Box<Presence>>,
}

impl PeerState {
    fn has_joined(&self) -> bool {
        self.presence.is_some() || self.away_since.is_some()
    }
}

/// A peer's place in a table, taken or not.
fn place<T>(table: &mut Vec<Option<T>>, peer: PeerId) -> &mut Option<T> {
    let index = peer.0 as usize;
    if index >= table.len() {
        // A new host begins with a high id, from which doubling would overshoot the number of ids.
        table.resize_with((index + 1).next_power_of_two(), || None);
    }
    &mut table[index]
}

#[derive(Debug, Default)]
pub(super) struct Peers {
    states: Vec<Option<PeerState>>,
    last_given: u32,
    present: PeerSet,
    /// The present peers with no listener, which are never culled.
    unplaced: PeerSet,
    index: ListenerIndex,
    mail: Mail,
    has_budget: bool,
    lead: f64,
    max_lead: f64,
}

impl Peers {
    /// Only the server's own game.
    pub fn new(rules: &Rules, own: Presence) -> Self {
        let (mail, has_budget) = (Mail::new(rules.bounds), rules.budget_bytes_per_second.is_some());
        let mut peers = Self { mail, has_budget, max_lead: rules.max_lead, ..Self::default() };
        peers.reserve(PeerId::SERVER, Id::default());
        peers.identify(
            PeerId::SERVER,
            &Hello { name: rules.name.clone().unwrap_or("server".into()), ..Hello::default() },
        );
        peers.arrive(PeerId::SERVER, own);
        peers
    }

    fn state(&self, peer: PeerId) -> Option<&PeerState> {
        self.states.get(peer.0 as usize)?.as_ref()
    }

    fn state_mut(&mut self, peer: PeerId) -> Option<&mut PeerState> {
        self.states.get_mut(peer.0 as usize)?.as_mut()
    }

    fn states(&self) -> impl Iterator<Item = (PeerId, &PeerState)> {
        (0..).map(PeerId).zip(&self.states).filter_map(|(peer, state)| Some((peer, state.as_ref()?)))
    }

    pub fn presence(&self, peer: PeerId) -> Option<&Presence> {
        self.state(peer)?.presence.as_deref()
    }

    pub fn presence_mut(&mut self, peer: PeerId) -> Option<&mut Presence> {
        self.state_mut(peer)?.presence.as_deref_mut()
    }

    /// Each present peer, with its name.
    pub fn presences(&self) -> impl Iterator<Item = (PeerId, &str, &Presence)> {
        self.states().filter_map(|(peer, state)| Some((peer, &*state.name, state.presence.as_deref()?)))
    }

    pub fn present(&self) -> &PeerSet {
        &self.present
    }

    pub fn unplaced(&self) -> &PeerSet {
        &self.unplaced
    }

    pub fn index(&self) -> &ListenerIndex {
        &self.index
    }

    pub fn mail(&mut self) -> &mut Mail {
        &mut self.mail
    }

    /// Of several with one name, the one that connected last.
    pub fn find(&self, wanted: Peer) -> Option<PeerId> {
        if let Peer::Id(peer) = wanted {
            return self.state(peer).map(|_| peer);
        }
        let named = self.states().filter(|(peer, state)| wanted.is(*peer, state.name_id));
        named.max_by_key(|(_, state)| state.presence.as_ref().map(|it| it.since())).map(|found| found.0)
    }

    /// Whether a peer is in the session, or has lost its connection and may be back.
    pub fn has_joined(&self, wanted: Peer) -> bool {
        self.find(wanted).and_then(|peer| self.state(peer)).is_some_and(PeerState::has_joined)
    }

    pub fn with_token(&self, token: u64) -> Option<PeerId> {
        let proof = proof_of(token);
        self.states().find(|(_, state)| proof != 0 && state.proof == proof).map(|found| found.0)
    }

    /// The peer with a hello's name and ticket. A ticket that several have is a password, and tells nobody apart.
    pub fn with_ticket(&self, hello: &Hello) -> Option<PeerId> {
        let is_same = |state: &PeerState| state.ticket == hello.ticket && state.name == hello.name;
        let mut found = self.states().filter(|(_, state)| !hello.ticket.is_empty() && is_same(state));
        found.next().filter(|_| found.next().is_none()).map(|found| found.0)
    }

    /// The id that has been set aside for a name.
    pub fn reserved_for(&self, name: Id) -> Option<PeerId> {
        self.states().find(|(_, state)| !state.has_joined() && state.name_id == name).map(|found| found.0)
    }

    /// Ids come in turn, so that a stale one is slow to name someone else. The id of a peer whose loops live on is
    /// taken only when there is no other, and that of a lost peer last of all.
    pub fn free_id(&self, has_sounds: impl Fn(PeerId) -> bool) -> Option<PeerId> {
        let in_turn = (0..MAX_PEER_ID).map(|step| PeerId((self.last_given + step) % MAX_PEER_ID + 1));
        let in_turn = in_turn.filter(|&peer| peer != ACTIONS_POSTER).chain([ACTIONS_POSTER]);
        let mut empty = in_turn.filter(|&peer| self.state(peer).is_none());
        let longest_away = || self.states().filter_map(|(peer, state)| Some((state.away_since?, peer))).min();
        empty
            .clone()
            .find(|&peer| !has_sounds(peer))
            .or_else(|| empty.next())
            .or_else(|| Some(longest_away()?.1))
    }

    /// Gives a free id to a name.
    pub fn reserve(&mut self, peer: PeerId, name_id: Id) {
        *place(&mut self.states, peer) = Some(PeerState { name_id, ..PeerState::default() });
        self.last_given = peer.0;
    }

    /// Notes who a peer says that it is.
    pub fn identify(&mut self, peer: PeerId, hello: &Hello) {
        let state = place(&mut self.states, peer).get_or_insert_default();
        (state.name, state.name_id) = (hello.name.clone(), Id::of(&hello.name));
        (state.proof, state.ticket) = (proof_of(hello.token), hello.ticket.clone());
    }

    pub fn arrive(&mut self, peer: PeerId, presence: Presence) {
        self.raise_lead(presence.lead());
        presence.connection().inspect(|&connection| self.mail.open(peer, connection));
        let state = place(&mut self.states, peer).get_or_insert_default();
        (state.away_since, state.presence) = (None, Some(Box::new(presence)));
        self.present.set(peer, true);
        self.relocate(peer);
    }

    /// Ends a peer's presence, and keeps the rest for its return.
    pub fn depart(&mut self, peer: PeerId, now: SessionTime) {
        let Some(state) = self.state_mut(peer) else { return };
        state.away_since = Some(now);
        let Some(presence) = state.presence.take() else { return };
        self.index.replace(peer, presence.listeners(), &[]);
        self.present.set(peer, false);
        self.unplaced.set(peer, false);
        self.mail.close(peer);
    }

    /// Forgets a peer that has departed, and says whether it was known.
    pub fn remove(&mut self, peer: PeerId) -> bool {
        place(&mut self.states, peer).take().is_some()
    }

    pub fn away_since_before(&self, time: SessionTime) -> Vec<PeerId> {
        let gone = self.states().filter(|(_, state)| state.away_since.is_some_and(|since| since < time));
        gone.map(|found| found.0).collect()
    }

    pub fn next_number(&self, peer: PeerId) -> Option<u16> {
        Some(self.state(peer)?.next_number)
    }

    /// Numbers wrap, and an unreliable post may be overtaken.
    pub fn note_post(&mut self, id: SoundId) {
        if let Some(state) =
            self.state_mut(id.poster).filter(|it| id.number.wrapping_sub(it.next_number) < 1 << 15)
        {
            state.next_number = id.number.wrapping_add(1);
        }
    }

    pub fn set_group(&mut self, peer: PeerId, group: Id, member: bool) {
        if let Some(state) = self.state_mut(peer) {
            state.groups.retain(|&other| other != group);
            state.groups.extend(member.then_some(group));
        }
    }

    pub fn silence(&mut self, peer: PeerId, on: bool) {
        self.state_mut(peer).into_iter().for_each(|state| state.is_silenced = on);
    }

    pub fn is_silenced(&self, peer: PeerId) -> bool {
        self.state(peer).is_some_and(|state| state.is_silenced)
    }

    pub fn name_of(&self, peer: PeerId) -> &str {
        self.state(peer).map_or("", |state| &state.name)
    }

    pub fn is_in_group(&self, peer: PeerId, group: Id) -> bool {
        self.state(peer).is_some_and(|state| state.groups.contains(&group))
    }

    pub fn has_group(&self, group: Id) -> bool {
        self.states().any(|(_, state)| state.groups.contains(&group))
    }

    /// Since when a peer has been entitled to posts for this audience and scene.
    pub fn entitled(
        &self,
        peer: PeerId,
        audience: &Audience,
        scene: Option<Id>,
    ) -> Result<SessionTime, Withheld> {
        let state = self.state(peer).ok_or(Withheld::NotInAudience)?;
        let included = match audience {
            Audience::All => true,
            Audience::AllBut(other) => !other.is(peer, state.name_id),
            Audience::Peers(peers) => peers.iter().any(|listed| listed.is(peer, state.name_id)),
            Audience::Group(group) => state.groups.contains(group),
        };
        let presence =
            state.presence.as_ref().filter(|it| included && it.plays()).ok_or(Withheld::NotInAudience)?;
        presence.ready_since(scene).ok_or(Withheld::NotInScene)
    }

    pub fn supply_listeners(&mut self, peer: PeerId, listeners: Listeners) {
        self.state_mut(peer).into_iter().for_each(|state| state.supplied.clone_from(&listeners));
    }

    /// Brings the index up to date for a peer, and says whether it has gained its first listener or lost its last.
    pub fn relocate(&mut self, peer: PeerId) -> bool {
        let Some(Some(PeerState { supplied, presence: Some(presence), .. })) =
            self.states.get_mut(peer.0 as usize)
        else {
            return false;
        };
        let earlier = presence.choose_listeners(supplied);
        self.index.replace(peer, &earlier, presence.listeners());
        self.unplaced.set(peer, presence.listeners().is_empty())
    }

    /// Puts a peer among those `near` a point, or takes it out.
    pub fn place_in(&self, near: &mut PeerSet, peer: PeerId, centre: Vec3, range: f32) {
        let range = if near.has(peer) { index::with_slack(range) } else { range };
        let distance = self.presence(peer).and_then(|presence| presence.distance_to(centre));
        near.set(peer, distance.is_some_and(|distance| distance <= range));
    }

    /// From the nearest listener of all, if there is one.
    pub fn distance_to(&self, point: Vec3) -> Option<f32> {
        self.presences().filter_map(|(.., presence)| presence.distance_to(point)).reduce(f32::min)
    }

    /// Seconds that the slowest peer needs to hear of something in time.
    pub fn lead(&self) -> f64 {
        self.lead
    }

    pub fn note_link(&mut self, peer: PeerId, round_trip: f64, latency: f64) {
        let Some(presence) = self.presence_mut(peer) else { return };
        presence.note_link(round_trip, latency);
        let needed = presence.lead();
        self.raise_lead(needed);
    }

    fn raise_lead(&mut self, needed: f64) {
        if needed <= self.max_lead {
            self.lead = self.lead.max(needed);
        }
    }

    /// A client that needs more than the limit holds up nobody, unless all do.
    pub fn measure_lead(&mut self) {
        let needs = || self.presences().map(|(peer, .., presence)| (peer, presence.lead()));
        let is_any_served = needs().any(|(peer, lead)| peer != PeerId::SERVER && lead <= self.max_lead);
        let counted =
            needs().filter(|&(peer, lead)| peer == PeerId::SERVER || lead <= self.max_lead || !is_any_served);
        self.lead = counted.fold(0.0, |most, (_, lead)| lead.max(most)).min(self.max_lead);
    }

    /// Whether a peer is present, and takes these messages.
    pub fn has(&self, peer: PeerId, needed: Capabilities) -> bool {
        self.presence(peer).is_some_and(|presence| presence.has(needed))
    }

    pub fn send(&mut self, peer: PeerId, message: &Down) {
        self.send_by(peer, Way::Reliable, message);
    }

    /// Does nothing if the peer is not present, or takes neither the message nor any like it.
    pub fn send_by(&mut self, peer: PeerId, way: Way, message: &Down) {
        if message.needs() == Capabilities::NONE || self.has(peer, message.needs()) {
            self.mail.push(peer, way, message);
        } else if let Some(fallback) = message.fallback() {
            self.mail.push(peer, way, &fallback);
        }
    }

    pub fn send_to(&mut self, peers: &[PeerId], message: &Down) {
        peers.iter().for_each(|&peer| self.send(peer, message));
    }

    pub fn send_to_all(&mut self, message: &Down) {
        self.send_to(&self.present.clone(), message);
    }

    /// Queues an item for a client that has a budget, or else gives it back to be sent.
    pub fn defer(
        &mut self,
        peer: PeerId,
        priority: u8,
        position: Option<Vec3>,
        now: SessionTime,
        item: Item,
    ) -> Option<Item> {
        if !self.has_budget || peer == PeerId::SERVER {
            return Some(item);
        }
        let distance = position.and_then(|position| self.presence(peer)?.distance_to(position));
        self.mail.budget(peer)?.push(priority, distance.unwrap_or(0.0), now, item);
        self.mail.wake(peer);
        None
    }

    /// Takes a sound out of a peer's queue, and says whether it was there.
    pub fn unqueue(&mut self, peer: PeerId, id: SoundId) -> bool {
        self.mail.budget(peer).is_some_and(|budget| budget.remove(id))
    }
}
