//! What the game's commands have made of a play.

use arrayvec::ArrayVec;
use cuewire_dsp::{Frame, SampleRate};
use cuewire_model::bank::{Bank, Event, OnDestroy};
use cuewire_model::command::{Command, MAX_VALUES, Plays, Post, Scope, When};
use cuewire_model::{Handle, Id};

use super::deed::{Entry, Given};

/// A play that a rollback may have to bring back or put right.
pub(super) struct Record {
    /// As of the oldest tick in the history.
    pub standing: Standing,
    pub when: When,
    pub frame: Frame,
    pub scene: Option<Id>,
    /// The switches that its event reads, as they stood in its tick.
    pub switches: ArrayVec<(Id, Id), MAX_VALUES>,
    /// Its post is in the history.
    pub in_history: bool,
    /// When it ended, and whether by a command, which might have been a mistake.
    pub ended: Option<(Frame, bool)>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Standing {
    /// With its newest volume, pitch, position and values.
    pub post: Post,
    /// The fade of its stop.
    pub stop: Option<f32>,
    pub paused_since: Option<Frame>,
    paused_frames: u64,
    /// When its newest volume was set, and the seconds of that fade.
    volume_fade: (Frame, f32),
}

/// The one play that a command names.
pub(super) fn handle_of(command: &Command) -> Option<Handle> {
    match *command {
        Command::Stop { plays: Plays::Handle(handle), .. }
        | Command::Pause(Plays::Handle(handle))
        | Command::Resume(Plays::Handle(handle))
        | Command::Cancel(handle, _)
        | Command::SetVolume { handle, .. }
        | Command::SetPitch(handle, _)
        | Command::SetPosition(handle, _)
        | Command::SetParameter { scope: Scope::Play(handle), .. }
        | Command::SetSwitch { scope: Scope::Play(handle), .. }
        | Command::Unset(Scope::Play(handle), _) => Some(handle),
        _ => None,
    }
}

/// Whether a command can change a standing.
#[inline]
pub(super) fn touches_plays(command: &Command) -> bool {
    matches!(
        command,
        Command::Stop { .. } | Command::Pause(_) | Command::Resume(_) | Command::DestroyEmitter(_)
    ) || handle_of(command).is_some()
}

fn put<T>(values: &mut ArrayVec<(Id, T), MAX_VALUES>, id: Id, value: T) {
    match values.iter_mut().find(|known| known.0 == id) {
        Some(known) => known.1 = value,
        None => _ = values.try_push((id, value)),
    }
}

impl Standing {
    pub fn new(post: Post) -> Self {
        Self { post, stop: None, paused_since: None, paused_frames: 0, volume_fade: (Frame(0), 0.0) }
    }

    pub fn paused_frames(&self, now: Frame) -> u64 {
        self.paused_frames + self.paused_since.map_or(0, |since| now - since)
    }

    fn is_in(&self, plays: Plays, event: &Event, bank: &Bank) -> bool {
        match plays {
            Plays::Handle(handle) => handle == self.post.handle,
            Plays::Event(id) => id == event.id,
            Plays::Emitter(emitter) => self.post.emitter == Some(emitter),
            Plays::Bus(bus) => {
                std::iter::successors(Some(event.bus), |&id| bank.buses.get(id)?.parent).any(|id| id == bus)
            }
            Plays::All => true,
        }
    }

    fn pause(&mut self, paused: bool, frame: Frame) {
        self.paused_frames = self.paused_frames(frame);
        self.paused_since = paused.then_some(frame);
    }

    pub fn apply(&mut self, given: &Given, frame: Frame, bank: &Bank) {
        let post = &self.post;
        let passes_by = given.actor == Some(post.handle)
            || given.only_on.is_some_and(|emitter| emitter != post.emitter)
            || handle_of(&given.command).is_some_and(|handle| handle != post.handle);
        let Some(event) = bank.events.get(post.event).filter(|_| !passes_by && self.stop.is_none()) else {
            return;
        };
        match given.command {
            Command::Stop { plays, fade } if self.is_in(plays, event, bank) => self.stop = Some(fade),
            Command::Cancel(..) => self.stop = Some(0.0),
            // A whole bus's pause is a value of the bus.
            Command::Pause(Plays::Bus(_)) | Command::Resume(Plays::Bus(_)) if given.only_on.is_none() => {}
            Command::Pause(plays) if self.is_in(plays, event, bank) => self.pause(true, frame),
            Command::Resume(plays) if self.is_in(plays, event, bank) => self.pause(false, frame),
            Command::SetVolume { volume, fade, .. } => {
                (self.post.volume, self.volume_fade) = (volume, (frame, fade))
            }
            Command::SetPitch(_, pitch) => self.post.pitch = pitch,
            Command::SetPosition(_, position) => self.post.position = Some(position),
            Command::SetParameter { scope: Scope::Play(_), parameter, value, .. } => {
                put(&mut self.post.parameters, parameter, value);
            }
            Command::SetSwitch { scope: Scope::Play(_), group, value, .. } => {
                put(&mut self.post.switches, group, value)
            }
            Command::Unset(Scope::Play(_), id) => {
                self.post.parameters.retain(|known| known.0 != id);
                self.post.switches.retain(|known| known.0 != id);
            }
            Command::DestroyEmitter(emitter) if post.emitter == Some(emitter) => {
                (self.post.emitter, self.post.position) = (None, given.undo.position().or(post.position));
                match event.on_destroy {
                    OnDestroy::Stop => self.stop = Some(0.0),
                    OnDestroy::Pause => self.pause(true, frame),
                    OnDestroy::Leave => {}
                }
            }
            _ => {}
        }
    }

    /// The commands that turn a play with this standing into one with the other, apart from its time.
    pub fn changes_to(&self, other: &Self, now: Frame, rate: SampleRate) -> Vec<Command> {
        let (since, seconds) = other.volume_fade;
        let fade = (seconds - ((now - since) as f64 / rate.hz()) as f32).max(0.0);
        let (old, new, mut commands) = (&self.post, &other.post, Vec::new());
        let (handle, scope) = (new.handle, Scope::Play(new.handle));
        commands.extend((old.volume != new.volume).then_some(Command::SetVolume {
            handle,
            volume: new.volume,
            fade,
        }));
        commands.extend((old.pitch != new.pitch).then_some(Command::SetPitch(handle, new.pitch)));
        commands.extend(
            new.position.filter(|_| old.position != new.position).map(|to| Command::SetPosition(handle, to)),
        );
        let ids = |post: &Post| -> Vec<Id> {
            post.parameters
                .iter()
                .map(|value| value.0)
                .chain(post.switches.iter().map(|value| value.0))
                .collect()
        };
        commands.extend(
            ids(old).into_iter().filter(|id| !ids(new).contains(id)).map(|id| Command::Unset(scope, id)),
        );
        for &(parameter, value) in new.parameters.iter().filter(|value| !old.parameters.contains(value)) {
            commands.push(Command::SetParameter { scope, parameter, value, glide: None });
        }
        for &(group, value) in new.switches.iter().filter(|value| !old.switches.contains(value)) {
            commands.push(Command::SetSwitch { scope, group, value, at_once: false });
        }
        commands
    }
}

impl Record {
    /// Its standing after those of `entries` that follow its post and are due by `now`.
    pub fn after(&self, entries: &[&Entry], now: Frame, bank: &Bank) -> Standing {
        let mut standing = self.standing.clone();
        let is_its_post =
            |entry: &&Entry| entry.posted().is_some_and(|posted| posted.post.handle == standing.post.handle);
        let posted = entries.iter().position(is_its_post);
        for entry in &entries[posted.unwrap_or(0)..] {
            if let Some(given) = entry
                .given()
                .filter(|_| entry.frame <= now && (posted.is_some() || entry.frame >= self.frame))
            {
                standing.apply(given, entry.frame, bank);
            }
        }
        standing
    }
}
