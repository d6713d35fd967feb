//! Entities: the motions that this machine sends, and those that it plays.

use cuewire_dsp::{HostTime, SessionTime};
use cuewire_model::command::{Command, Scope};
use cuewire_model::space::{BodyChange, Pose};
use cuewire_model::{EmitterId, Id};
use glam::Vec3;
use rustc_hash::{FxHashMap, FxHashSet};

use super::context::Context;
use super::pacer::{INTERVAL, Pacer};
use super::track::Track;
use crate::notice::SessionNotice;
use crate::wire::{Motion, Up, Way};

/// Seconds between the steps of entities that follow another machine.
const STEP: f64 = 0.009;
/// Seconds within which a despawn here and the server's are taken for the same one, and for which one is remembered.
const SAME_DESPAWN: f64 = 2.0;
/// Seconds after the game has moved an entity in which motions from the network leave it alone.
const GAME_LEADS: f64 = 0.5;
/// Seconds for which a despawn may yet prove to have gone to a server that was lost.
const DESPAWN_IN_DOUBT: f64 = 30.0;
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
struct Entity {
    mentioned: Mentioned,
    owned: bool,
    claimed: bool,
    /// Answers still to come to claims of earlier entities with this id, which were destroyed first.
    void_answers: u32,
    published: bool,
    /// The game has posted a loop on it, for this machine alone.
    had_local_loop: bool,
    /// Where the game has put it, or another machine since.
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

impl Entity {
    /// The game here knows of it, and so no clean-up may end it.
    fn is_the_games(&self) -> bool {
        self.owned || self.claimed || self.had_local_loop || self.pose.latest().is_some()
    }

    fn game_leads(&self, now: HostTime) -> bool {
        self.pose.latest().is_some() && now.seconds_since(self.moved.0) < GAME_LEADS
    }
}

#[derive(Debug)]
pub(super) struct Entities {
    all: FxHashMap<u32, Entity>,
    /// Those with motions to send or to play.
    moving: FxHashSet<u32>,
    /// When the game destroyed those that it had claimed, which nobody else would despawn.
    given_up: FxHashMap<u32, HostTime>,
    /// Seconds that motions take to come, smoothed.
    motion_lag: Option<f64>,
    moved: HostTime,
    swept: HostTime,
}

impl Entities {
    /// With those that an earlier session has [mentioned](Self::mentioned).
    pub fn new(inherited: Vec<u32>) -> Self {
        let earlier = |id| (id, Entity { mentioned: Mentioned::Earlier, ..Entity::default() });
        let (all, never) = (inherited.into_iter().map(earlier).collect(), HostTime(i64::MIN));
        let (moving, given_up) = Default::default();
        Self { all, moving, given_up, motion_lag: None, moved: never, swept: never }
    }

    pub fn owns(&self, id: u32) -> bool {
        self.all.get(&id).is_some_and(|entity| entity.owned)
    }

    /// Whether the audio thread knows where an entity is now.
    pub fn is_placed(&self, id: u32) -> bool {
        self.all.get(&id).is_some_and(|entity| entity.pose.latest().is_some() || !entity.track.is_empty())
    }

    /// Whether a post made at `time` was for an earlier entity with this id.
    pub fn has_despawned_since(&self, id: u32, time: SessionTime) -> bool {
        self.all.get(&id).and_then(|entity| entity.despawned).is_some_and(|despawned| time <= despawned)
    }

    /// Moves an entity that has gone out of sight to where a post says that it is now.
    pub fn place_if_lost(&mut self, cx: &mut Context, id: u32, position: Vec3) {
        if !self.is_placed(id) && self.all.get(&id).is_some_and(|entity| entity.followed) {
            let pose = Pose { position, ..Pose::default() };
            cx.command(Command::Emitter(EmitterId::entity(id), BodyChange::Teleport(pose)));
        }
    }

    pub fn note_move(&mut self, cx: &mut Context, id: u32, pose: Pose, teleport: bool) {
        let entity = self.all.entry(id).or_default();
        let jumps = teleport || entity.pose.latest().is_none();
        entity.moved.0 = cx.now.host;
        if entity.pose.set(pose) {
            // The last may have been dated a little ahead, and the server drops one that is earlier.
            entity.moved.1 = cx.now.session.max(entity.moved.1).min(cx.now.session.plus_seconds(0.01));
            if jumps { self.resend_motion(cx, id) } else { self.send_motion(cx, id) }
        }
    }

    pub fn note_local_loop(&mut self, id: u32) {
        self.all.entry(id).or_default().had_local_loop = true;
    }

    pub fn publish(&mut self, cx: &mut Context, id: u32, published: bool) {
        if !published {
            self.settle(cx, id);
        }
        if std::mem::replace(&mut self.all.entry(id).or_default().published, published) != published {
            self.resend_motion(cx, id);
        }
    }

    pub fn claim(&mut self, cx: &mut Context, id: u32) {
        self.all.entry(id).or_default().claimed = true;
        self.given_up.remove(&id);
        cx.say(Up::Claim(id));
    }

    /// Has a published entity that will send no more motions stay, for the others, where it is here.
    fn settle(&mut self, cx: &mut Context, id: u32) {
        if self.all.get(&id).is_some_and(|entity| entity.published && entity.pose.is_busy()) {
            self.resend_motion(cx, id);
        }
    }

    pub fn settle_all(&mut self, cx: &mut Context) {
        self.moving.clone().into_iter().for_each(|id| self.settle(cx, id));
    }

    /// Sends where an entity is at once, and reliably.
    fn resend_motion(&mut self, cx: &mut Context, id: u32) {
        if let Some(entity) = self.all.get_mut(&id) {
            // The server takes a motion that is no later than the last for a stale one.
            entity.moved.1 =
                cx.now.session.max(entity.moved.1.plus_seconds(0.001)).min(cx.now.session.plus_seconds(0.01));
            entity.teleported = true;
            entity.pose.repeat();
            self.send_motion(cx, id);
        }
    }

    fn send_motion(&mut self, cx: &mut Context, id: u32) {
        let speaks_for_all = cx.is_host();
        let Some(entity) = self.all.get_mut(&id).filter(|entity| entity.owned || speaks_for_all) else {
            return;
        };
        self.moving.insert(id);
        if let Some((pose, resting)) = entity.pose.take(cx.now.host) {
            // The others will follow this, so the motions that have come here are spent.
            let was_followed = entity.published && !std::mem::take(&mut entity.track).is_empty();
            if was_followed && !entity.game_leads(cx.now.host) {
                cx.command(Command::Emitter(EmitterId::entity(id), BodyChange::Teleport(pose)));
            }
            let teleport = std::mem::take(&mut entity.teleported);
            let motion = Motion {
                entity: id,
                time: entity.moved.1,
                pose,
                teleport,
                resting,
                published: entity.published,
            };
            cx.say_by(if resting || teleport { Way::Reliable } else { Way::Fleeting }, Up::Motion(motion));
        }
    }

    pub fn take_motion(&mut self, cx: &mut Context, motion: Motion) {
        let (now, is_joining) = (cx.now, cx.scenes.is_joining());
        let Some(entity) = self.entity_from_server(motion.entity) else { return };
        let is_overtaken = match entity.published {
            true => motion.time <= entity.moved.1,
            // A snapshot may bring back what this machine once published.
            false => {
                is_joining && now.host.seconds_since(entity.moved.0) < now.session.seconds_since(motion.time)
            }
        };
        let is_spent = is_overtaken && entity.owned && entity.pose.latest().is_some();
        if is_spent || !motion.teleport && entity.horizon.is_some_and(|horizon| motion.time <= horizon) {
            return;
        }
        let appears = entity.track.is_empty() && entity.pose.latest().is_none();
        entity.track.push(motion);
        if motion.time > entity.moved.1 {
            entity.pose.adopt(entity.track.newest().unwrap_or(motion.pose));
        }
        (entity.followed, entity.mentioned) = (true, Mentioned::InThisConnection);
        self.moving.insert(motion.entity);
        if appears {
            cx.command(Command::Emitter(EmitterId::entity(motion.entity), BodyChange::Teleport(motion.pose)));
        }
        if !motion.teleport && !motion.resting {
            let lag = now.session.seconds_since(motion.time).clamp(0.0, 1.0);
            let smoothed = self.motion_lag.get_or_insert(lag);
            *smoothed += (lag - *smoothed) * 0.02;
        }
    }

    pub fn note_mention(&mut self, id: u32) {
        if let Some(entity) = self.entity_from_server(id) {
            entity.mentioned = Mentioned::InThisConnection;
        }
    }

    /// The entities that servers have brought here.
    pub fn mentioned(&self) -> Vec<u32> {
        let is_mentioned = |entity: &Entity| entity.mentioned != Mentioned::Never || entity.may_linger;
        self.all.iter().filter(|(_, entity)| is_mentioned(entity)).map(|(&id, _)| id).collect()
    }

    /// The entities whose despawn this machine may have missed while it was away, unless they are its game's
    /// or a loop is on them. Unless they end, they fill its pool of emitters.
    fn abandoned(&mut self, cx: &Context, sounding: impl FnOnce() -> FxHashSet<u32>) -> Vec<u32> {
        let joined = cx.scenes.open_since(None).filter(|_| !cx.scenes.is_snapshot_arriving());
        if joined.is_none_or(|joined| cx.now.session.seconds_since(joined) < SAME_DESPAWN) {
            return Vec::new();
        }
        let mut abandoned = Vec::new();
        for (&id, entity) in self.all.iter_mut().filter(|entry| entry.1.mentioned == Mentioned::Earlier) {
            entity.mentioned = Mentioned::Never;
            abandoned.extend((!entity.is_the_games()).then_some(id));
        }
        if !abandoned.is_empty() {
            let sounding = sounding();
            abandoned.extract_if(.., |id| sounding.contains(id)).for_each(|id| self.note_mention(id));
        }
        abandoned
    }

    fn entity_from_server(&mut self, id: u32) -> Option<&mut Entity> {
        (self.all.len() < MAX_ENTITIES || self.all.contains_key(&id)).then(|| self.all.entry(id).or_default())
    }

    /// Sends and plays motions. Gives the entities that are to end, of those not among the `sounding` ones.
    pub fn advance(&mut self, cx: &mut Context, sounding: impl FnOnce() -> FxHashSet<u32>) -> Vec<u32> {
        let now = cx.now;
        if now.host.seconds_since(self.moved) < STEP {
            return Vec::new();
        }
        self.moved = now.host;
        // Far enough behind that the next motion has usually come.
        let delay = (self.motion_lag.unwrap_or(0.0) + 1.5 * INTERVAL).max(now.playout_delay - now.latency);
        let speaks_for_all = cx.is_host();
        for id in self.moving.iter().copied().collect::<Vec<_>>() {
            self.send_motion(cx, id);
            let mut moves_on = false;
            if let Some(entity) = self.all.get_mut(&id) {
                moves_on = entity.pose.is_busy() && (entity.owned || speaks_for_all);
                let game_leads = entity.game_leads(now.host);
                if let Some((change, goes_on)) = entity.track.at(now.session.plus_seconds(-delay)) {
                    moves_on |= goes_on || game_leads;
                    if !game_leads {
                        cx.command(Command::Emitter(EmitterId::entity(id), change));
                    }
                }
            }
            if !moves_on {
                self.moving.remove(&id);
            }
        }
        if now.host.seconds_since(self.swept) <= SAME_DESPAWN {
            return Vec::new();
        }
        self.swept = now.host;
        if cx.scenes.open_since(None).is_some() && !cx.scenes.is_joining() {
            self.given_up.retain(|_, since| now.host.seconds_since(*since) < DESPAWN_IN_DOUBT);
        }
        self.forget_unused_entities(cx);
        self.abandoned(cx, sounding)
    }

    fn forget_unused_entities(&mut self, cx: &mut Context) {
        let now = cx.now;
        let is_unused = |_: &u32, entity: &mut Entity| {
            let used = entity.is_the_games()
                || entity.void_answers > 0
                || entity.published
                || entity.followed
                || entity.mentioned != Mentioned::Never;
            let despawned =
                entity.despawned.is_some_and(|time| now.session.seconds_since(time).abs() < SAME_DESPAWN);
            let destroyed =
                entity.destroyed_here.is_some_and(|time| now.host.seconds_since(time) < SAME_DESPAWN);
            !(used || despawned || destroyed)
        };
        let unused = self.all.extract_if(is_unused);
        let lingering: Vec<_> = unused.filter(|(_, entity)| entity.may_linger).map(|(id, _)| id).collect();
        lingering.into_iter().for_each(|id| cx.command(Command::DestroyEmitter(EmitterId::entity(id))));
    }

    pub fn take_ownership(&mut self, cx: &mut Context, id: u32, owned: bool) {
        let Some(entity) = self.entity_from_server(id) else { return };
        if entity.void_answers > 0 {
            entity.void_answers -= 1;
            return;
        }
        let refused = !owned && std::mem::take(&mut entity.claimed);
        if std::mem::replace(&mut entity.owned, owned) != owned || refused {
            cx.journal.tell(SessionNotice::Ownership { entity: id, owned });
        }
        let (scope, value) = (Scope::Emitter(EmitterId::entity(id)), if owned { Id::OWN } else { Id::OTHER });
        cx.command(Command::SetSwitch { scope, group: Id::PERSPECTIVE, value, at_once: false });
        if owned {
            if !cx.scenes.is_joining() {
                self.given_up.remove(&id);
            }
            self.resend_motion(cx, id);
            self.all.entry(id).and_modify(|entity| entity.track = Track::default());
        }
    }

    pub fn lose_sight(&mut self, id: u32, time: SessionTime) {
        if let Some(entity) = self.all.get_mut(&id) {
            (entity.track, entity.horizon) = (Track::default(), Some(time));
        }
    }

    /// Says whether that ends it for everyone.
    pub fn note_destroyed(&mut self, cx: &mut Context, id: u32) -> bool {
        self.settle(cx, id);
        let earlier = self.all.remove(&id).unwrap_or_default();
        if earlier.claimed && self.given_up.len() < MAX_ENTITIES {
            self.given_up.insert(id, cx.now.host);
        }
        // A claim that is on its way may yet be granted, and would then never be given back.
        let speaks = earlier.owned || earlier.claimed || cx.is_host();
        let destroyed_here = (!speaks).then_some(cx.now.host);
        let (horizon, despawned) = (Some(cx.now.session), speaks.then_some(cx.now.session));
        let void_answers =
            earlier.void_answers + u32::from(cx.connected && earlier.claimed && !earlier.owned);
        let may_linger =
            earlier.may_linger || earlier.owned || earlier.followed || earlier.mentioned != Mentioned::Never;
        self.all.insert(
            id,
            Entity { void_answers, may_linger, destroyed_here, horizon, despawned, ..Entity::default() },
        );
        speaks
    }

    /// Those that a snapshot has given back to this machine, since their despawns never reached a server.
    pub fn undead(&self) -> Vec<u32> {
        self.given_up.keys().copied().filter(|&id| self.owns(id)).collect()
    }

    /// Says whether the game has despawned it here already, unless there is no room for it.
    pub fn take_despawn(&mut self, cx: &mut Context, id: u32, time: SessionTime) -> Option<bool> {
        let (now, entity) = (cx.now.host, self.entity_from_server(id)?);
        // If the game has despawned it here, the id may stand for a new entity by now.
        let done =
            entity.destroyed_here.take().is_some_and(|destroyed| now.seconds_since(destroyed) < SAME_DESPAWN);
        let was_owned = entity.owned;
        entity.mentioned = Mentioned::Never;
        if !done {
            // Each peer has played its moves to another point, and its plays must stay at the same one.
            let last = entity.track.newest().filter(|_| entity.pose.latest().is_none());
            last.into_iter()
                .for_each(|pose| cx.command(Command::Emitter(EmitterId::entity(id), BodyChange::Move(pose))));
            *entity = Entity { void_answers: entity.void_answers, ..Entity::default() };
        }
        (entity.owned, entity.track, entity.horizon, entity.despawned) =
            (false, Track::default(), Some(time), Some(time));
        if was_owned {
            cx.journal.tell(SessionNotice::Ownership { entity: id, owned: false });
        }
        Some(done)
    }

    pub fn announce(&mut self, cx: &mut Context) {
        if cx.is_host() {
            // A new host speaks for every entity that its game has placed.
            let placed = self.all.iter().filter(|(_, entity)| entity.pose.latest().is_some());
            placed
                .map(|(&id, _)| id)
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|id| self.resend_motion(cx, id));
        }
        let claimed: Vec<_> =
            self.all.iter().filter(|(_, entity)| entity.claimed).map(|(&id, _)| id).collect();
        claimed.into_iter().for_each(|id| cx.say(Up::Claim(id)));
    }

    pub fn disconnect(&mut self) {
        for entity in self.all.values_mut() {
            (entity.owned, entity.track, entity.horizon, entity.despawned) =
                (false, Track::default(), None, None);
            entity.void_answers = 0;
            if entity.mentioned == Mentioned::InThisConnection {
                entity.mentioned = Mentioned::Earlier;
            }
        }
    }
}
