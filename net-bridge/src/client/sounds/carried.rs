//! Sounds that play on from one connection into the next, which may give them other ids.

use cuewire_model::command::{Command, Plays};
use cuewire_model::{Handle, Id};
use rustc_hash::FxHashMap;

use super::table::Sound;
use super::{PARTING_FADE, Sounds};
use crate::client::context::{Context, ME};
use crate::wire::{Adjustment, SoundId, Start, Timing, Up};

/// What a sound is known by under any host: its event and its seed.
type Name = (Id, u64);

#[derive(Debug, Default)]
pub(in crate::client) struct Carried {
    /// Those that no snapshot has mentioned yet. One that is not `playing` is replaced by what the snapshot brings.
    waiting: FxHashMap<Name, Sound>,
    /// Each loop as it was last heard of, on a machine that lingers.
    pub(super) known: FxHashMap<Handle, Start>,
}

impl Carried {
    /// Keeps a loop of this machine's that outlasts its session, in case it joins that again.
    pub(super) fn survive(&mut self, sound: Sound) {
        self.waiting.insert((sound.event, sound.seed), Sound { playing: false, ..sound });
    }
}

impl Sounds {
    /// A loop can still be changed while it fades, so it is forgotten only when the room is needed.
    pub(super) fn remember(&mut self, cx: &Context, handle: Handle, start: &Start) {
        let (Carried { waiting, known }, table) = (&mut self.carried, &self.table);
        if known.len() == known.capacity() && waiting.is_empty() {
            let sounds = |sound: &Sound| sound.lasting || sound.is_fading(cx.now.session);
            known.retain(|&handle, _| table.id_of(handle).and_then(|id| table.get(id)).is_some_and(sounds));
            known.reserve(known.len());
        }
        known.insert(handle, start.clone());
    }

    /// Sets aside all but the loops that this machine will announce, for the snapshots to claim.
    pub fn set_aside(&mut self, cx: &Context, is_same_peer: bool) {
        for id in self.table.matching(|_, _| true) {
            let own = self.own_loops.get(&id.number).filter(|_| id.poster == ME);
            let has_passed =
                |sound: &Sound| cx.bank.events.get(sound.event).is_some_and(|it| it.net.outlives_owner);
            if own.is_some_and(|own| {
                is_same_peer || !own.is_accepted() || !self.table.get(id).is_some_and(has_passed)
            }) {
                continue;
            }
            let is_held = self.held_mut(id).is_some();
            let known = self.table.get(id).and_then(|sound| self.carried.known.remove(&sound.handle));
            let Some(sound) = self.drop_sound(cx, id).filter(|sound| sound.playing && !is_held) else {
                continue;
            };
            self.carried.known.extend(known.map(|known| (sound.handle, known)));
            self.carried.waiting.insert((sound.event, sound.seed), sound);
        }
    }

    /// Ends the loops that play on and are not to: those of a scene or of none, or else all.
    pub fn give_up_carried(&mut self, cx: &mut Context, scene: Option<Option<Id>>) {
        let Carried { waiting, known } = &mut self.carried;
        waiting.retain(|_, sound| {
            let is_over = scene.is_none_or(|scene| sound.scene == scene);
            // A fading loop may have been cut short meanwhile.
            let fades = known.contains_key(&sound.handle) && sound.is_fading(cx.now.session);
            if is_over && sound.playing && (sound.lasting || fades) {
                let own_fade = if fades { 0.0 } else { cx.bank.traits(sound.event).plain_fade() };
                let fade = own_fade.max(PARTING_FADE);
                cx.command(Command::Stop { plays: Plays::Handle(sound.handle), fade });
                known.remove(&sound.handle);
            }
            !is_over
        });
        // Every remembered one-shot has waited here, which takes megabytes.
        waiting.shrink_to_fit();
    }

    /// Matches a sound with one that plays already. Says whether nothing more is to be done with it.
    pub(super) fn carry_on(&mut self, cx: &mut Context, start: &Start) -> bool {
        let (post, id) = (&start.post, cx.local(start.post.id));
        let carried = self.carried.waiting.remove(&(post.event, cx.seed_of(post)));
        // Its stop never reached the server.
        let was_stopped = match carried {
            Some(sound) => sound.fading.is_some_and(|fading| fading.0.is_some()),
            None => cx.carries_on && id.poster == ME && self.table.get(id).is_none(),
        };
        let is_stopped = start.past.as_ref().is_some_and(|past| past.is_stopped());
        if was_stopped && start.lasting && start.owner == cx.me() && !is_stopped {
            cx.say(Up::Stop(post.id, 0.0, Timing::Now(cx.now.session)));
            return true;
        }
        // One that this machine has stopped with no right to, or ahead of the server, starts afresh.
        let Some(sound) = carried.filter(|_| !was_stopped || is_stopped) else { return false };
        let (lasting, fading) = (start.lasting, None);
        self.table.insert(id, Sound { posted: post.time, lasting, fading, ..sound });
        post.key.inspect(|&key| _ = cx.exchange.keys().claim(post.event, key, sound.handle, cx.key_clock()));
        if sound.playing {
            self.catch_up(cx, id, sound.handle, start);
        }
        if sound.playing && is_stopped {
            self.note_fading(id);
            let further = start.past.as_ref().and_then(|past| past.further_fade(cx.now.session));
            let fade = further.map_or(0.0, |seconds| PARTING_FADE.max(seconds as f32));
            cx.command(Command::Stop { plays: Plays::Handle(sound.handle), fade });
        }
        sound.playing && is_stopped
    }

    /// Does to a play what it missed between the two connections.
    fn catch_up(&mut self, cx: &mut Context, id: SoundId, handle: Handle, start: &Start) {
        let Some(known) = self.carried.known.remove(&handle) else {
            // It is a one-shot, or this machine does not linger.
            return start.past.iter().for_each(|past| self.retrace(cx, id, cx.now.session, past.clone()));
        };
        let moved =
            start.post.position.filter(|&it| start.post.entity.is_none() && known.post.position != Some(it));
        let changes =
            Adjustment::between(&known.post, &start.post).into_iter().chain(moved.map(Adjustment::Position));
        changes.for_each(|change| self.take_adjustment(cx, id, change, None));
        let is_paused = |start: &Start| start.past.as_ref().is_some_and(|past| past.paused);
        if is_paused(&known) != is_paused(start) {
            self.take_pause(cx, id, is_paused(start));
        }
        if let Some(past) = start.past.clone().filter(|_| start.past != known.past) {
            self.retrace(cx, id, cx.now.session, past);
        }
    }
}
