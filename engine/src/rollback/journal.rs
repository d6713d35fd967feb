//! The little that a command changes on the game's side, kept so that it can be undone: the chooser's places and
//! switches, and the replicated values and poses that a session is told.

use std::collections::VecDeque;

use cuewire_model::bank::Bank;
use cuewire_model::command::{Command, Scope, Timed, When};
use cuewire_model::mix::MixChange;
use cuewire_model::space::{BodyChange, Pose};
use cuewire_model::variation::{Chooser, EmitterMemory, Places};
use cuewire_model::{EmitterId, Id, Subject};
use rustc_hash::FxHashMap;

use crate::net::Dispatch;

/// Room for this many values is made at the start, so that setting one does not allocate.
const EXPECTED_VALUES: usize = 3000;

/// A tick, and how many of its commands have been given.
pub(super) type Moment = (u64, usize);

/// Where a change was made.
#[derive(Clone, Copy)]
pub(super) enum ChangeOrigin {
    InTick(Moment),
    /// Outside the ticks, at this moment among them. A rollback undoes it, and makes it again when it gets there.
    Outside(Moment),
    /// While no tick can be rolled back.
    ForGood,
}

enum Change {
    Switch(Scope, Id, Option<Id>),
    /// Moves on in these containers, or else back.
    Turns(Places, bool),
    /// Replaces what the chooser keeps for an emitter.
    Emitter(EmitterId, EmitterMemory),
    Value(Subject, Option<Timed>),
}

pub(super) struct Journal {
    /// Each with the change that undoes it.
    steps: VecDeque<(ChangeOrigin, Change)>,
    /// Changes from outside the ticks that are undone for the length of a resimulation, the oldest last.
    suspended: Vec<(Moment, Change)>,
    values: FxHashMap<Subject, Timed>,
    /// During a resimulation: what the session has for each value that has been touched.
    told: Option<FxHashMap<Subject, Option<Command>>>,
    /// The room of `told`, between resimulations.
    spare: FxHashMap<Subject, Option<Command>>,
}

fn pose_of(emitter: EmitterId) -> Subject {
    Subject::Emitter(emitter, BodyChange::Move(Pose::default()).key())
}

fn is_on(emitter: EmitterId, subject: &Subject) -> bool {
    matches!(*subject, Subject::Parameter(Scope::Emitter(on), _) | Subject::Switch(Scope::Emitter(on), _)
        | Subject::Emitter(on, _) if on == emitter)
}

/// The value that a command sets or unsets, if a session keeps it. One that waits for the session's time is the
/// server's to give.
pub(super) fn shared_value(Timed { when, command }: &Timed, bank: &Bank) -> Option<Subject> {
    let parameter = |scope, id| bank.parameters.get(id)?.replication.map(|_| Subject::Parameter(scope, id));
    let switch = |scope, id| bank.switches.get(id)?.replication.map(|_| Subject::Switch(scope, id));
    match *command {
        _ if command.handle().is_some() || matches!(when, When::Session(_) | When::Line(..)) => None,
        Command::Emitter(emitter, BodyChange::Move(_) | BodyChange::Teleport(_)) => Some(pose_of(emitter)),
        Command::SetParameter { scope, parameter: id, .. } => parameter(scope, id),
        Command::SetSwitch { scope, group, .. } => switch(scope, group),
        Command::Unset(scope, id) => parameter(scope, id).or_else(|| switch(scope, id)),
        Command::Mix(MixChange::State { group, .. }) => {
            bank.states.get(group)?.replication.map(|_| Subject::State(group))
        }
        _ => None,
    }
}

impl Journal {
    pub fn new() -> Self {
        Self {
            steps: VecDeque::new(),
            suspended: Vec::new(),
            values: FxHashMap::with_capacity_and_hasher(EXPECTED_VALUES, Default::default()),
            told: None,
            spare: FxHashMap::default(),
        }
    }

    pub fn reserve(&mut self, capacity: usize) {
        self.steps.reserve(capacity.saturating_sub(self.steps.len()));
    }

    /// Follows a command, before the session is given it.
    #[inline]
    pub fn note(&mut self, timed: &Timed, made: ChangeOrigin, out: &mut Dispatch<'_>) {
        match timed.command {
            Command::SetSwitch { scope, group, value, .. } => {
                self.note_switch(scope, group, value, made, out.chooser)
            }
            Command::Unset(scope, group) => self.make(Change::Switch(scope, group, None), made, out.chooser),
            Command::DestroyEmitter(emitter) if matches!(made, ChangeOrigin::ForGood) => {
                out.chooser.forget(emitter);
                self.values.retain(|subject, _| !is_on(emitter, subject));
            }
            Command::DestroyEmitter(emitter) => {
                self.learn_pose(emitter, out);
                self.make(Change::Emitter(emitter, EmitterMemory::default()), made, out.chooser);
                while let Some(&subject) = self.values.keys().find(|subject| is_on(emitter, subject)) {
                    self.make(Change::Value(subject, None), made, out.chooser);
                }
            }
            Command::Emitter(emitter, _) => self.learn_pose(emitter, out),
            _ => {}
        }
        if let Some(subject) = shared_value(timed, out.bank.compiled()) {
            let value = (!matches!(timed.command, Command::Unset(..))).then(|| timed.clone());
            self.make(Change::Value(subject, value), made, out.chooser);
        }
    }

    /// Follows a switch, so that later picks take the right branch.
    pub fn note_switch(
        &mut self,
        scope: Scope,
        group: Id,
        value: Id,
        made: ChangeOrigin,
        chooser: &mut Chooser,
    ) {
        self.make(Change::Switch(scope, group, Some(value)), made, chooser);
    }

    /// Follows a post that has moved the chooser on.
    #[inline]
    pub fn note_turns(&mut self, places: Places, made: ChangeOrigin) {
        if !places.is_empty() {
            self.record(made, Change::Turns(places, false));
        }
    }

    /// Moves outside the ticks are too many to follow, so the session is asked where they left an emitter.
    fn learn_pose(&mut self, emitter: EmitterId, out: &Dispatch<'_>) {
        let subject = pose_of(emitter);
        if self.told.as_ref().is_none_or(|told| !told.contains_key(&subject))
            && let Some(pose) = out.router.session.pose(emitter)
        {
            let command = Command::Emitter(emitter, BodyChange::Move(pose));
            self.values.insert(subject, Timed { when: When::Now, command });
        }
    }

    fn make(&mut self, change: Change, made: ChangeOrigin, chooser: &mut Chooser) {
        let undo = self.apply(change, chooser);
        self.record(made, undo);
    }

    fn record(&mut self, made: ChangeOrigin, undo: Change) {
        match made {
            ChangeOrigin::ForGood => {}
            // Only commands in ticks are bounded by the history.
            ChangeOrigin::Outside(_) if self.steps.len() >= self.steps.capacity() / 2 => {}
            _ => self.steps.push_back((made, undo)),
        }
    }

    /// Gives the change that undoes it.
    fn apply(&mut self, change: Change, chooser: &mut Chooser) -> Change {
        match change {
            Change::Switch(scope, group, value) => {
                Change::Switch(scope, group, chooser.note_switch(scope, group, value))
            }
            Change::Turns(places, moves_on) => {
                if moves_on {
                    chooser.redo(&places)
                } else {
                    chooser.undo(&places)
                };
                Change::Turns(places, !moves_on)
            }
            Change::Emitter(emitter, memory) => Change::Emitter(emitter, chooser.replace(emitter, memory)),
            Change::Value(subject, value) => {
                let before = match value {
                    Some(value) => self.values.insert(subject, value),
                    None => self.values.remove(&subject),
                };
                if let Some(told) = &mut self.told {
                    told.entry(subject).or_insert_with(|| before.as_ref().map(|timed| timed.command.clone()));
                }
                Change::Value(subject, before)
            }
        }
    }

    /// Begins a resimulation.
    pub fn undo_from(&mut self, tick: u64, chooser: &mut Chooser) {
        self.told = Some(std::mem::take(&mut self.spare));
        while let Some((made, undo)) = self.steps.pop_back_if(|step| tick_of(step.0) >= tick) {
            let redo = self.apply(undo, chooser);
            if let ChangeOrigin::Outside(moment) = made {
                self.suspended.push((moment, redo));
            }
        }
    }

    /// Makes again what was made outside the ticks up to this moment. The ticks stand at `now`.
    pub fn redo_until(&mut self, until: Moment, now: Moment, chooser: &mut Chooser) {
        while let Some((moment, change)) = self.suspended.pop_if(|step| step.0 <= until) {
            self.make(change, ChangeOrigin::Outside(moment.min(now)), chooser);
        }
    }

    /// Notes that the session has just been told, late, that an emitter was destroyed.
    pub fn note_told_destroyed(&mut self, emitter: EmitterId) {
        let Some(told) = &mut self.told else { return };
        told.iter_mut().filter(|value| is_on(emitter, value.0)).for_each(|value| *value.1 = None);
    }

    /// Ends a resimulation. Calls `tell` with the commands that give the session every value as it truly is.
    pub fn correct_session(&mut self, bank: &Bank, mut tell: impl FnMut(Timed)) {
        let Some(mut told) = self.told.take() else { return };
        for (subject, was) in told.drain() {
            let value = self.values.get(&subject);
            let command = match (value, subject) {
                _ if value.map(|timed| &timed.command) == was.as_ref() => continue,
                (Some(value), _) => value.command.clone(),
                (None, Subject::Parameter(scope, id) | Subject::Switch(scope, id)) => {
                    Command::Unset(scope, id)
                }
                (None, Subject::State(group)) => {
                    let state = bank.states.get(group).and_then(|group| group.default);
                    Command::Mix(MixChange::State { group, state, at_once: false })
                }
                (None, _) => continue,
            };
            tell(Timed { when: value.map_or(When::Now, |value| value.when), command });
        }
        self.spare = told;
    }

    /// Lets go of the ticks up to this one.
    pub fn confirm(&mut self, tick: u64) {
        while self.steps.pop_front_if(|step| tick_of(step.0) <= tick).is_some() {}
    }
}

fn tick_of(made: ChangeOrigin) -> u64 {
    match made {
        ChangeOrigin::InTick((tick, _)) | ChangeOrigin::Outside((tick, _)) => tick,
        ChangeOrigin::ForGood => 0,
    }
}
