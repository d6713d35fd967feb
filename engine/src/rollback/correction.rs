//! Sending the difference between what was predicted and what the resimulation found.

use cuewire_dsp::Frame;
use cuewire_model::Handle;
use cuewire_model::bank::{Bank, Prediction};
use cuewire_model::command::{Command, Late, Plays, Scope, Timed, When};
use cuewire_model::notice::Reason;
use cuewire_model::variation::Chooser;

use super::Rollback;
use super::deed::{Deed, Entry, Fate, Given, Posted};
use super::history::History;
use super::mirror;
use super::standing::{Record, Standing, touches_plays};
use crate::Result;

fn touching(entry: &&Entry) -> bool {
    entry.given().is_some_and(|given| touches_plays(&given.command))
}

/// Posts a play where it would be by now.
fn revive(
    record: &Record,
    standing: &Standing,
    late: Late,
    chooser: &Chooser,
    now: Frame,
    bank: &Bank,
) -> Vec<Timed> {
    let at_once = |command| Timed { when: When::Frame(now), command };
    let (mut post, mut when) = (standing.post.clone(), record.when);
    let (handle, mut after) = (post.handle, Vec::new());
    if record.frame <= now && !matches!(when, When::Session(_)) {
        post.age += (now - record.frame).saturating_sub(standing.paused_frames(now));
        when = When::Frame(now);
    }
    post.late = late;
    // It takes the branch of its own tick, and follows the present value from there.
    let present =
        |group| chooser.switch(standing.post.emitter, group).or(Some(bank.switches.get(group)?.default));
    for &(group, value) in record.switches.iter().filter(|then| present(then.0) != Some(then.1)) {
        if post.switches.iter().all(|own| own.0 != group) && post.switches.try_push((group, value)).is_ok() {
            after.push(Command::Unset(Scope::Play(handle), group));
        }
    }
    after.extend(standing.paused_since.map(|_| Command::Pause(Plays::Handle(handle))));
    after.extend(standing.stop.map(|fade| Command::Stop { plays: Plays::Handle(handle), fade }));
    std::iter::once(Timed { when, command: Command::Post(post) })
        .chain(after.into_iter().map(at_once))
        .collect()
}

impl History {
    /// The resimulated commands that set no value and touch no one play, such as ducks, and that are new.
    fn new_happenings(&self, kept: usize) -> Vec<(When, Command)> {
        let stands_alone = |given: &Given| match given.command {
            Command::DestroyEmitter(_) => true,
            Command::Unset(..) => false,
            _ => {
                given.actor.is_none()
                    && !touches_plays(&given.command)
                    && mirror::subject(&given.command).is_none()
            }
        };
        let entries = self.entries.range(kept..).filter(|entry| entry.given().is_some_and(stands_alone));
        let new = entries.filter(|entry| !self.undone.iter().any(|old| old.repeats(entry)));
        new.filter_map(Entry::given).map(|given| (given.when, given.command.clone())).collect()
    }

    /// The commands that put right every play whose standing the resimulation changed.
    fn play_corrections(&self, kept: usize, chooser: &Chooser, now: Frame, bank: &Bank) -> Vec<Timed> {
        let unsent = |posted: &&Posted| matches!(posted.fate, Fate::New | Fate::Changed);
        let unsent: Vec<_> = self.entries.range(kept..).filter_map(Entry::posted).filter(unsent).collect();
        let (mut old, new) =
            (self.undone.iter().filter(touching), self.entries.range(kept..).filter(touching));
        let is_same =
            new.clone().all(|new| old.next().is_some_and(|old| old.repeats(new))) && old.next().is_none();
        if is_same && unsent.is_empty() {
            return Vec::new();
        }
        let matters = |entry: &&Entry| entry.posted().is_some() || touching(entry);
        let predicted: Vec<_> = self.entries.range(..kept).chain(&self.undone).filter(matters).collect();
        let actual: Vec<_> = self.entries.iter().filter(matters).collect();
        let mut commands = Vec::new();
        for (posted, record) in
            unsent.iter().filter_map(|posted| Some((posted, self.records.get(&posted.post.handle)?)))
        {
            let late = if posted.fate == Fate::New { Late::Elapsed } else { Late::Returns };
            commands.extend(revive(record, &record.after(&actual, now, bank), late, chooser, now, bank));
        }
        let is_heard = |handle| {
            let mut posts = actual.iter().copied().filter_map(Entry::posted);
            let own = posts.find(|posted| posted.post.handle == handle);
            own.is_none_or(|posted| posted.fate == Fate::Sent) && !self.is_stray(handle)
        };
        let mut records: Vec<_> =
            self.records.iter().filter(|record| !is_same && is_heard(*record.0)).collect();
        records.sort_unstable_by_key(|record| record.0);
        for (&handle, record) in
            records.into_iter().filter(|record| record.1.ended.is_none_or(|ended| ended.1))
        {
            let (old, new) = (record.after(&predicted, now, bank), record.after(&actual, now, bank));
            let out_of_phase = (old.paused_frames(now), old.paused_since.is_some())
                != (new.paused_frames(now), new.paused_since.is_some());
            let changes = match (old.stop, new.stop) {
                (Some(_), Some(_)) => Vec::new(),
                (None, Some(fade)) => vec![Command::Stop { plays: Plays::Handle(handle), fade }],
                (None, None)
                    if !out_of_phase && (old.post.emitter.is_some() || new.post.emitter.is_none()) =>
                {
                    old.changes_to(&new, now, self.rate)
                }
                (_, None) => {
                    commands.extend(revive(record, &new, Late::Returns, chooser, now, bank));
                    continue;
                }
            };
            commands.extend(changes.into_iter().map(|command| Timed { when: When::Frame(now), command }));
        }
        // Commands for a frame still ahead have no standing yet, and go as they are.
        let ahead =
            new.filter(|entry| entry.frame > now && !self.undone.iter().any(|old| old.repeats(entry)));
        let ahead = ahead.filter_map(Entry::given).filter(|given| given.actor.is_none());
        commands.extend(ahead.map(|given| Timed { when: given.when, command: given.command.clone() }));
        commands
    }

    fn is_stray(&self, handle: Handle) -> bool {
        self.strays.iter().filter_map(Entry::posted).any(|posted| posted.post.handle == handle)
    }

    /// Marks the resimulated posts as sent. The audio thread then carries out the actions of the new ones.
    fn mark_sent(&mut self, kept: usize) {
        let mut acting = None;
        for entry in self.entries.range_mut(kept..) {
            match &mut entry.deed {
                Deed::Post(posted @ Posted { fate: Fate::New | Fate::Changed, .. }) => {
                    acting = Some(posted.post.handle).filter(|_| posted.fate == Fate::New);
                    posted.fate = Fate::Sent;
                }
                Deed::Command(given) if given.actor.is_some() && given.actor == acting => {
                    let subject = mirror::subject(&given.command);
                    subject
                        .into_iter()
                        .for_each(|subject| self.mirror.now_heard(subject, Some(given.command.clone())));
                }
                _ => {}
            }
        }
    }
}

impl Rollback<'_> {
    /// Ends a resimulation, if one is under way. All its corrections take effect on one frame.
    pub(super) fn correct(&mut self, now: Frame) -> Result<()> {
        let Some(resimulation) = self.history.resimulation.take() else { return Ok(()) };
        self.out.begin_batch();
        let cancelled = self.cancel_strays(self.history.ticks.current.saturating_add(1), now);
        let (bank, history) = (self.out.bank.compiled().clone(), &mut self.history);
        let at_once = |command| Timed { when: When::Frame(now), command };
        let mut commands = Vec::new();
        for (when, command) in history.new_happenings(resimulation.kept) {
            if let Command::DestroyEmitter(emitter) = command {
                history.mirror.now_destroyed(emitter);
            }
            let has_passed = matches!(when, When::Frame(frame) if frame < now);
            commands.push(if has_passed { at_once(command) } else { Timed { when, command } });
        }
        commands.extend(history.mirror.corrections(&bank).into_iter().map(at_once));
        commands.extend(history.play_corrections(resimulation.kept, self.out.chooser, now, &bank));
        history.mark_sent(resimulation.kept);
        commands.extend(history.mirror.corrections(&bank).into_iter().map(at_once));
        history.mirror.is_resimulating = false;
        history.undone.clear();
        let sent = commands.into_iter().map(|timed| self.send_correction(timed)).fold(cancelled, Result::and);
        self.out.end_batch();
        sent
    }

    fn send_correction(&mut self, timed: Timed) -> Result<()> {
        let Command::Post(post) = timed.command else { return self.out.route(timed) };
        let record = self.history.records.get_mut(&post.handle);
        let scene = record.and_then(|record| {
            record.ended = None;
            record.scene
        });
        self.post_here(timed.when, post, scene)
    }

    /// Takes back the rolled-back posts that no post in `next_tick` or later could stand for.
    pub(super) fn cancel_strays(&mut self, next_tick: u64, now: Frame) -> Result<()> {
        let tolerance = self.history.tolerance;
        let is_gone = |stray: &Entry| tolerance == 0 || stray.tick.saturating_add(tolerance) < next_tick;
        while let Some(place) = self.history.strays.iter().position(is_gone) {
            let Deed::Post(Posted { post, fate, .. }) = self.history.strays.remove(place).deed else {
                continue;
            };
            let event = self.out.bank.compiled().events.get(post.event);
            let plays_on =
                event.is_some_and(|event| event.net.prediction == Prediction::Cosmetic && !event.endless);
            if plays_on || fate == Fate::Cooled {
                self.history.records.remove(&post.handle);
            } else {
                self.take_back(&post, Some(fate), Reason::RolledBack, now)?;
            }
        }
        Ok(())
    }
}
