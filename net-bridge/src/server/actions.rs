//! The actions of a networked event that touch what the server keeps: stops of loops, and replicated values.

use cuewire_model::bank::{ActionKind, Event, Selector, Selects};
use cuewire_model::session::PeerId;

use super::{Server, Timer, TimerKey};
use crate::replication::{plays_on, rule_of};
use crate::wire::{Moment, Setting, Slot, SlotKind, SoundId, WirePost};

/// The most timers in a session, beyond which a client's delayed actions are left to the peers.
const MAX_TIMERS: usize = 1 << 18;

/// One action of one post.
#[derive(Debug)]
pub(super) struct Deed {
    post: SoundId,
    entity: Option<u32>,
    moment: Moment,
    effect: Effect,
}

#[derive(Debug)]
enum Effect {
    Stop(Selector, f32),
    Set(Slot, Setting),
}

impl Server {
    pub(super) fn deeds_of(&self, post: &WirePost, event: &Event, start: Moment) -> Vec<Deed> {
        let set = |kind, id, on_emitter: bool, setting| {
            let slot = Slot { entity: post.entity.filter(|_| on_emitter), kind, id };
            rule_of(&self.bank, slot).map(|_| Effect::Set(slot, setting))
        };
        let deeds = event.actions.iter().filter_map(|action| {
            let effect = match action.kind {
                ActionKind::Stop { aim, fade, .. } => Effect::Stop(aim, fade),
                ActionKind::SetParameter { parameter, value, on_emitter } => {
                    set(SlotKind::Parameter, parameter, on_emitter, Setting::Number(value))?
                }
                ActionKind::SetSwitch { group, value, on_emitter } => {
                    set(SlotKind::Switch, group, on_emitter, Setting::Choice(value))?
                }
                ActionKind::SetState { group, state } => {
                    set(SlotKind::State, group, false, Setting::Choice(state))?
                }
                _ => return None,
            };
            let time = start.time.plus_seconds(action.delay - post.age_micros as f64 / 1e6).max(start.time);
            let moment = Moment { time, scheduled: start.scheduled || time > start.time };
            Some(Deed { post: post.id, entity: post.entity, moment, effect })
        });
        deeds.collect()
    }

    /// Carries a deed out just early enough for every peer to hear it on time. Until then a stop cancels it.
    pub(super) fn schedule(&mut self, deed: Deed) {
        let (post, due) = (deed.post, deed.moment.time.plus_seconds(-self.lead));
        if !deed.moment.scheduled || due <= self.now {
            self.act(deed);
        } else if self.timers.len() < MAX_TIMERS || post.poster == PeerId::SERVER {
            let key = self.set_timer(due, Timer::Act(deed));
            self.deeds.entry(post).or_default().push(key);
        } else {
            self.journal.counts.changes_refused += 1;
        }
    }

    pub(super) fn act_on_time(&mut self, key: TimerKey, deed: Deed) {
        self.keep_deeds(deed.post, |_, other| other != key);
        self.act(deed);
    }

    /// Cancels what a post would do from the moment at which it is stopped.
    pub(super) fn cancel_deeds(&mut self, post: SoundId, stop: Moment) {
        self.keep_deeds(post, |deed, _| stop.scheduled && deed.moment.time < stop.time);
    }

    fn keep_deeds(&mut self, post: SoundId, keep: impl Fn(&Deed, TimerKey) -> bool) {
        let Some(mut keys) = self.deeds.remove(&post) else { return };
        keys.retain(|key| {
            let kept = matches!(self.timers.get(key), Some(Timer::Act(deed)) if keep(deed, *key));
            if !kept {
                self.timers.remove(key);
            }
            kept
        });
        if !keys.is_empty() {
            self.deeds.insert(post, keys);
        }
    }

    fn act(&mut self, deed: Deed) {
        let actor = self.sounds.get(&deed.post).map_or(deed.post.poster, |sound| sound.owner);
        match deed.effect {
            Effect::Set(slot, setting) if self.may_set(actor, slot) => {
                self.store(slot, setting, deed.moment, None)
            }
            Effect::Set(..) => self.journal.counts.changes_refused += 1,
            Effect::Stop(aim, fade) => {
                let mut aimed: Vec<_> = match deed.entity.filter(|_| aim.this_emitter) {
                    Some(entity) => {
                        self.entities.get(&entity).map(|entity| entity.sounds.clone()).unwrap_or_default()
                    }
                    None if actor == PeerId::SERVER => self.sounds.keys().copied().collect(),
                    None => self.all_sounds_of(actor).collect(),
                };
                aimed.retain(|id| {
                    let sound = &self.sounds[id];
                    let hit = match aim.at {
                        Selects::Event(event) => sound.post.event == event,
                        Selects::Bus(bus) => plays_on(&self.bank, sound.post.event, bus),
                    };
                    let started = !sound.moment.scheduled || sound.moment.time <= deed.moment.time;
                    let here = !aim.this_emitter || sound.post.entity == deed.entity;
                    hit && started
                        && here
                        && *id != deed.post
                        && (actor == PeerId::SERVER || actor == sound.owner)
                });
                aimed.into_iter().for_each(|id| self.end(id, fade, deed.moment));
            }
        }
    }
}
