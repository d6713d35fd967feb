//! The newest of each value that the game has set, so that a mispredicted one can be put back.

use cuewire_dsp::Decibels;
use cuewire_model::bank::Bank;
use cuewire_model::command::{Command, Plays, Scope};
use cuewire_model::mix::MixChange;
use cuewire_model::space::BodyChange;
use cuewire_model::variation::{Chooser, Turns};
use cuewire_model::{EmitterId, Id, Subject};
use glam::Vec3;
use rustc_hash::FxHashMap;

/// Room for this many values is made at the start, so that setting one does not allocate.
const EXPECTED_VALUES: usize = 3000;

/// What a command displaced.
#[expect(clippy::large_enum_variant, reason = "the large one is the common one, and must not allocate")]
pub(super) enum Undo {
    Nothing,
    Set(Subject, Option<Command>),
    /// Values that were removed, and a destroyed emitter's places in its shuffles.
    Removed(Vec<(Subject, Command)>, Turns),
}

impl Undo {
    /// Where a destroyed emitter was.
    pub fn position(&self) -> Option<Vec3> {
        let Self::Removed(values, _) = self else { return None };
        values.iter().find_map(|(_, command)| match command {
            Command::Emitter(_, BodyChange::Move(pose) | BodyChange::Teleport(pose)) => Some(pose.position),
            _ => None,
        })
    }
}

pub(super) struct Mirror {
    values: FxHashMap<Subject, Command>,
    /// During a resimulation: what the audio thread has for each value that has been touched, in that order.
    heard: Vec<(Subject, Option<Command>)>,
    touched: FxHashMap<Subject, usize>,
    pub is_resimulating: bool,
}

/// The value that a command sets, if it sets one that outlasts any play.
pub(super) fn subject(command: &Command) -> Option<Subject> {
    // A jump and a smooth move set the same thing.
    let smooth = match *command {
        Command::Emitter(emitter, BodyChange::Teleport(pose)) => {
            Some(Command::Emitter(emitter, BodyChange::Move(pose)))
        }
        _ => None,
    };
    match smooth.as_ref().unwrap_or(command).subject()? {
        Subject::Parameter(Scope::Play(_), _) | Subject::Switch(Scope::Play(_), _) => None,
        Subject::Pause(plays) if !matches!(plays, Plays::Bus(_)) => None,
        Subject::Stop(..)
        | Subject::Volume(_)
        | Subject::Pitch(_)
        | Subject::Position(_)
        | Subject::Clock(_) => None,
        subject => Some(subject),
    }
}

fn emitter_of(subject: &Subject) -> Option<EmitterId> {
    match *subject {
        Subject::Parameter(Scope::Emitter(emitter), _)
        | Subject::Switch(Scope::Emitter(emitter), _)
        | Subject::Emitter(emitter, _) => Some(emitter),
        _ => None,
    }
}

/// The command that makes a value as if it had never been set.
fn reset(subject: Subject, bank: &Bank) -> Option<Command> {
    let desk = |change| Some(Command::Mix(change));
    match subject {
        Subject::Parameter(scope, id) | Subject::Switch(scope, id) => Some(Command::Unset(scope, id)),
        Subject::Pause(plays) => Some(Command::Resume(plays)),
        Subject::BusVolume(bus) => {
            desk(MixChange::Volume { bus, volume: bank.buses.get(bus)?.volume, fade: 0.0 })
        }
        Subject::PlayerVolume(bus) => desk(MixChange::PlayerVolume(bus, Decibels(0.0))),
        Subject::Mute(bus) => desk(MixChange::Mute(bus, bank.buses.get(bus)?.mute)),
        Subject::Solo(bus) => desk(MixChange::Solo(bus, false)),
        Subject::State(group) => {
            desk(MixChange::State { group, state: bank.states.get(group)?.default, at_once: false })
        }
        _ => None,
    }
}

impl Mirror {
    pub fn new() -> Self {
        let values = FxHashMap::with_capacity_and_hasher(EXPECTED_VALUES, Default::default());
        Self { values, heard: Vec::new(), touched: FxHashMap::default(), is_resimulating: false }
    }

    /// Follows a command outside any tick. Positions are left out: they come too often.
    #[inline]
    pub fn follow(&mut self, command: &Command) {
        match *command {
            Command::Emitter(..) | Command::World(_) => {}
            Command::DestroyEmitter(emitter) => {
                self.values.retain(|subject, _| emitter_of(subject) != Some(emitter))
            }
            Command::Unset(scope, id) => {
                self.values.remove(&Subject::Parameter(scope, id));
                self.values.remove(&Subject::Switch(scope, id));
            }
            _ => self.values.extend(subject(command).map(|subject| (subject, command.clone()))),
        }
    }

    /// Follows a command in a tick.
    pub fn apply(&mut self, command: &Command, chooser: &mut Chooser) -> Undo {
        let (subjects, turns): (Vec<_>, _) = match *command {
            Command::DestroyEmitter(emitter) => (self.subjects_on(emitter), chooser.take_turns(emitter)),
            Command::Unset(Scope::Play(_), _) => return Undo::Nothing,
            Command::Unset(scope, id) => {
                (vec![Subject::Parameter(scope, id), Subject::Switch(scope, id)], Turns::default())
            }
            _ => {
                let Some(subject) = subject(command) else { return Undo::Nothing };
                return Undo::Set(subject, self.put(subject, Some(command.clone()), chooser));
            }
        };
        let removed =
            subjects.into_iter().filter_map(|subject| Some((subject, self.put(subject, None, chooser)?)));
        Undo::Removed(removed.collect(), turns)
    }

    pub fn undo(&mut self, undo: &Undo, chooser: &mut Chooser) {
        match undo {
            Undo::Nothing => {}
            Undo::Set(subject, before) => _ = self.put(*subject, before.clone(), chooser),
            Undo::Removed(values, turns) => {
                values
                    .iter()
                    .for_each(|(subject, value)| _ = self.put(*subject, Some(value.clone()), chooser));
                chooser.restore_turns(turns);
            }
        }
    }

    fn subjects_on(&self, emitter: EmitterId) -> Vec<Subject> {
        self.values.keys().copied().filter(|subject| emitter_of(subject) == Some(emitter)).collect()
    }

    fn put(&mut self, subject: Subject, value: Option<Command>, chooser: &mut Chooser) -> Option<Command> {
        if let Subject::Switch(scope, group) = subject {
            chooser.note_switch(scope, group, value.as_ref().and_then(switch_value));
        }
        let before = match value {
            Some(value) => self.values.insert(subject, value),
            None => self.values.remove(&subject),
        };
        if self.is_resimulating && !self.touched.contains_key(&subject) {
            self.now_heard(subject, before.clone());
        }
        before
    }

    /// Notes what the audio thread has for a value.
    pub fn now_heard(&mut self, subject: Subject, value: Option<Command>) {
        let place = *self.touched.entry(subject).or_insert(self.heard.len());
        match self.heard.get_mut(place) {
            Some(heard) => heard.1 = value,
            None => self.heard.push((subject, value)),
        }
    }

    /// Notes that the audio thread has lost an emitter's values.
    pub fn now_destroyed(&mut self, emitter: EmitterId) {
        self.heard
            .iter_mut()
            .filter(|heard| emitter_of(&heard.0) == Some(emitter))
            .for_each(|heard| heard.1 = None);
        self.subjects_on(emitter).into_iter().for_each(|subject| self.now_heard(subject, None));
    }

    /// The commands that give the audio thread every value as it is now.
    pub fn corrections(&mut self, bank: &Bank) -> Vec<Command> {
        self.touched.clear();
        let correct = |(subject, heard): (Subject, Option<Command>)| match self.values.get(&subject) {
            value if value == heard.as_ref() => None,
            Some(value) => Some(value.clone()),
            None => reset(subject, bank),
        };
        self.heard.drain(..).filter_map(correct).collect()
    }
}

fn switch_value(command: &Command) -> Option<Id> {
    if let Command::SetSwitch { value, .. } = command { Some(*value) } else { None }
}
