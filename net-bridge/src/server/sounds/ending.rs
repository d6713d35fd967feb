//! How kept sounds end: stops, fades, and the loss of their owner.

use cuewire_dsp::SessionTime;
use cuewire_model::Id;
use cuewire_model::command::Plays;
use cuewire_model::notice::Reason;
use cuewire_model::rules::{Selection, outright_fade};
use cuewire_model::session::PeerId;

use super::{End, Ended, Fate, MAX_FADING, Sound, Sounds};
use crate::server::context::Context;
use crate::server::entities::Entities;
use crate::wire::{Down, Moment, SoundId, Timing};

impl Sounds {
    /// Stops what the server's own game has named and does not play: a loop by its handle, or the server's loops.
    pub fn stop_unheard(
        &mut self,
        cx: &mut Context,
        entities: &mut Entities,
        plays: Plays,
        fade: f32,
        timing: Timing,
    ) {
        let ids = match plays {
            Plays::Handle(handle) if !Sound::is_unheard_handle(handle) => return,
            Plays::Handle(handle) => {
                self.all.values().filter(|it| it.unheard_handle() == handle).map(|it| it.post.id).collect()
            }
            _ => {
                let mut ids = self.select(cx, Selection::of(plays), PeerId::SERVER, SessionTime(i64::MAX));
                ids.retain(|id| self.all[id].lasting && self.all[id].owner == PeerId::SERVER);
                ids
            }
        };
        let fade = outright_fade(plays, fade);
        ids.into_iter().for_each(|id| self.stop(cx, entities, PeerId::SERVER, id, fade, timing));
    }

    pub fn stop(
        &mut self,
        cx: &mut Context,
        entities: &mut Entities,
        peer: PeerId,
        id: SoundId,
        fade: f32,
        timing: Timing,
    ) {
        if peer != self.owner(id) && peer != PeerId::SERVER {
            cx.refuse_change();
            // The peer may have stopped it there, not knowing yet that it had changed hands.
            return self.resend(cx, entities, id, peer);
        }
        // A stop always takes effect, even one whose time cannot be kept.
        let moment = cx.resolve(peer, timing).unwrap_or(Moment::past(cx.now));
        if self.all.contains_key(&id) {
            return self.end(cx, entities, id, End::Stop { fade, equal_power: false }, moment, Some(peer));
        }
        self.ended.push(Ended::Stopped(id, moment));
        let mut peers =
            cx.peers.presence(id.poster).map(|poster| poster.receivers_of(id.number)).unwrap_or_default();
        peers.retain(|&peer| peer != id.poster && !cx.peers.unqueue(peer, id));
        peers.push(id.poster);
        cx.peers.send_to(&peers, &Down::Stop(id, fade, moment));
    }

    /// Ends a kept sound everywhere, at the word of a peer or of none. Until a scheduled end comes, joiners get both
    /// the sound and its end.
    pub fn end(
        &mut self,
        cx: &mut Context,
        entities: &mut Entities,
        id: SoundId,
        end: End,
        moment: Moment,
        by: Option<PeerId>,
    ) {
        let is_pending = moment.scheduled && moment.time > cx.now;
        let Some(sound) = self.all.get_mut(&id) else { return };
        if is_pending && sound.ending.is_some_and(|ending| ending.1.time <= moment.time) || sound.ignores(end)
        {
            return;
        }
        // Word of it may reach a peer after the sound has begun there, and must leave no fade.
        let is_early = !is_pending && sound.playback.may_be_unheard(moment.time);
        let end =
            if is_early && matches!(end, End::Stop { .. }) { End::Cancel(Reason::Stopped) } else { end };
        let mut peers = sound.viewers.clone();
        peers.set(sound.owner, true);
        peers.iter().for_each(|&peer| sound.send_end(cx, peer, end, moment));
        if !is_pending {
            sound.insist_on_ending(cx, &peers);
        }
        if sound.lasting && id.poster != PeerId::SERVER && by != Some(id.poster) {
            self.departed.insert((sound.post.event, sound.post.shared_seed(cx.seed)), Fate::Stopped, cx.now);
        }
        self.ended.push(Ended::Stopped(id, moment));
        if is_pending {
            sound.ending = Some((end, moment));
            self.rebook(id);
        } else {
            self.wind_down(cx, entities, id, end, cx.now);
        }
    }

    /// Keeps a sound whose end has come for as long as a joiner would hear it.
    pub(super) fn wind_down(
        &mut self,
        cx: &mut Context,
        entities: &mut Entities,
        id: SoundId,
        end: End,
        time: SessionTime,
    ) {
        let Some(sound) = self.all.get_mut(&id) else { return };
        let End::Stop { fade, equal_power } = end else { return self.forget(cx, entities, id) };
        if sound.ignores(end) {
            return;
        }
        let (seconds, past) = (sound.playback.traits().seconds_after_stop(fade), sound.playback.past());
        if seconds == 0.0
            || past.paused
            || past.halted_at.is_some()
            || !sound.playback.has_begun(time)
            || !sound.is_open(time)
        {
            return self.forget(cx, entities, id);
        }
        sound.playback.stop(time, fade, equal_power);
        self.let_fade(cx, entities, id, time.plus_seconds(seconds));
    }

    /// Keeps a stopped sound until a time, for joiners alone.
    pub(super) fn let_fade(
        &mut self,
        cx: &mut Context,
        entities: &mut Entities,
        id: SoundId,
        until: SessionTime,
    ) {
        let Some(sound) = self.all.get_mut(&id) else { return };
        sound.closes = sound.closes.min(until);
        (sound.admission, sound.expires) = (None, Some(sound.closes));
        self.rebook(id);
        if self.retire(cx, id) {
            self.fading.push_back(id);
        }
        if self.fading.len() > MAX_FADING {
            self.forget(cx, entities, self.fading[0]);
        }
    }

    /// Takes a sound out of those that play, and says whether it was among them.
    fn retire(&mut self, cx: &Context, id: SoundId) -> bool {
        let Some(sound) = self.all.get_mut(&id).filter(|sound| !sound.is_fading) else { return false };
        sound.is_fading = true;
        self.owned.remove(&(sound.owner, id));
        if self.by_event.get_mut(&sound.post.event).is_some_and(|ids| ids.remove(&id) && ids.is_empty()) {
            self.by_event.remove(&sound.post.event);
        }
        let may_return = sound.lasting && !cx.peers.present().has(sound.owner);
        self.ended.extend(sound.post.key.map(|key| Ended::Keyed((sound.post.event, key), may_return)));
        true
    }

    /// Drops a kept sound without a word to anyone.
    pub(super) fn forget(&mut self, cx: &mut Context, entities: &mut Entities, id: SoundId) {
        let was_playing = self.retire(cx, id);
        let Some(sound) = self.all.remove(&id) else { return };
        if !was_playing {
            self.fading.retain(|&other| other != id);
        }
        sound.timer.inspect(|&timer| self.timers.cancel(timer));
        sound.viewers.iter().for_each(|&peer| _ = cx.peers.unqueue(peer, id));
        entities.detach(&sound.post);
    }

    /// Ends all that was posted under an id which is to be given to another peer.
    pub fn end_posted_by(&mut self, cx: &mut Context, entities: &mut Entities, poster: PeerId) {
        for id in self.ids().filter(|id| id.poster == poster).collect::<Vec<_>>() {
            self.end(cx, entities, id, End::PLAIN, Moment::past(cx.now), None);
            self.forget(cx, entities, id);
        }
    }

    /// Stops a client's loops or passes them to the server, as their events say: all, or those of one scene.
    pub fn orphan(&mut self, cx: &mut Context, entities: &mut Entities, owner: PeerId, scene: Option<Id>) {
        for id in self.owned_by(owner).collect::<Vec<_>>() {
            let Some(sound) = self.all.get(&id).filter(|sound| scene.is_none() || sound.post.scene == scene)
            else {
                continue;
            };
            if !sound.lasting || sound.outlives_owner {
                self.hand_over(cx, entities, id, PeerId::SERVER);
                continue;
            }
            if scene.is_none() && owner == id.poster && sound.ending.is_none() {
                let fate = Fate::Orphaned(sound.post.volume, sound.playback.clone());
                self.departed.insert((sound.post.event, sound.post.shared_seed(cx.seed)), fate, cx.now);
            }
            self.end(cx, entities, id, End::PLAIN, Moment::past(cx.now), Some(owner));
        }
    }
}
