//! Which of the game's commands go to the audio thread, which to the session, and which to both.

use cuewire_model::bank::{Event, OnDestroy, Prediction, Sync};
use cuewire_model::command::{Admission, Command, Plays, Post, Scope, Timed, When};
use cuewire_model::session::{PeerId, ServerCall, SessionCall};
use cuewire_model::space::{BodyChange, Pose, WorldChange};
use cuewire_model::{EmitterId, Handle, Id};
use cuewire_net_bridge::exchange::{Applied, OwnPost, Request};
use cuewire_net_bridge::limits::LoopLimits;
use cuewire_net_bridge::replication::{replicated_by, scope_of};
use cuewire_net_bridge::wire::{self, Adjustment, MAX_ADDRESSEES, SoundId};

use super::Port;
use crate::net::Dispatch;
use crate::routing::Routing;
use crate::{Audience, Error, Result, check};

/// The most emitters, and replicated values, that are remembered for a later session.
const MAX_REMEMBERED: usize = 1 << 18;
/// Seconds over which a post that a rollback has cancelled fades on other machines.
const CANCEL_FADE: f32 = 0.03;

/// A post's place in the session.
pub(crate) struct Ticket {
    id: SoundId,
    /// An earlier post with its key is playing here.
    has_duplicate: bool,
}

/// The server chooses the moment of such a command, and sends it back with that.
fn is_scheduled(when: When) -> bool {
    matches!(when, When::Session(_) | When::Line(..))
}

fn only_the_server(what: &str) -> Error {
    Error::Session(format!("only the server may {what}"))
}

impl Dispatch<'_> {
    /// Numbers a post that is to be sent, and gives it the seed that goes with its number.
    #[inline]
    pub(in crate::net) fn ticket_for(
        &mut self,
        post: &mut Post,
        routing: &Routing<'_>,
        has_duplicate: bool,
    ) -> Result<Option<Ticket>> {
        if self.router.session.exchange.is_none() {
            return Ok(None);
        }
        self.follow_session();
        let exchange = self.router.session.exchange.as_ref().filter(|_| routing.audience != Audience::Local);
        let Some(mut shared) = exchange.map(|exchange| exchange.shared()) else { return Ok(None) };
        let Some((poster, session_seed)) = shared.identity else { return Ok(None) };
        let is_remote = post.handle.0 & Handle::REMOTE != 0;
        // The server's own word counts for more than a client's duplicate of it.
        if has_duplicate && (shared.networked.contains(&post.handle) || is_remote && poster != PeerId::SERVER)
        {
            return Ok(None);
        }
        if let (Audience::Peers(peers), false) = (routing.audience, poster == PeerId::SERVER) {
            check::within("the number of peers that a client posts to", peers.len(), 0..=MAX_ADDRESSEES)?;
        }
        let id = SoundId { poster, number: shared.mint(post.handle).ok_or(Error::Full)? };
        post.owner = poster.as_owner();
        if routing.key.is_none() {
            post.seed = id.seed(session_seed);
        }
        Ok(Some(Ticket { id, has_duplicate }))
    }

    pub(in crate::net) fn post_to_session(
        &mut self,
        when: When,
        mut post: Post,
        routing: &Routing<'_>,
        ticket: Ticket,
    ) -> Result<()> {
        let (me, port) = (ticket.id.poster, &self.router.session);
        let is_me = |peer: &cuewire_model::session::Peer| peer.is(me, port.name);
        let (audience, is_for_me) = match routing.audience {
            Audience::Local | Audience::All => (wire::Audience::All, true),
            Audience::AllBut(peer) => (wire::Audience::AllBut(peer), !is_me(&peer)),
            Audience::Peers(peers) => (wire::Audience::Peers(peers.to_vec()), peers.iter().any(is_me)),
            // A client must be in the group. Whether the server is, the bridge knows.
            Audience::Group(group) => (wire::Audience::Group(Id::of(group)), me != PeerId::SERVER),
        };
        let event = self.bank.compiled().events.get(post.event);
        let rules = event.map(|event| event.net.clone()).unwrap_or_default();
        let stops_with_emitter = event.is_some_and(|event| event.on_destroy == OnDestroy::Stop);
        let is_ready =
            routing.scene.is_none_or(|scene| self.router.scenes.iter().any(|ready| ready.0 == scene));
        let is_trusted = me == PeerId::SERVER || rules.prediction != Prediction::Confirmed;
        // A locked loop starts from its anchor in session time, which the bridge works out.
        let is_anchored = routing.lasting && rules.sync == Sync::Locked;
        let waits = is_scheduled(when) || event.is_some_and(Event::waits);
        let predicts = is_for_me && is_ready && is_trusted && !is_anchored && !waits;
        let is_admitted = |post: &mut Post| {
            event.filter(|_| routing.lasting).is_none_or(|event| port.admit_loop(post, event))
        };
        let plays_now = self.audio.frame().is_none() || predicts && is_admitted(&mut post);
        let pose = post.emitter.and_then(|emitter| port.memory.poses.get(&emitter));
        let own = OwnPost {
            number: ticket.id.number,
            position: pose
                .map(|pose| pose.position)
                .or(post.position)
                .filter(|_| event.is_some_and(|event| event.spatial.is_some())),
            audience,
            key: routing.key,
            scene: routing.scene,
            lasting: routing.lasting,
            heard: plays_now || ticket.has_duplicate,
            independent: routing.independent.unwrap_or(rules.independent) && routing.key.is_none(),
            post,
        };
        if plays_now
            && !ticket.has_duplicate
            && let Err(error) = self.send(Timed { when, command: Command::Post(own.post.clone()) })
        {
            self.router
                .session
                .exchange
                .as_ref()
                .inspect(|exchange| exchange.shared().release(own.number, own.post.handle));
            return Err(error);
        }
        let port = &mut self.router.session;
        if let Some(emitter) =
            own.post.emitter.filter(|emitter| own.lasting && emitter.network_id().is_none())
        {
            let mut followers = port.memory.followers.remove(&emitter).unwrap_or_default();
            followers.retain(|follower| port.is_networked(follower.0));
            followers.push((own.post.handle, stops_with_emitter));
            port.memory.followers.insert(emitter, followers);
        }
        port.queue(Some((when, Request::Post(own))), true);
        Ok(())
    }

    #[inline]
    pub(in crate::net) fn route_to_session(&mut self, timed: Timed) -> Result<()> {
        let (when, port) = (timed.when, &mut self.router.session);
        let mut request = None;
        port.follow_in_voices(&timed.command);
        match timed.command {
            Command::Emitter(emitter, BodyChange::Move(pose)) => port.note_move(when, emitter, pose, false),
            Command::Emitter(emitter, BodyChange::Teleport(pose)) => {
                port.note_move(when, emitter, pose, true)
            }
            Command::DestroyEmitter(emitter) => port.note_destroyed(when, emitter),
            Command::World(WorldChange::Listener { index, pose, distance_from, .. }) => {
                port.note_listener(when, index, Some(distance_from.unwrap_or(pose.position)));
            }
            Command::World(WorldChange::RemoveListener(index)) => port.note_listener(when, index, None),
            Command::Stop { plays: Plays::Handle(handle), .. } if !port.is_networked(handle) => {}
            // Only the bridge knows whether this machine may stop another's sound.
            Command::Stop { plays: plays @ Plays::Handle(handle), fade }
                if is_scheduled(when) || handle.0 & Handle::REMOTE != 0 =>
            {
                if port.request(when, Request::Stop(plays, fade, false)) {
                    return Ok(());
                }
            }
            Command::Stop { plays, fade } => request = Some(Request::Stop(plays, fade, true)),
            Command::Cancel(handle, _) if port.is_networked(handle) => {
                request = Some(Request::Stop(Plays::Handle(handle), CANCEL_FADE, true))
            }
            Command::SetTempo { bpm, beats_per_bar } => match port.peer() {
                Some(_) => {
                    return self.call_session(
                        when,
                        SessionCall::Server(ServerCall::Tempo(bpm, beats_per_bar, None)),
                    );
                }
                None => port.memory.tempo = Some((bpm, beats_per_bar)),
            },
            ref command => {
                if let Some((handle, adjustment)) =
                    Adjustment::of(command).filter(|it| port.is_networked(it.0))
                {
                    let is_timed =
                        || adjustment.value().is_some_and(|id| port.is_timed(Scope::Play(handle), id));
                    if (is_scheduled(when) || is_timed())
                        && port.request(when, Request::Adjust(handle, adjustment, false))
                    {
                        return Ok(());
                    }
                    request = Some(Request::Adjust(handle, adjustment, true));
                } else if let Some((slot, setting)) = replicated_by(self.bank.compiled(), command) {
                    if port.memory.values.len() < MAX_REMEMBERED {
                        port.memory.values.insert(slot, setting);
                    }
                    let waits =
                        is_scheduled(when) && port.peer().is_some() || port.is_timed(scope_of(slot), slot.id);
                    if waits && port.request(when, Request::Set(slot, setting, Applied::No)) {
                        return Ok(());
                    }
                    request = (!is_scheduled(when)).then_some(Request::Set(slot, setting, Applied::Yes));
                }
            }
        }
        // The audio thread first, so that nothing that the bridge does in answer can overtake it.
        let sent = self.send(timed);
        if let Some(request) = request {
            self.router.session.request(when, request);
        }
        sent
    }

    pub fn call_session(&mut self, when: When, call: SessionCall) -> Result<()> {
        let port = &mut self.router.session;
        match &call {
            SessionCall::Server(order) if port.peer() != Some(PeerId::SERVER) => {
                let is_client = port.exchange.as_ref().is_some_and(|exchange| exchange.shared().active);
                let what = if matches!(order, ServerCall::Tempo(..)) {
                    "set the session's tempo"
                } else {
                    "manage peers and owners"
                };
                return if is_client { Err(only_the_server(what)) } else { Ok(()) };
            }
            SessionCall::Publish(entity, true) => _ = port.memory.published.insert(*entity),
            SessionCall::Publish(entity, false) => _ = port.memory.published.remove(entity),
            SessionCall::Claim(entity) => _ = port.memory.claimed.insert(*entity),
            SessionCall::PlayoutDelay(seconds) => port.memory.playout_delay = *seconds,
            SessionCall::DeviceOffset(seconds) => port.memory.device_offset = *seconds,
            _ => {}
        }
        port.request(when, Request::SessionCall(call));
        Ok(())
    }
}

impl Port {
    /// Whether a change of a value must wait for the server to give it one moment for everyone.
    fn is_timed(&self, scope: Scope, id: Id) -> bool {
        self.exchange.as_ref().is_some_and(|exchange| exchange.shared().timed.contains(&(scope, id)))
    }

    /// Leaves a loop's limits to the server, and says whether that is likely to let it play.
    fn admit_loop(&self, post: &mut Post, event: &Event) -> bool {
        let shared = self.exchange.as_ref().map(|exchange| exchange.shared());
        let Some(mut shared) = shared.filter(|shared| shared.server_admits_loops) else { return true };
        post.admission = Admission::Session;
        let Some((_, now)) = shared.clock.filter(|_| LoopLimits::apply_to(event)) else { return true };
        let is_likely = shared.limits.judge(event, post.handle, post.emitter, now).is_ok();
        if is_likely {
            shared.limits.enter(event, post.handle, post.emitter, now);
        }
        is_likely
    }

    /// Where an emitter was last put.
    pub(crate) fn pose(&self, emitter: EmitterId) -> Option<Pose> {
        self.memory.poses.get(&emitter).copied()
    }

    pub(crate) fn is_networked(&self, handle: Handle) -> bool {
        handle.0 & Handle::REMOTE != 0
            || self.exchange.as_ref().is_some_and(|exchange| exchange.shared().networked.contains(&handle))
    }

    #[inline(always)]
    pub(crate) fn note_move(&mut self, when: When, emitter: EmitterId, pose: Pose, teleport: bool) {
        if self.memory.poses.len() < MAX_REMEMBERED {
            self.memory.poses.insert(emitter, pose);
        }
        self.move_voices(emitter, pose.position);
        if self.exchange.is_some() {
            self.tell_move(when, emitter, pose, teleport);
        }
    }

    pub(crate) fn note_loop(&mut self, entity: u32) {
        if self.memory.looped.len() < MAX_REMEMBERED {
            self.memory.looped.insert(entity);
        }
        self.request(When::Now, Request::LocalLoop(entity));
    }

    fn tell_move(&self, when: When, emitter: EmitterId, pose: Pose, teleport: bool) {
        if let Some(entity) = emitter.network_id() {
            self.request(when, Request::Move(entity, pose, teleport));
        }
        for &(handle, _) in self.memory.followers.get(&emitter).into_iter().flatten() {
            self.request(when, Request::Adjust(handle, Adjustment::Position(pose.position), true));
        }
    }

    fn note_destroyed(&mut self, when: When, emitter: EmitterId) {
        self.memory.forget(emitter);
        if let Some(entity) = emitter.network_id() {
            self.request(when, Request::Destroy(entity));
        }
        for (handle, _) in
            self.memory.followers.remove(&emitter).into_iter().flatten().filter(|follower| follower.1)
        {
            self.request(when, Request::Stop(Plays::Handle(handle), 0.0, true));
        }
    }

    fn note_listener(&mut self, when: When, index: u8, position: Option<glam::Vec3>) {
        if let Some(listener) = self.memory.listeners.get_mut(usize::from(index)) {
            *listener = position;
            self.request(when, Request::Listeners(self.memory.listeners()));
        }
    }
}
