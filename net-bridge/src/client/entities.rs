//! Entities: the motions that this machine sends, and those that it plays.

use cuewire_dsp::{HostTime, SessionTime};
use cuewire_model::bank::OnDestroy;
use cuewire_model::command::{Command, Scope};
use cuewire_model::space::{BodyChange, Pose};
use cuewire_model::{EmitterId, Id};
use glam::Vec3;
use rustc_hash::FxHashSet;

use super::pacer::{INTERVAL, Pacer};
use super::track::Track;
use super::{Client, ME};
use crate::notice::SessionNotice;
use crate::wire::{Motion, SoundId, Timing, Up, Way};

/// Seconds between the steps of entities that follow another machine.
const STEP: f64 = 0.009;
/// Seconds within which a despawn here and the server's are taken for the same one, and for which one is remembered.
const SAME_DESPAWN: f64 = 2.0;
/// Seconds after the game has moved an entity in which motions from the network leave it alone.
const GAME_LEADS: f64 = 0.5;
/// A server that names more entities than this is not followed.
const MAX_ENTITIES: usize = 1 << 17;

/// When a server last gave an entity a place, a value or a sound here.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Mentioned {
    #[default]
    Never,
    InThisConnection,
    /// No despawn will come for it, unless it is mentioned again.
    Earlier,
}

#[derive(Debug, Default)]
pub(super) struct Entity {
    mentioned: Mentioned,
    owned: bool,
    claimed: bool,
    /// Answers still to come to claims of earlier entities with this id, which were destroyed first.
    void_answers: u32,
    published: bool,
    /// Where the game has put it.
    pose: Pacer<Pose>,
    moved: (HostTime, SessionTime),
    teleported: bool,
    track: Track,
    /// The network has placed it, at some time.
    followed: bool,
    /// Unreliable messages up to this time are from before it went out of sight.
    horizon: Option<SessionTime>,
    /// The server's time of its last despawn.
    despawned: Option<SessionTime>,
    destroyed_here: Option<HostTime>,
    /// The game destroyed it while commands from here may have been on their way, which would make it afresh.
    may_linger: bool,
}

impl Client {
    /// Whether the audio thread knows where an entity is now.
    pub(super) fn is_placed(&self, id: u32) -> bool {
        self.entities
            .get(&id)
            .is_some_and(|entity| entity.pose.latest().is_some() || !entity.track.is_empty())
    }

    /// Whether a post made at `time` was for an earlier entity with this id.
    pub(super) fn has_despawned_since(&self, id: u32, time: SessionTime) -> bool {
        self.entities.get(&id).and_then(|entity| entity.despawned).is_some_and(|despawned| time <= despawned)
    }

    /// Moves an entity that has gone out of sight to where a post says that it is now.
    pub(super) fn place_if_lost(&mut self, id: u32, position: Vec3) {
        if !self.is_placed(id) && self.entities.get(&id).is_some_and(|entity| entity.followed) {
            let pose = Pose { position, ..Pose::default() };
            self.command(Command::Emitter(EmitterId::entity(id), BodyChange::Teleport(pose)));
        }
    }

    pub(super) fn note_move(&mut self, id: u32, pose: Pose, teleport: bool) {
        let entity = self.entities.entry(id).or_default();
        let jumps = teleport || entity.pose.latest().is_none();
        entity.moved.0 = self.now.host;
        if entity.pose.set(pose) {
            entity.moved.1 = self.now.session;
            if jumps { self.resend_motion(id) } else { self.send_motion(id) }
        }
    }

    pub(super) fn publish(&mut self, id: u32, published: bool) {
        if std::mem::replace(&mut self.entities.entry(id).or_default().published, published) != published {
            self.resend_motion(id);
        }
    }

    pub(super) fn claim(&mut self, id: u32) {
        self.entities.entry(id).or_default().claimed = true;
        self.say(Up::Claim(id));
    }

    /// Sends where an entity is at once, and reliably.
    fn resend_motion(&mut self, id: u32) {
        if let Some(entity) = self.entities.get_mut(&id) {
            // The server takes a motion that is no later than the last for a stale one.
            entity.moved.1 = self
                .now
                .session
                .max(entity.moved.1.plus_seconds(0.001))
                .min(self.now.session.plus_seconds(0.01));
            entity.teleported = true;
            entity.pose.repeat();
            self.send_motion(id);
        }
    }

    fn send_motion(&mut self, id: u32) {
        let speaks_for_all = self.is_host();
        let Some(entity) = self.entities.get_mut(&id).filter(|entity| entity.owned || speaks_for_all) else {
            return;
        };
        self.stirring.insert(id);
        if let Some((pose, resting)) = entity.pose.take(self.now.host) {
            let teleport = std::mem::take(&mut entity.teleported);
            let motion = Motion {
                entity: id,
                time: entity.moved.1,
                pose,
                teleport,
                resting,
                published: entity.published,
            };
            self.say_by(if resting || teleport { Way::Reliable } else { Way::Fleeting }, Up::Motion(motion));
        }
    }

    pub(super) fn take_motion(&mut self, motion: Motion) {
        let now = self.now;
        let Some(entity) = self.entity_from_server(motion.entity) else { return };
        if !motion.teleport && entity.horizon.is_some_and(|horizon| motion.time <= horizon) {
            return;
        }
        let appears = entity.track.is_empty() && entity.pose.latest().is_none();
        entity.track.push(motion);
        (entity.followed, entity.mentioned) = (true, Mentioned::InThisConnection);
        self.stirring.insert(motion.entity);
        if appears {
            self.command(Command::Emitter(
                EmitterId::entity(motion.entity),
                BodyChange::Teleport(motion.pose),
            ));
        }
        if !motion.teleport && !motion.resting {
            let lag = now.session.seconds_since(motion.time).clamp(0.0, 1.0);
            let smoothed = self.motion_lag.get_or_insert(lag);
            *smoothed += (lag - *smoothed) * 0.02;
        }
    }

    pub(super) fn note_mention(&mut self, id: u32) {
        if let Some(entity) = self.entity_from_server(id) {
            entity.mentioned = Mentioned::InThisConnection;
        }
    }

    /// The entities that servers have brought here, for the next session to [inherit](Self::inherit_entities).
    pub fn mentioned_entities(&self) -> Vec<u32> {
        let is_mentioned = |entity: &Entity| entity.mentioned != Mentioned::Never || entity.may_linger;
        self.entities.iter().filter(|(_, entity)| is_mentioned(entity)).map(|(&id, _)| id).collect()
    }

    pub fn inherit_entities(&mut self, ids: Vec<u32>) {
        let earlier = |id| (id, Entity { mentioned: Mentioned::Earlier, ..Entity::default() });
        self.entities.extend(ids.into_iter().map(earlier));
    }

    /// Ends the entities whose despawn this machine may have missed while it was away, unless its game places them
    /// or a loop is on them. Otherwise they would fill its pool of emitters.
    fn end_abandoned_entities(&mut self) {
        let joined = self.scenes.open_since(None).filter(|_| !self.scenes.is_snapshot_arriving());
        if joined.is_none_or(|joined| self.now.session.seconds_since(joined) < SAME_DESPAWN) {
            return;
        }
        let mut abandoned = Vec::new();
        for (&id, entity) in self.entities.iter_mut().filter(|entry| entry.1.mentioned == Mentioned::Earlier)
        {
            entity.mentioned = Mentioned::Never;
            let is_the_games = entity.owned || entity.claimed || entity.pose.latest().is_some();
            abandoned.extend((!is_the_games).then_some(id));
        }
        if abandoned.is_empty() {
            return;
        }
        let loops = self.sounds.iter().filter(|(_, sound)| sound.lasting);
        let sounding: FxHashSet<_> = loops.filter_map(|(_, sound)| sound.emitter?.network_id()).collect();
        for id in abandoned {
            if sounding.contains(&id) {
                self.note_mention(id)
            } else {
                self.take_despawn(id, self.now.session)
            }
        }
    }

    fn entity_from_server(&mut self, id: u32) -> Option<&mut Entity> {
        (self.entities.len() < MAX_ENTITIES || self.entities.contains_key(&id))
            .then(|| self.entities.entry(id).or_default())
    }

    pub(super) fn move_entities(&mut self) {
        let now = self.now;
        if now.host.seconds_since(self.moved) < STEP {
            return;
        }
        self.moved = now.host;
        // Far enough behind that the next motion has usually come.
        let delay = (self.motion_lag.unwrap_or(0.0) + 1.5 * INTERVAL).max(now.playout_delay - now.latency);
        let speaks_for_all = self.is_host();
        for id in self.stirring.iter().copied().collect::<Vec<_>>() {
            self.send_motion(id);
            let mut stirs = false;
            if let Some(entity) = self.entities.get_mut(&id) {
                stirs = entity.pose.is_busy() && (entity.owned || speaks_for_all);
                let game_leads =
                    entity.pose.latest().is_some() && now.host.seconds_since(entity.moved.0) < GAME_LEADS;
                if let Some((change, goes_on)) = entity.track.at(now.session.plus_seconds(-delay)) {
                    stirs |= goes_on || game_leads;
                    if !game_leads {
                        self.command(Command::Emitter(EmitterId::entity(id), change));
                    }
                }
            }
            if !stirs {
                self.stirring.remove(&id);
            }
        }
        if now.host.seconds_since(self.swept) > SAME_DESPAWN {
            self.swept = now.host;
            self.end_abandoned_entities();
            self.forget_unused_entities();
        }
    }

    fn forget_unused_entities(&mut self) {
        let now = self.now;
        let is_unused = |_: &u32, entity: &mut Entity| {
            let used = entity.owned
                || entity.claimed
                || entity.void_answers > 0
                || entity.published
                || entity.followed
                || entity.mentioned != Mentioned::Never
                || entity.pose.latest().is_some();
            let despawned =
                entity.despawned.is_some_and(|time| now.session.seconds_since(time).abs() < SAME_DESPAWN);
            let destroyed =
                entity.destroyed_here.is_some_and(|time| now.host.seconds_since(time) < SAME_DESPAWN);
            !(used || despawned || destroyed)
        };
        let unused = self.entities.extract_if(is_unused);
        let lingering: Vec<_> = unused.filter(|(_, entity)| entity.may_linger).map(|(id, _)| id).collect();
        lingering.into_iter().for_each(|id| self.command(Command::DestroyEmitter(EmitterId::entity(id))));
    }

    pub(super) fn take_ownership(&mut self, id: u32, owned: bool) {
        let Some(entity) = self.entity_from_server(id) else { return };
        if entity.void_answers > 0 {
            entity.void_answers -= 1;
            return;
        }
        let refused = !owned && std::mem::take(&mut entity.claimed);
        if owned {
            entity.track = Track::default();
        }
        if std::mem::replace(&mut entity.owned, owned) != owned || refused {
            self.journal.tell(SessionNotice::Ownership { entity: id, owned });
        }
        let (scope, value) = (Scope::Emitter(EmitterId::entity(id)), if owned { Id::OWN } else { Id::OTHER });
        self.command(Command::SetSwitch { scope, group: Id::PERSPECTIVE, value, at_once: false });
        if owned {
            self.resend_motion(id);
        }
    }

    pub(super) fn lose_sight(&mut self, id: u32, time: SessionTime) {
        if let Some(entity) = self.entities.get_mut(&id) {
            (entity.track, entity.horizon) = (Track::default(), Some(time));
        }
    }

    pub(super) fn note_destroyed(&mut self, id: u32) {
        let earlier = self.entities.remove(&id).unwrap_or_default();
        // A claim that is on its way may yet be granted, and would then never be given back.
        let speaks = earlier.owned || earlier.claimed || self.is_host();
        let destroyed_here = (!speaks).then_some(self.now.host);
        let (horizon, despawned) = (Some(self.now.session), speaks.then_some(self.now.session));
        let void_answers =
            earlier.void_answers + u32::from(self.connected && earlier.claimed && !earlier.owned);
        let may_linger =
            earlier.may_linger || earlier.owned || earlier.followed || earlier.mentioned != Mentioned::Never;
        self.entities.insert(
            id,
            Entity { void_answers, may_linger, destroyed_here, horizon, despawned, ..Entity::default() },
        );
        self.forget_values(id, false);
        let emitter = Some(EmitterId::entity(id));
        for sound in
            self.sounds.matching(|id, sound| id.poster == ME && sound.lasting && sound.emitter == emitter)
        {
            let event = self.sounds.get(sound).and_then(|sound| self.bank.events.get(sound.event));
            if self.loops.contains_key(&sound.number)
                && event.is_some_and(|event| event.on_destroy == OnDestroy::Stop)
            {
                self.say(Up::Stop(self.on_wire(sound), 0.0, Timing::Now(self.now.session)));
                self.forget(sound);
            }
        }
        self.detach(id);
        if speaks {
            self.say(Up::Despawn(id));
        }
    }

    pub(super) fn take_despawn(&mut self, id: u32, time: SessionTime) {
        let now = self.now.host;
        let Some(entity) = self.entity_from_server(id) else { return };
        // If the game has despawned it here, the id may stand for a new entity by now.
        let done =
            entity.destroyed_here.take().is_some_and(|destroyed| now.seconds_since(destroyed) < SAME_DESPAWN);
        let was_owned = entity.owned;
        entity.mentioned = Mentioned::Never;
        if !done {
            *entity = Entity { void_answers: entity.void_answers, ..Entity::default() };
        }
        (entity.owned, entity.track, entity.horizon, entity.despawned) =
            (false, Track::default(), Some(time), Some(time));
        if was_owned {
            self.journal.tell(SessionNotice::Ownership { entity: id, owned: false });
        }
        self.forget_values(id, done);
        self.detach(id);
        if !done {
            self.command(Command::DestroyEmitter(EmitterId::entity(id)));
        }
    }

    /// Leaves what has yet to play on an entity at its posted position.
    fn detach(&mut self, id: u32) {
        let held = self.held.iter_mut().map(|held| &mut held.start.post);
        for post in held.chain(self.loops.values_mut().map(|own| &mut own.ask.post)) {
            post.entity = post.entity.filter(|&entity| entity != id);
        }
        let emitter = Some(EmitterId::entity(id));
        let waiting = self.unanswered.keys().map(|&number| SoundId { poster: ME, number });
        for sound in waiting.chain(self.loops.keys().map(|&number| SoundId { poster: ME, number })) {
            if let Some(sound) = self.sounds.get_mut(sound).filter(|sound| sound.emitter == emitter) {
                sound.emitter = None;
            }
        }
    }

    pub(super) fn announce_entities(&mut self) {
        let claimed: Vec<_> =
            self.entities.iter().filter(|(_, entity)| entity.claimed).map(|(&id, _)| id).collect();
        claimed.into_iter().for_each(|id| self.say(Up::Claim(id)));
    }

    pub(super) fn disconnect_entities(&mut self) {
        for entity in self.entities.values_mut() {
            (entity.owned, entity.track, entity.horizon, entity.despawned) =
                (false, Track::default(), None, None);
            entity.void_answers = 0;
            if entity.mentioned == Mentioned::InThisConnection {
                entity.mentioned = Mentioned::Earlier;
            }
        }
    }
}
