//! A post's way through the server: checked, merged with its duplicate, relayed or kept, and acted on.

use cuewire_model::Id;
use cuewire_model::bank::Event;
use cuewire_model::command::Scope;
use cuewire_model::rules::Outcome;
use cuewire_model::session::PeerId;

use super::actions::Action;
use super::duplicates::Duplicates;
use super::peers::PeerSet;
use super::sounds::End;
use super::values::Due;
use super::{Server, checks};
use crate::notice::Rejection;
use crate::replication::{rule_of, within_bank};
use crate::wire::{Ask, Down, Moment, Setting, Slot, SlotKind, Timing, ValueKind, on_tick};

impl Server {
    pub(super) fn consider(&mut self, peer: PeerId, mut ask: Ask) {
        // Whatever the message says, its poster is whoever sent it.
        ask.post.id.poster = peer;
        let (id, bank) = (ask.post.id, self.cx.bank.clone());
        self.cx.peers.note_post(id);
        let event = bank.events.get(ask.post.event);
        self.cx.journal.counts.unknown_events += u64::from(event.is_none());
        if let Err(why) = event.ok_or(Rejection::UnknownEvent).and_then(|event| self.accept(ask, event)) {
            let is_gone = why == Rejection::Gone;
            self.cx.reject(id, why);
            if is_gone {
                // It may still be fading.
                self.sounds.resend(&mut self.cx, &mut self.entities, id, peer);
            }
        }
    }

    fn accept(&mut self, mut ask: Ask, event: &Event) -> Result<(), Rejection> {
        let Self { cx, entities, sounds, duplicates, .. } = self;
        let (id, peer) = (ask.post.id, ask.post.id.poster);
        if sounds.is_playing(id) {
            return sounds.take_back(cx, entities, &ask);
        }
        if ask.again && event.net.outlives_owner || sounds.was_stopped(&ask) {
            return Err(Rejection::Gone);
        }
        if event.endless && !ask.lasting {
            return Err(Rejection::Endless);
        }
        let moment = cx.resolve(peer, sounds.place_in_music(cx, &ask))?;
        let kept = ask.lasting || moment.scheduled || event.net.resume_seconds > 0.0;
        if peer != PeerId::SERVER {
            checks::check_rate(cx, peer, event)?;
            if let Err(why) = checks::check_rights(entities, &ask, event) {
                return duplicates.take_prediction(cx, &ask.post, why);
            }
            checks::check_reach(cx, entities, &ask, event)?;
            if kept && sounds.has_too_many(cx, peer) {
                return Err(Rejection::TooManyLoops);
            }
            if !kept && cx.now.seconds_since(ask.post.time) > cx.settings.max_post_age {
                return Err(Rejection::Untimely);
            }
            checks::ask_validator(cx, &ask, event)?;
            ask.post.volume = checks::within_a_clients_volume(ask.post.volume);
        }
        ask.post.time = on_tick(ask.post.time.min(cx.now));
        if event.spatial.is_none() {
            // It would tell every peer where the poster is.
            ask.post.position = None;
        }
        if let Some((first, told)) = duplicates.first_of(&ask.post) {
            match told {
                // The second may be for more peers than the first.
                Some(told) if !kept => self.relay.send(cx, entities, &ask, event, told),
                // The server's own word overrules a client's prediction of it.
                None if peer == PeerId::SERVER => sounds.overrule(cx, entities, first, &ask),
                _ => {}
            }
            Duplicates::answer(cx, id, first);
            return Ok(());
        }
        if kept && sounds.is_full_for(peer) {
            return Err(Rejection::TooManyLoops);
        }
        self.send_on((ask, peer), event, moment, kept);
        Ok(())
    }

    fn send_on(&mut self, (ask, owner): (Ask, PeerId), event: &Event, moment: Moment, kept: bool) {
        let (id, now) = (ask.post.id, self.cx.now);
        if kept {
            // Its poster has the newest of the values that it reads, so everyone must.
            let (traits, times) = (self.cx.bank.traits(event.id), [now, self.cx.earliest()]);
            self.cx.values.hurry(ask.post.entity, |id| traits.reads(id), times);
            self.propagate();
        }
        let Self { cx, entities, sounds, duplicates, .. } = self;
        if ask.lasting || !ask.heard {
            cx.peers.send(id.poster, &Down::Accepted(id.number));
        }
        self.addressees.watch(cx, &ask);
        let actions = if ask.again { Vec::new() } else { Action::all_of(cx, (&ask, owner), event, moment) };
        let has_effects = kept || event.actions.len() > 1 || !actions.is_empty();
        let mut is_heard = ask.lasting || !has_effects || sounds.passes_cooldown(cx, &ask, event, moment);
        if kept {
            duplicates.insert(&ask.post, None, now);
            let is_admitted = sounds.keep(cx, entities, (ask, owner), event, moment);
            if !is_heard {
                sounds.close(id, now);
            }
            is_heard &= is_admitted;
        } else {
            let mut told = PeerSet::default();
            self.relay.send(cx, entities, &ask, event, &mut told);
            duplicates.insert(&ask.post, Some(told), now);
        }
        if is_heard {
            self.take_on(actions);
        }
    }

    fn take_on(&mut self, actions: Vec<Action>) {
        for action in actions {
            self.actions.schedule(&mut self.cx, action).inspect(|action| self.act(action));
        }
    }

    /// Posts what joiners must get, or needs one moment. Every machine posts the rest, and the server takes on their actions.
    fn post_for(&mut self, action: &Action, owner: PeerId) {
        let bank = self.cx.bank.clone();
        let Some((mut ask, event)) =
            action.child.as_deref().and_then(|ask| Some((ask.clone(), bank.events.get(ask.post.event)?)))
        else {
            return;
        };
        ask.post.id = self.actions.mint(|id| self.sounds.kept_owner(id).is_some());
        ask.post.time = on_tick(self.cx.now);
        if !event.is_posted_centrally() {
            return self.take_on(Action::all_of(&self.cx, (&ask, owner), event, action.moment));
        }
        // Nobody would be there to end it.
        let has_left = !self.cx.peers.present().has(owner) && owner != PeerId::SERVER;
        let is_refused = self.sounds.is_full_for(owner)
            || owner != PeerId::SERVER && self.sounds.has_too_many(&self.cx, owner);
        if is_refused {
            self.cx.refuse_change();
        } else if !has_left || !ask.lasting || event.net.outlives_owner {
            let mut moment = action.moment;
            if event.waits() {
                ask.timing = Timing::At(moment.time.max(self.cx.earliest()));
                let timing = self.sounds.place_in_music(&self.cx, &ask);
                moment = self.cx.resolve(PeerId::SERVER, timing).unwrap_or(moment);
            }
            self.send_on((ask, if has_left { PeerId::SERVER } else { owner }), event, moment, true);
        }
    }

    pub(super) fn act(&mut self, action: &Action) {
        let Self { cx, entities, sounds, .. } = self;
        let (actor, moment) = (sounds.kept_owner(action.post).unwrap_or(action.owner), action.moment);
        let time = if moment.scheduled { moment.time } else { cx.now };
        let slot = |scope, kind, id| {
            let entity = if let Scope::Emitter(emitter) = scope { emitter.network_id() } else { None };
            Slot { entity, kind, id }
        };
        let (slot, setting) = match action.outcome(actor) {
            None | Some(Outcome::SetSwitch { group: Id::PERSPECTIVE, .. }) => return,
            Some(Outcome::Post { .. }) => return self.post_for(action, actor),
            Some(Outcome::Stop { plays, fade, equal_power }) => {
                let (mut aimed, end) =
                    (sounds.select(cx, plays, actor, time), End::Stop { fade, equal_power });
                aimed.retain(|&id| Some(sounds.posted(id)) >= action.announced);
                action.once_more(cx.now).and_then(|again| self.actions.schedule(cx, again));
                return aimed.into_iter().for_each(|id| sounds.end(cx, entities, id, end, moment, None));
            }
            Some(Outcome::Pause { plays, paused }) => {
                let aimed = sounds.select(cx, plays, actor, time);
                return sounds.pause(cx, entities, aimed, action.scene, paused, time);
            }
            Some(Outcome::PauseBus { .. }) if action.scene.is_some() => return,
            Some(Outcome::PauseBus { bus, paused }) => return sounds.pause_bus(cx, bus, paused, time),
            Some(Outcome::Duck { bus, depth, envelope }) => {
                return self.ducks.begin(cx, action, bus, depth, envelope);
            }
            Some(Outcome::SetParameter { scope, parameter, value }) => {
                (slot(scope, SlotKind::Parameter, parameter), Setting::Number(value))
            }
            Some(Outcome::SetSwitch { scope, group, value }) => {
                (slot(scope, SlotKind::Switch, group), Setting::Choice(value))
            }
            Some(Outcome::SetState { group, state }) => {
                (slot(Scope::Global, SlotKind::State, group), Setting::Choice(state))
            }
        };
        match rule_of(&cx.bank, slot) {
            None => self.store(slot, setting, Due::Now { setter: Some(action.post.poster), since: time }),
            Some(_) if !self.may_set(actor, slot) => self.cx.refuse_value(actor, slot, setting),
            Some(_) if moment.scheduled && time > self.cx.now => self.store(slot, setting, Due::At(time)),
            Some(_) => self.store(slot, setting, Due::Now { setter: None, since: self.cx.now }),
        }
    }

    fn may_set(&self, peer: PeerId, slot: Slot) -> bool {
        let owns = slot.entity.is_some_and(|entity| self.entities.speaks_for(peer, entity));
        rule_of(&self.cx.bank, slot).is_some_and(|rule| peer == PeerId::SERVER || rule.owner_sets && owns)
    }

    /// Sets a replicated value at a peer's word.
    pub(super) fn set(&mut self, peer: PeerId, slot: Slot, setting: Setting, timing: Timing) {
        let now = self.cx.now;
        let due = match (timing, self.cx.resolve(peer, timing)) {
            (Timing::SOON, _) => Due::Soon,
            // The server's own game may have set it long before the session began.
            (Timing::Now(since), _) if peer == PeerId::SERVER => {
                Due::Now { setter: Some(peer), since: since.min(now) }
            }
            (Timing::Now(_), _) => Due::Now { setter: Some(peer), since: now },
            (_, Ok(moment)) if moment.time > now => Due::At(moment.time),
            _ => Due::Now { setter: None, since: now },
        };
        match (self.may_set(peer, slot), within_bank(&self.cx.bank, slot, setting)) {
            (true, Some(setting)) => self.store(slot, setting, due),
            (is_allowed, _) => {
                match is_allowed {
                    true => self.cx.refuse_change(),
                    false => self.cx.refuse_value(peer, slot, setting),
                }
                // Its setter's plays have followed it, and will follow the answer too.
                self.sounds.unsettle_readers(&self.cx, &self.entities, slot);
            }
        }
        if matches!(timing, Timing::Now(_)) {
            let is_visible = peer == PeerId::SERVER || self.entities.may_see(&self.cx, peer, slot);
            let setting = if is_visible { self.cx.values.newest(slot) } else { Setting::Unset };
            self.cx.peers.send(peer, &Down::Value(slot, setting, ValueKind::Answer));
        }
    }

    fn store(&mut self, slot: Slot, setting: Setting, mut due: Due) {
        let Self { cx, entities, sounds, .. } = self;
        let Some(setting) = within_bank(&cx.bank, slot, setting) else { return };
        if slot.entity.is_some_and(|entity| !entities.prepare(cx, entity)) {
            return;
        }
        if matches!(due, Due::Now { .. })
            && rule_of(&cx.bank, slot).is_some()
            && sounds.is_timed(cx, entities, slot)
        {
            due = Due::Soon;
        }
        let is_unheard = slot.entity.is_some_and(|entity| entities.sounds(entity).is_empty());
        if !cx.values.set(slot, setting, due, is_unheard, [cx.now, cx.earliest()]) {
            cx.refuse_change();
        }
        self.propagate();
    }
}
