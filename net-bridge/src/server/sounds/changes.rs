//! What happens to kept sounds between their beginning and their end.

use cuewire_dsp::{Decibels, SessionTime};
use cuewire_model::Id;
use cuewire_model::bank::{OnDestroy, Sync};
use cuewire_model::session::PeerId;

use super::{End, Sounds};
use crate::server::checks::{is_too_far, within_a_clients_volume};
use crate::server::context::Context;
use crate::server::entities::{Despawned, Entities};
use crate::wire::{
    Adjustment, Capabilities, Cause, Down, Moment, Optional, Setting, Slot, SlotKind, SoundId, Timing,
};

/// The most scheduled changes that wait for one sound.
const MAX_PENDING: usize = 128;

impl Sounds {
    /// Changes a sound. With no timing, its sender has done so already.
    pub fn adjust(
        &mut self,
        cx: &mut Context,
        entities: &mut Entities,
        peer: PeerId,
        id: SoundId,
        adjustment: Adjustment,
        timing: Option<Timing>,
    ) {
        let Some(sound) = self.all.get_mut(&id) else { return };
        let by_client =
            |volume: Decibels| if peer == PeerId::SERVER { volume } else { within_a_clients_volume(volume) };
        let in_range =
            |id, value| cx.bank.parameters.get(id).map_or(value, |parameter| parameter.clamp(value));
        let adjustment = match adjustment {
            Adjustment::Position(_) if sound.range.is_none() || sound.post.entity.is_some() => return,
            Adjustment::Pitch(_) if sound.playback.traits().sync() == Sync::Locked => return,
            Adjustment::Volume(volume, fade) => Adjustment::Volume(by_client(volume), fade),
            Adjustment::Parameter(id, value) => Adjustment::Parameter(id, in_range(id, value)),
            Adjustment::Glide(id, value, seconds) => Adjustment::Glide(id, in_range(id, value), seconds),
            other => other,
        };
        let too_far = match (adjustment, cx.bank.events.get(sound.post.event)) {
            (Adjustment::Position(position), Some(event)) => is_too_far(cx, peer, event, Some(position)),
            _ => false,
        };
        if too_far || peer != sound.owner && peer != PeerId::SERVER {
            return cx.refuse_change();
        }
        let is_timed =
            adjustment.value().is_some_and(|id| sound.playback.traits().timed_values().any(|it| it == id));
        let Some(timing) = timing.or(is_timed.then_some(Timing::SOON)) else {
            sound.playback.adjust(cx, &mut sound.post, adjustment, cx.now);
            self.rebook(id);
            if matches!(adjustment, Adjustment::Position(_)) {
                self.review_sound(cx, entities, id);
            }
            let sound = &self.all[&id];
            let viewers = sound.viewers.iter().filter(|&&viewer| viewer != peer);
            viewers.for_each(|&viewer| cx.peers.send(viewer, &Down::Adjust(id, adjustment)));
            // A peer that gets both late must still end with the one that is due last.
            if let Some(&(time, last)) =
                sound.pending.iter().rfind(|it| it.1.subject() == adjustment.subject())
            {
                cx.peers.send_to(&sound.viewers, &Down::Optional(Optional::AdjustAt(id, last, time)));
            }
            return;
        };
        if sound.pending.len() >= MAX_PENDING {
            return cx.refuse_change();
        }
        let mut time = cx.resolve(peer, timing).map_or(cx.now, |moment| moment.time);
        if timing == Timing::SOON {
            // The lead may have shrunk since the last such change, which this one must still follow.
            let latest = cx.now.plus_seconds(cx.rules.max_lead);
            let earlier =
                sound.pending.iter().rfind(|it| it.1.subject() == adjustment.subject() && it.0 <= latest);
            time = earlier.map_or(time, |earlier| earlier.0.max(time));
        }
        sound.pending.insert(sound.pending.partition_point(|pending| pending.0 <= time), (time, adjustment));
        let mut peers = sound.viewers.clone();
        peers.set(peer, true);
        cx.peers.send_to(&peers, &Down::Optional(Optional::AdjustAt(id, adjustment, time)));
        self.rebook(id);
    }

    /// Makes a sound's first scheduled change. Peers that could not be told ahead are told now.
    pub(super) fn settle_adjustment(&mut self, cx: &mut Context, id: SoundId) {
        let Some(sound) = self.all.get_mut(&id) else { return };
        let (time, adjustment) = sound.pending.remove(0);
        sound.playback.adjust(cx, &mut sound.post, adjustment, time);
        for &viewer in sound.viewers.iter() {
            if !cx.peers.has(viewer, Capabilities::HISTORY) {
                cx.peers.send(viewer, &Down::Adjust(id, adjustment));
            }
        }
    }

    /// Sends a sound's history to everyone who plays it.
    pub(super) fn retrace(&mut self, cx: &mut Context, id: SoundId) {
        let Some(sound) = self.all.get_mut(&id) else { return };
        sound.playback.settle();
        let past = Box::new(sound.playback.past().clone());
        cx.peers.send_to(&sound.viewers, &Down::Optional(Optional::Retrace(id, cx.now, past)));
    }

    /// The ids whose change goes with that of a slot.
    fn moved_by(cx: &Context, slot: Slot) -> Vec<Id> {
        let mut moved = if slot.kind == SlotKind::State { cx.bank.offset_by(slot.id) } else { Vec::new() };
        moved.push(slot.id);
        moved
    }

    /// The sounds in a slot's scope whose clips or speed it may set.
    fn readers(&self, cx: &Context, entities: &Entities, slot: Slot) -> Vec<SoundId> {
        let moved = Self::moved_by(cx, slot);
        let reads = |id: &SoundId| moved.iter().any(|&value| self.all[id].playback.traits().reads(value));
        match slot.entity {
            Some(entity) => entities.sounds(entity).into_iter().filter(reads).collect(),
            None => {
                let playing = self
                    .by_event
                    .values()
                    .filter(|ids| ids.first().is_some_and(reads) || ids.last().is_some_and(reads));
                playing.flatten().chain(&self.fading).copied().filter(reads).collect()
            }
        }
    }

    /// Whether a change of a slot must have one moment for everyone.
    pub fn is_timed(&self, cx: &Context, entities: &Entities, slot: Slot) -> bool {
        let moved = Self::moved_by(cx, slot);
        let mut readers = self.readers(cx, entities, slot).into_iter().map(|id| &self.all[&id]);
        readers.any(|sound| {
            sound.lasting
                && !sound.is_fading
                && sound.playback.traits().timed_values().any(|id| moved.contains(&id))
        })
    }

    /// Enters a slot's change in the histories of the sounds that it reaches.
    pub fn follow(&mut self, cx: &Context, entities: &Entities, slot: Slot, time: SessionTime) {
        for id in self.readers(cx, entities, slot) {
            self.all.entry(id).and_modify(|sound| {
                sound.playback.follow(cx, &sound.post, time);
                sound.playback.note_setting(slot.id, time);
            });
            self.rebook(id);
        }
    }

    /// Has peers sent the histories of the sounds that a slot reaches.
    pub fn unsettle_readers(&mut self, cx: &Context, entities: &Entities, slot: Slot) {
        for id in self.readers(cx, entities, slot) {
            self.all.entry(id).and_modify(|sound| sound.playback.unsettle(cx.now));
            self.rebook(id);
        }
    }

    /// An event that plays nothing is never held.
    pub(super) fn is_held_by_bus(&self, cx: &Context, event: Id) -> bool {
        self.paused_buses.iter().any(|&bus| cx.bank.plays_on(event, bus))
            && cx.bank.events.get(event).is_some_and(|event| event.plays_sound())
    }

    /// Pauses or resumes sounds for everyone. With a scene, it takes only that scene's.
    pub fn pause(
        &mut self,
        cx: &mut Context,
        entities: &mut Entities,
        ids: Vec<SoundId>,
        scene: Option<Id>,
        paused: bool,
        time: SessionTime,
    ) {
        for id in ids {
            let by_bus = self.is_held_by_bus(cx, self.all[&id].post.event);
            let Some(sound) =
                self.all.get_mut(&id).filter(|sound| scene.is_none() || sound.post.scene == scene)
            else {
                continue;
            };
            sound.playback.pause(Some(paused), by_bus, time);
            cx.peers.send_to(&sound.viewers, &Down::Optional(Optional::Pause(id, paused)));
            if !paused && std::mem::take(&mut sound.is_dormant) {
                self.reconcile_all(cx, entities, id, Cause::Snapshot);
            }
            self.rebook(id);
        }
    }

    pub fn pause_bus(&mut self, cx: &mut Context, bus: Id, paused: bool, time: SessionTime) {
        _ = if paused { self.paused_buses.insert(bus) } else { self.paused_buses.remove(&bus) };
        cx.peers.send_to_all(&Down::Optional(Optional::PauseBus(bus, paused)));
        for id in self.ids().collect::<Vec<_>>() {
            let by_bus = self.is_held_by_bus(cx, self.all[&id].post.event);
            self.all.entry(id).and_modify(|sound| sound.playback.pause(None, by_bus, time));
            self.rebook(id);
        }
    }

    pub fn send_paused_buses(&self, cx: &mut Context, peer: PeerId) {
        self.paused_buses
            .iter()
            .for_each(|&bus| cx.peers.send(peer, &Down::Optional(Optional::PauseBus(bus, true))));
    }

    /// Does to the sounds of an entity that has ended what their events say. They keep its place and its values.
    pub fn lose_entity(&mut self, cx: &mut Context, entities: &mut Entities, entity: Despawned) {
        self.cooldowns.forget(entity.id);
        for id in entity.sounds {
            let Some(sound) = self.all.get_mut(&id) else { continue };
            let post = &mut sound.post;
            (post.entity, post.position) = (None, sound.range.and(entity.position));
            for (value, setting, glide) in cx.values.public_on(entity.id) {
                let is_own = post.parameters.iter().any(|own| own.0 == value)
                    || post.switches.iter().any(|own| own.0 == value);
                match (setting, glide) {
                    _ if is_own => {}
                    (Setting::Choice(choice), _) => _ = post.switches.try_push((value, choice)),
                    (_, Some(glide))
                        if post.parameters.try_push((value, glide.to)).is_ok()
                            && glide.left(cx.now) > 0.0 =>
                    {
                        sound.playback.inherit(value, glide)
                    }
                    _ => {}
                }
            }
            // Hiding ends with the entity, and must not uncover what it leaves behind.
            if entity.was_hidden {
                sound.closes = cx.now;
            }
            self.round.push((id, sound.serial));
            match sound.on_destroy {
                OnDestroy::Stop if !sound.is_fading => {
                    self.end(cx, entities, id, End::PLAIN, Moment::past(cx.now), None)
                }
                OnDestroy::Pause => {
                    sound.is_dormant = true;
                    self.pause(cx, entities, vec![id], None, true, cx.now);
                }
                _ => {}
            }
        }
    }

    pub fn hand_over(&mut self, cx: &mut Context, entities: &mut Entities, id: SoundId, owner: PeerId) {
        let Some(sound) = self.all.get_mut(&id).filter(|sound| sound.owner != owner && !sound.is_fading)
        else {
            return;
        };
        let earlier = std::mem::replace(&mut sound.owner, owner);
        self.owned.remove(&(earlier, id));
        self.owned.insert((owner, id));
        let mut peers = sound.viewers.clone();
        peers.set(earlier, true);
        peers.set(id.poster, id.poster == owner || peers.has(id.poster));
        cx.peers.send_to(&peers, &Down::Handover(id, owner));
        self.reconcile(cx, entities, id, earlier, Cause::Approached);
        self.reconcile(cx, entities, id, owner, Cause::Approached);
    }
}
