//! The sounds that the server keeps: loops, scheduled posts, and one-shots that joiners resume. This file has their
//! beginning and their timers.

mod changes;
mod conductor;
mod cooldowns;
mod departed;
mod ending;
mod interest;
mod playback;
mod sound;
mod standby;

use std::collections::{BTreeSet, VecDeque};

use cuewire_dsp::SessionTime;
use cuewire_model::bank::{AtLimit, Event, Sync};
use cuewire_model::notice::Reason;
use cuewire_model::rules::{Selection, StealCandidate, victims};
use cuewire_model::session::{Key, PeerId};
use cuewire_model::{EmitterId, Handle, Id};
use rustc_hash::FxHashMap;

use self::cooldowns::SharedCooldowns;
use self::departed::{Departed, Fate};
use self::playback::Playback;
pub(super) use self::sound::End;
use self::sound::Sound;
use super::context::Context;
use super::entities::Entities;
use super::timers::{Round, Timers};
use crate::journal::Trace;
use crate::notice::Rejection;
use crate::status::LoopRecord;
use crate::wire::{Adjustment, Ask, Cause, Down, Moment, SoundId, WirePost};

/// The most loops and pending posts in a session. A snapshot of them all fits a peer's queue.
const MAX_SOUNDS: usize = 16_384;
/// How many of them clients cannot take from the server.
const SERVERS_SHARE: usize = 2048;
/// The most stopped sounds that are kept while they fade. Beyond it joiners miss the oldest.
const MAX_FADING: usize = 256;

/// What the rest of the server must act on.
#[derive(Debug)]
pub(super) enum Ended {
    /// A post is stopped from this moment on.
    Stopped(SoundId, Moment),
    /// A sound with this key is over. With the flag, its poster may announce it again.
    Keyed((Id, Key), bool),
}

#[derive(Debug, Default)]
pub(super) struct Sounds {
    all: FxHashMap<SoundId, Sound>,
    /// Those that have not been stopped, by owner and by event.
    owned: BTreeSet<(PeerId, SoundId)>,
    by_event: FxHashMap<Id, BTreeSet<SoundId>>,
    /// The others, oldest first.
    fading: VecDeque<SoundId>,
    departed: Departed,
    cooldowns: SharedCooldowns,
    paused_buses: BTreeSet<Id>,
    count: u64,
    timers: Timers<SoundId>,
    /// Those on no entity. The rest are reviewed with theirs.
    round: Round<(SoundId, u64)>,
    ended: Vec<Ended>,
}

impl Sounds {
    pub fn take_ended(&mut self) -> Vec<Ended> {
        std::mem::take(&mut self.ended)
    }

    pub fn next_timer(&self) -> Option<SessionTime> {
        self.timers.next()
    }

    /// Whether a sound is kept, and has not been stopped.
    pub fn is_playing(&self, id: SoundId) -> bool {
        self.all.get(&id).is_some_and(|sound| !sound.is_fading)
    }

    /// A post that is not kept stays its poster's.
    pub fn owner(&self, id: SoundId) -> PeerId {
        self.kept_owner(id).unwrap_or(id.poster)
    }

    pub fn kept_owner(&self, id: SoundId) -> Option<PeerId> {
        self.all.get(&id).map(|sound| sound.owner)
    }

    pub fn ids(&self) -> impl Iterator<Item = SoundId> {
        self.all.keys().copied()
    }

    fn owned_by(&self, owner: PeerId) -> impl Iterator<Item = SoundId> {
        let first = (owner, SoundId { poster: PeerId(0), number: 0 });
        self.owned.range(first..).take_while(move |owned| owned.0 == owner).map(|owned| owned.1)
    }

    /// How many a peer owns, other than one-shots that have started and cannot be resumed.
    pub fn count_of(&self, owner: PeerId, now: SessionTime) -> usize {
        self.owned_by(owner).filter(|id| self.all[id].is_open(now)).count()
    }

    /// One-shots that have started are kept a while longer, and count for an eighth.
    pub fn has_too_many(&self, cx: &Context, peer: PeerId) -> bool {
        let most = cx.rules.max_loops_per_peer;
        self.count_of(peer, cx.now) >= most || self.owned_by(peer).count() / 8 >= most
    }

    pub fn is_full_for(&self, peer: PeerId) -> bool {
        self.owned.len() + if peer == PeerId::SERVER { 0 } else { SERVERS_SHARE } >= MAX_SOUNDS
    }

    /// Every loop, in the order of posting. `played` gives the handle of one that the server's own game has.
    pub fn loops(&self, played: impl Fn(SoundId) -> Option<Handle>) -> Vec<LoopRecord> {
        let mut loops: Vec<_> = self.all.values().filter(|sound| sound.lasting && !sound.is_fading).collect();
        loops.sort_unstable_by_key(|sound| sound.serial);
        let record = |sound: &Sound| LoopRecord {
            handle: played(sound.post.id).unwrap_or(sound.unheard_handle()),
            event: sound.post.event,
            owner: sound.owner,
            entity: sound.post.entity,
        };
        loops.into_iter().map(record).collect()
    }

    /// Whether an announcement is of a loop that was stopped while its poster was away.
    pub fn was_stopped(&self, ask: &Ask) -> bool {
        ask.lasting && ask.post.seed.is_some_and(|seed| self.departed.was_stopped((ask.post.event, seed)))
    }

    /// Whether a one-shot is far enough from the last of its event to be heard, as far as the server can tell.
    pub fn passes_cooldown(&mut self, cx: &Context, ask: &Ask, event: &Event, moment: Moment) -> bool {
        self.cooldowns.allow(event, &ask.post, &ask.audience, [moment.time, cx.now], true)
    }

    /// Keeps a sound, and sends it to those who should have it. Says whether its limits have let it in so far.
    pub fn keep(
        &mut self,
        cx: &mut Context,
        entities: &mut Entities,
        (mut ask, owner): (Ask, PeerId),
        event: &Event,
        moment: Moment,
    ) -> bool {
        let (id, again, range) = (ask.post.id, ask.again, event.range());
        if again {
            self.withdraw_fading(cx, entities, &ask);
        }
        self.forget(cx, entities, id);
        if !entities.attach(cx, &ask.post, range) {
            ask.post.entity = None;
        }
        let playback = match self.departed.take((event.id, ask.post.shared_seed(cx.seed))).filter(|_| again) {
            Some(Fate::Orphaned(volume, mut playback)) => {
                if volume != ask.post.volume {
                    let newest = Adjustment::catching_up(std::mem::replace(&mut ask.post.volume, volume));
                    playback.adjust(cx, &mut ask.post, newest, cx.now);
                }
                playback.follow(cx, &ask.post, cx.now);
                playback
            }
            _ => Box::new(Playback::new(cx, &ask.post, moment)),
        };
        self.count += 1;
        let mut sound = Sound::new(cx, ask, event, playback, self.count);
        sound.owner = owner;
        sound.playback.pause(None, self.is_held_by_bus(cx, event.id), cx.now);
        if again {
            sound.playback.unsettle(cx.now);
        }
        if sound.lasting {
            cx.journal.trace(Trace::Kept(id, sound.unheard_handle()));
        }
        // What the session keeps in step is held to no limit, and a one-shot is left to each machine.
        let is_limited = sound.lasting && event.net.sync != Sync::Locked;
        let due = moment.time.plus_seconds(-cx.peers.lead());
        sound.admission = Some(due).filter(|_| is_limited && moment.scheduled && due > cx.now);
        let admits_now = is_limited && sound.admission.is_none();
        self.insert(sound);
        if admits_now && !self.admit(cx, entities, id, again) {
            return false;
        }
        self.locate(cx, entities, id);
        self.reconcile_all(cx, entities, id, if again { Cause::Snapshot } else { Cause::Posted });
        true
    }

    fn insert(&mut self, sound: Sound) {
        let id = sound.post.id;
        if sound.post.entity.is_none() {
            self.round.push((id, sound.serial));
        }
        self.owned.insert((sound.owner, id));
        self.by_event.entry(sound.post.event).or_default().insert(id);
        self.all.insert(id, sound);
        self.rebook(id);
    }

    /// A loop that is announced again takes over from the one that began to fade when its poster went.
    fn withdraw_fading(&mut self, cx: &mut Context, entities: &mut Entities, ask: &Ask) {
        let name = |post: &WirePost| (post.event, post.shared_seed(cx.seed));
        let Some(&id) = self.fading.iter().find(|id| name(&self.all[id].post) == name(&ask.post)) else {
            return;
        };
        let mut peers = self.all[&id].viewers.clone();
        peers.set(id.poster, false);
        cx.peers.send_to(&peers, &Down::Withdraw(id));
        self.forget(cx, entities, id);
    }

    /// Keeps a one-shot from those who come later.
    pub fn close(&mut self, id: SoundId, now: SessionTime) {
        self.all.entry(id).and_modify(|sound| sound.closes = now);
    }

    /// Holds a loop to its event's limits: ends what it steals, or else the loop itself. Says whether it plays.
    fn admit(&mut self, cx: &mut Context, entities: &mut Entities, id: SoundId, again: bool) -> bool {
        let (bank, sound) = (cx.bank.clone(), &self.all[&id]);
        let Some(event) = bank.events.get(sound.post.event) else { return true };
        let start = sound.playback.start();
        let moment = if start.scheduled && !again { start } else { Moment::past(cx.now) };
        let mut cool = |begins| {
            again || self.cooldowns.allow(event, &sound.post, &sound.audience, [start.time, cx.now], begins)
        };
        let is_rival = |other: &&Sound| {
            let is_over = other.ending.is_some_and(|ending| ending.1.time <= moment.time);
            let shares_peers = (&other.audience, other.post.scene) == (&sound.audience, sound.post.scene);
            other.lasting
                && other.post.id != id
                && other.admission.is_none()
                && other.playback.has_begun(moment.time)
                && !is_over
                && shares_peers
        };
        let rival = |sound: &Sound| as_rival(cx, entities, sound, event);
        let rivals = |on: Option<EmitterId>| {
            let others = self.by_event[&event.id].iter().map(|other| &self.all[other]).filter(is_rival);
            others.filter(move |other| on.is_none() || on == other.identity().emitter).map(rival)
        };
        let outcome = match cool(false) {
            true => victims(event, sound.identity().emitter, &rival(sound), rivals),
            false => Err(Reason::Cooldown),
        };
        match outcome {
            Ok(stolen) => {
                cool(true);
                stolen.into_iter().for_each(|victim| {
                    self.end(cx, entities, victim, End::Cancel(Reason::Stolen), moment, None)
                });
                true
            }
            Err(reason) => {
                cx.journal.trace(Trace::Refused(id, reason));
                self.end(cx, entities, id, End::Cancel(reason), Moment::past(cx.now), None);
                false
            }
        }
    }

    /// Answers a post whose number is that of a kept sound: its poster is back, and announces it again.
    pub fn take_back(
        &mut self,
        cx: &mut Context,
        entities: &mut Entities,
        ask: &Ask,
    ) -> Result<(), Rejection> {
        let (id, peer) = (ask.post.id, ask.post.id.poster);
        let is_same = |sound: &&mut Sound| sound.lasting && ask.lasting && sound.post.event == ask.post.event;
        let sound = self.all.get_mut(&id).filter(is_same).ok_or(Rejection::TooManyLoops)?;
        if ask.heard {
            sound.viewers.set(peer, true);
            sound.playback.unsettle(cx.now);
        }
        let entity_owner = sound.post.entity.and_then(|entity| entities.owner(entity));
        let is_orphan =
            sound.owner == PeerId::SERVER && sound.outlives_owner && entity_owner.is_none_or(|it| it == peer);
        cx.peers.send(peer, &Down::Accepted(id.number));
        if is_orphan {
            self.hand_over(cx, entities, id, peer);
        } else {
            cx.peers.send(peer, &Down::Handover(id, sound.owner));
        }
        let sound = &self.all[&id];
        sound.ending.inspect(|&(end, moment)| sound.send_end(cx, peer, end, moment));
        // Its owner may have changed it while it was away.
        let changes =
            if sound.owner == peer { Adjustment::between(&sound.post, &ask.post) } else { Vec::new() };
        changes.into_iter().for_each(|change| self.adjust(cx, entities, peer, id, change, None));
        self.rebook(id);
        self.reconcile(cx, entities, id, peer, Cause::Snapshot);
        Ok(())
    }

    /// The sounds, playing or fading, that a selection takes, among those that have begun by a time.
    pub fn select(&self, cx: &Context, selection: Selection, by: PeerId, time: SessionTime) -> Vec<SoundId> {
        let mut ids: Vec<_> = match by {
            PeerId::SERVER => self.owned.iter().map(|owned| owned.1).collect(),
            _ => self.owned_by(by).collect(),
        };
        ids.extend(self.fading.iter().filter(|id| by == PeerId::SERVER || self.all[id].owner == by));
        ids.retain(|id| {
            let sound = &self.all[id];
            sound.playback.has_begun(time)
                && selection.includes(&sound.identity(), |bus| cx.bank.plays_on(sound.post.event, bus))
        });
        ids
    }

    pub fn posted(&self, id: SoundId) -> SessionTime {
        self.all[&id].posted
    }

    /// Sets a sound's one timer afresh.
    fn rebook(&mut self, id: SoundId) {
        let Some(sound) = self.all.get_mut(&id) else { return };
        sound.timer.inspect(|&timer| self.timers.cancel(timer));
        sound.timer = sound.next_due().map(|due| self.timers.set(due, id));
    }

    /// Does what time has made due.
    pub fn advance(&mut self, cx: &mut Context, entities: &mut Entities) {
        let now = cx.now;
        while let Some(id) = self.timers.pop_due(now) {
            let Some(sound) = self.all.get_mut(&id) else { continue };
            if sound.admission.take_if(|due| *due <= now).is_some() {
                self.admit(cx, entities, id, false);
            } else if sound.pending.first().is_some_and(|first| first.0 <= now) {
                self.settle_adjustment(cx, id);
            } else if let Some((end, moment)) = sound.ending.take_if(|ending| ending.1.time <= now) {
                self.wind_down(cx, entities, id, end, moment.time);
            } else if sound.expires.is_some_and(|expires| expires <= now) {
                self.forget(cx, entities, id);
            } else {
                self.retrace(cx, id);
            }
            self.rebook(id);
        }
    }
}

/// A sound as a limit sees it, by the nearest listener of any peer.
fn as_rival(cx: &Context, entities: &Entities, sound: &Sound, event: &Event) -> StealCandidate<SoundId> {
    let is_weighed = !matches!(event.at_limit, AtLimit::Oldest | AtLimit::Refuse);
    let place = event.spatial.as_ref().filter(|_| is_weighed).zip(entities.position_of(&sound.post));
    let heard = place.and_then(|(spatial, position)| {
        cx.peers.distance_to(position).map(|metres| (metres, spatial.gain_at(metres)))
    });
    let (past, (distance, gain)) = (sound.playback.past(), heard.unwrap_or((0.0, 1.0)));
    let level = gain * past.history.volume_at(past.age_at(cx.now)).unwrap_or(sound.post.volume.gain());
    let posted = (past.zero.0.into(), sound.serial);
    StealCandidate {
        key: sound.post.id,
        posted,
        audibility: level,
        level,
        distance,
        is_out_of_range: false,
        is_exempt: false,
    }
}
