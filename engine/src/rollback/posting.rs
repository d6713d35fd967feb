//! Posts in ticks, and finding the one that a resimulated post repeats.

use arrayvec::ArrayVec;
use cuewire_dsp::Frame;
use cuewire_model::bank::{ActionKind, Bank, Event, MAX_NODES_PER_POST, NodeIndex, NodeKind, Prediction};
use cuewire_model::command::{Command, MAX_VALUES, Post, Timed, When};
use cuewire_model::notice::{Happened, Notice, Reason};
use cuewire_model::session::Key;
use cuewire_model::variation::{Places, mix_key};
use cuewire_model::{Handle, Id};

use super::Rollback;
use super::deed::{self, Deed, Entry, Fate, Posted};
use super::history::History;
use super::standing::{Record, Standing};
use crate::Result;
use crate::routing::Routing;

/// The switch groups that an event's sounds read.
fn switch_groups(event: &Event, bank: &Bank) -> ArrayVec<Id, MAX_VALUES> {
    let played =
        |kind: &ActionKind| if let ActionKind::Play { node, .. } = kind { Some(*node) } else { None };
    let mut ahead: ArrayVec<NodeIndex, MAX_NODES_PER_POST> =
        event.actions.iter().filter_map(|action| played(&action.kind)).collect();
    let mut groups = ArrayVec::new();
    for _ in 0..4 * MAX_NODES_PER_POST {
        let Some(node) = ahead.pop().filter(|_| bank.switches.len() > 1) else { break };
        let mut visit = |child: &NodeIndex| _ = ahead.try_push(*child);
        match &bank.node(node).kind {
            NodeKind::Clip(_) => {}
            NodeKind::Pick(pick) => pick.children.iter().for_each(visit),
            NodeKind::Chain(chain) => chain.children.iter().for_each(visit),
            NodeKind::Layers(layers) => layers.iter().for_each(visit),
            NodeKind::Repeat(repeat) => visit(&repeat.child),
            NodeKind::Blend(blend) => blend.layers.iter().map(|layer| &layer.1).for_each(visit),
            NodeKind::Switch(switch) => {
                switch.cases.iter().map(|case| &case.1).chain(&switch.default).for_each(visit);
                if switch.group != Id::PERSPECTIVE && !groups.contains(&switch.group) {
                    _ = groups.try_push(switch.group);
                }
            }
        }
    }
    groups
}

impl History {
    /// The rolled-back post nearest in time that this one can stand for.
    fn find_stray(&self, post: &Post, key: Option<Key>, tick: u64) -> Option<usize> {
        let within_tick = |key: Option<Key>| key.map(|key| (key.emitter, key.ordinal));
        let distance = |stray: &Entry| {
            let old = stray.posted()?;
            let is_alike = (old.post.event, old.post.emitter, within_tick(old.key))
                == (post.event, post.emitter, within_tick(key));
            let ticks = if key.is_some() && key == old.key { 0 } else { stray.tick.abs_diff(tick) };
            (is_alike && ticks <= self.tolerance).then_some((ticks, old.post.position != post.position))
        };
        let strays = self.strays.iter().enumerate();
        strays.filter_map(|(place, stray)| Some((distance(stray)?, place))).min().map(|nearest| nearest.1)
    }

    /// A seed that no other tick, event or emitter has a say in.
    fn seed_of(&self, post: &Post, tick: u64) -> u64 {
        let of_tick =
            self.entries.iter().rev().take_while(|entry| entry.tick == tick).filter_map(Entry::posted);
        let ordinal = of_tick
            .filter(|other| (other.post.event, other.post.emitter) == (post.event, post.emitter))
            .count();
        [tick, post.event.0.into(), post.emitter.map_or(0, |emitter| emitter.0), ordinal as u64]
            .into_iter()
            .fold(self.seed, mix_key)
    }

    /// Starts the post's cooldowns, and gives where they ended before. None if one of them refuses it.
    fn cool_down(&mut self, post: &Post, event: &Event, frame: Frame) -> Option<[Option<Frame>; 2]> {
        let seconds = [event.limit.cooldown, post.emitter.map_or(0.0, |_| event.emitter_limit.cooldown)];
        let keys = [(event.id, None), (event.id, post.emitter)];
        let until = |scope: usize| {
            (seconds[scope] > 0.0).then(|| self.cooldowns.get(&keys[scope]).copied().unwrap_or_default())
        };
        let before = [until(0), until(1)];
        if before.iter().flatten().any(|&until| frame < until) {
            return None;
        }
        for scope in (0..2).filter(|&scope| before[scope].is_some()) {
            self.cooldowns.insert(keys[scope], frame + self.rate.frames(seconds[scope]));
        }
        Some(before)
    }

    /// Whether a post that repeats an earlier one leaves that as it sounds.
    fn leaves_untouched(&self, old: &Posted, new: &Posted, event: &Event) -> bool {
        let (before, after) = (&old.post, &new.post);
        let same_values = (before.volume, before.pitch, before.position)
            == (after.volume, after.pitch, after.position)
            && (&before.parameters, &before.switches, &old.switches)
                == (&after.parameters, &after.switches, &new.switches);
        // A one-shot that is a little wrong is better than one heard twice, but a loop would stay wrong.
        if self.tolerance == 0 { same_values && before == after } else { same_values || !event.endless }
    }
}

impl Rollback<'_> {
    /// Takes a local post that belongs to a tick. Gives the handle of the post that it repeats, if any.
    pub(crate) fn post_in_tick(
        &mut self,
        when: When,
        mut post: Post,
        routing: &Routing<'_>,
        tick: u64,
    ) -> Result<Handle> {
        let bank = self.out.bank.compiled().clone();
        let Some(event) = bank.events.get(post.event) else { return Ok(post.handle) };
        let mut frame = self.enter_tick(tick, when)?;
        let stray =
            self.history.find_stray(&post, routing.key, tick).map(|place| self.history.strays.remove(place));
        let old = stray.as_ref().and_then(Entry::posted);
        if let Some(old) = old {
            post.handle = old.post.handle;
        } else if let Some(twin) = self.out.claim_key(&post, routing.key) {
            return Ok(twin);
        }
        let (handle, mut places) = (post.handle, Places::default());
        match (routing.key, routing.count) {
            (None, _) => {
                post.seed = self.history.seed_of(&post, tick);
                places = self.out.chooser.choose(&bank, &mut post);
            }
            (Some(_), Some(count)) => self.out.chooser.choose_counted(&bank, &mut post, count),
            (Some(_), None) => {}
        }
        let cooldowns = self.history.cool_down(&post, event, frame);
        let fate = match cooldowns {
            None => Fate::Cooled,
            Some(_) if event.net.prediction == Prediction::Confirmed => Fate::Held,
            Some(_) => Fate::New,
        };
        let place = self.history.entries.len();
        for (delay, mut given) in deed::actions(event, &post, self.history.rate).filter(|_| fate == Fate::New)
        {
            given.undo = self.history.mirror.apply(&given.command, self.out.chooser);
            self.history.entries.push_back(Entry { tick, frame: frame + delay, deed: Deed::Command(given) });
        }
        let value = |group: Id| {
            Some((
                group,
                self.out.chooser.switch(post.emitter, group).or(Some(bank.switches.get(group)?.default))?,
            ))
        };
        let switches = switch_groups(event, &bank).into_iter().filter_map(value).collect();
        let mut posted = Posted {
            post,
            key: routing.key,
            places,
            switches,
            cooldowns: cooldowns.unwrap_or_default(),
            fate,
        };
        match (old, &stray) {
            (Some(old @ Posted { fate: Fate::Sent, .. }), Some(stray)) if fate == Fate::New => {
                posted.fate = Fate::Changed;
                if self.history.leaves_untouched(old, &posted, event) {
                    (posted.post, posted.fate, frame) = (old.post.clone(), Fate::Sent, stray.frame);
                    posted.switches.clone_from(&old.switches);
                }
            }
            _ => {}
        }
        let sent = self.act_on(&mut posted, old.map(|old| old.fate), when, frame, routing.scene);
        self.history.entries.insert(place, Entry { tick, frame, deed: Deed::Post(posted) });
        sent.map(|()| handle)
    }

    /// Records a post in a tick, and sends it unless it has to wait.
    fn act_on(
        &mut self,
        posted: &mut Posted,
        was: Option<Fate>,
        when: When,
        frame: Frame,
        scene: Option<Id>,
    ) -> Result<()> {
        let (post, history) = (&posted.post, &mut self.history);
        match posted.fate {
            Fate::Sent => return Ok(()),
            Fate::Cooled if was == Some(Fate::Cooled) => return Ok(()),
            Fate::Cooled => return self.take_back(post, was, Reason::Cooldown, frame),
            Fate::New | Fate::Changed | Fate::Held => {}
        }
        let (standing, switches) = (Standing::new(post.clone()), posted.switches.clone());
        let record = Record { standing, when, frame, scene, switches, in_history: true, ended: None };
        history.records.insert(post.handle, record);
        if posted.fate == Fate::Held || history.resimulation.is_some() {
            return Ok(());
        }
        posted.fate = Fate::Sent;
        self.post_here(when, post.clone(), scene)
    }

    /// Ends a post, whether or not the audio thread has it.
    pub(super) fn take_back(
        &mut self,
        post: &Post,
        fate: Option<Fate>,
        reason: Reason,
        now: Frame,
    ) -> Result<()> {
        let Post { handle, event, origin, .. } = *post;
        self.history.records.remove(&handle);
        if fate != Some(Fate::Sent) {
            self.out.inbox.receive(Notice::Play {
                frame: now,
                handle,
                event,
                origin,
                what: Happened::Refused(reason),
            });
        }
        self.out.route(Timed { when: When::Frame(now), command: Command::Cancel(handle, reason) })
    }

    /// Plays a post of a `confirmed` event, from its start.
    pub(super) fn release_held(&mut self, post: Post, now: Frame, bank: &Bank) -> Result<()> {
        let later: Vec<_> = self.history.entries.iter().collect();
        let Some(record) = self.history.records.get_mut(&post.handle) else {
            return self.take_back(&post, None, Reason::Stopped, now);
        };
        let (standing, scene) = (record.after(&later, now, bank), record.scene);
        (record.when, record.frame) = (When::Frame(now), now);
        match standing.stop {
            Some(_) => self.take_back(&post, None, Reason::Stopped, now),
            None => self.post_here(When::Frame(now), standing.post, scene),
        }
    }
}
