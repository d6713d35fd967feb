//! What every part of the client works with.

use std::sync::Arc;

use cuewire_dsp::{Frame, HostTime, SampleRate, SessionTime};
use cuewire_model::command::{Command, Scope, Timed, When};
use cuewire_model::history::Change;
use cuewire_model::mix::MixChange;
use cuewire_model::music::Score;
use cuewire_model::session::PeerId;
use cuewire_model::{Handle, Id};

use super::scenes::Scenes;
use crate::catalog::Catalog;
use crate::exchange::{Exchange, Settings};
use crate::journal::Journal;
use crate::wire::{Capabilities, Message, Moment, SoundId, Up, Way, Welcome, WirePost};

/// Stands for this machine in the ids of its own posts, since a new server gives it a new id.
pub(super) const ME: PeerId = PeerId(u32::MAX);
/// The most commands that wait for the clock.
const MAX_EARLY: usize = 4096;
/// The most changes of switches that are remembered, and for how many seconds.
const RECENT_SWITCHES: (usize, f64) = (256, 2.0);
/// A history that the server sends within this many seconds of a change made here may be from before that arrived.
const IN_FLIGHT: f64 = 0.2;

/// The present, as the bridge knows it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Now {
    pub host: HostTime,
    /// Rough until `in_time`.
    pub session: SessionTime,
    /// The audio thread has session time, well enough to play by.
    pub in_time: bool,
    /// The next frame to be mixed.
    pub frame: Frame,
    /// Seconds until that frame is heard.
    pub latency: f64,
    /// Seconds between the device's callbacks.
    pub period: f64,
    pub playout_delay: f64,
}

impl Now {
    /// The session time at which the next frame to be mixed is heard.
    pub fn heard(&self) -> SessionTime {
        self.session.plus_seconds(self.latency)
    }
}

/// A change of a switch: when it is made here, and from when the server's histories have it.
#[derive(Debug)]
struct SwitchChange {
    scope: Scope,
    group: Id,
    made: SessionTime,
    recorded: SessionTime,
}

pub(super) struct Context {
    pub bank: Arc<Catalog>,
    pub exchange: Arc<Exchange>,
    pub settings: Settings,
    pub rate: SampleRate,
    pub now: Now,
    pub journal: Journal,
    pub scenes: Scenes,
    /// The last one, which outlasts its connection.
    pub welcome: Option<Welcome>,
    pub connected: bool,
    /// Sounds have played on into this connection from an earlier one, and its snapshot is not to disturb them.
    pub carries_on: bool,
    /// For the server.
    pub messages: Vec<(Way, Up)>,
    /// For the audio thread.
    pub commands: Vec<Timed>,
    /// Scheduled commands that wait for the clock, or else for their time.
    early: Vec<(SessionTime, Command)>,
    switch_changes: Vec<SwitchChange>,
}

impl Context {
    pub fn new(bank: Arc<Catalog>, exchange: Arc<Exchange>, settings: Settings, rate: SampleRate) -> Self {
        Self {
            bank,
            exchange,
            settings,
            rate,
            now: Now::default(),
            journal: Journal::default(),
            scenes: Scenes::default(),
            welcome: None,
            connected: false,
            carries_on: false,
            messages: Vec::new(),
            commands: Vec::new(),
            early: Vec::new(),
            switch_changes: Vec::new(),
        }
    }

    pub fn me(&self) -> PeerId {
        self.welcome.map_or(ME, |welcome| welcome.peer)
    }

    pub fn is_host(&self) -> bool {
        self.me() == PeerId::SERVER
    }

    /// Whether there is a connection, and it carries these.
    pub fn has(&self, needed: Capabilities) -> bool {
        self.connected && self.welcome.is_some_and(|welcome| welcome.has(needed))
    }

    /// The seed that every machine has for a post.
    pub fn seed_of(&self, post: &WirePost) -> u64 {
        post.shared_seed(self.welcome.map_or(0, |welcome| welcome.seed))
    }

    /// What keys age by. An inert engine has no frames.
    pub fn key_clock(&self) -> Frame {
        if self.now.frame == Frame::NEVER {
            Frame(self.rate.frames(self.now.session.seconds()))
        } else {
            self.now.frame
        }
    }

    pub fn local(&self, id: SoundId) -> SoundId {
        if id.poster == self.me() { SoundId { poster: ME, ..id } } else { id }
    }

    pub fn on_wire(&self, id: SoundId) -> SoundId {
        if id.poster == ME { SoundId { poster: self.me(), ..id } } else { id }
    }

    pub fn say(&mut self, message: Up) {
        self.say_by(Way::Reliable, message);
    }

    pub fn say_by(&mut self, way: Way, message: Up) {
        let message = if self.has(message.needs()) { Some(message) } else { message.fallback() };
        self.messages.extend(message.filter(|_| self.connected).map(|message| (way, message)));
    }

    /// Gives the audio thread a play's past, for the post or the retrace that follows.
    pub fn recall(&mut self, handle: Handle, changes: &[Change], score: Option<&Score>) {
        changes.iter().for_each(|&change| self.command(Command::History(handle, change)));
        score.into_iter().flat_map(Score::items).for_each(|item| self.command(Command::Score(handle, item)));
    }

    pub fn command(&mut self, command: Command) {
        self.commands.push(Timed { when: When::Now, command });
    }

    /// Gives a command its scheduled time or, if another machine made it, its playout delay.
    pub fn command_at(&mut self, moment: Moment, command: Command) {
        let chosen = match command {
            Command::SetSwitch { scope, group, .. } | Command::Unset(scope, group) => Some((scope, group)),
            Command::SetParameter { scope, parameter, .. } => Some((scope, parameter)),
            Command::Mix(MixChange::State { group, .. }) => Some((Scope::Global, group)),
            _ => None,
        };
        if let Some((scope, group)) = chosen.filter(|_| moment.scheduled) {
            self.note_switch(SwitchChange { scope, group, made: moment.time, recorded: moment.time });
        }
        let when = match moment {
            Moment { time, scheduled: true } if self.now.in_time => When::Session(time),
            Moment { time, scheduled: true } if self.early.len() < MAX_EARLY => {
                return self.early.push((time, command));
            }
            Moment { time, .. } => self.played_out(time),
        };
        self.commands.push(Timed { when, command });
    }

    pub fn played_out(&self, time: SessionTime) -> When {
        let delayed = self.now.in_time && self.now.playout_delay > 0.0;
        if delayed {
            When::Session(time.min(self.now.heard()).plus_seconds(self.now.playout_delay))
        } else {
            When::Now
        }
    }

    /// Passes on the scheduled commands that need wait no longer, or with `all` every one.
    pub fn release_early(&mut self, all: bool) {
        let now = self.now;
        for (time, command) in self.early.extract_if(.., |early| all || now.in_time || early.0 <= now.heard())
        {
            self.commands
                .push(Timed { when: if now.in_time { When::Session(time) } else { When::Now }, command });
        }
    }

    /// Notes that the game has changed a switch, of which the server has yet to hear.
    pub fn note_own_switch(&mut self, scope: Scope, group: Id) {
        let now = self.now.session;
        self.note_switch(SwitchChange { scope, group, made: now, recorded: now.plus_seconds(IN_FLIGHT) });
    }

    fn note_switch(&mut self, change: SwitchChange) {
        if !self.bank.chooses(change.group) {
            return;
        }
        let oldest = self.now.session.plus_seconds(-RECENT_SWITCHES.1);
        self.switch_changes.retain(|change| change.recorded > oldest);
        self.switch_changes.extend((self.switch_changes.len() < RECENT_SWITCHES.0).then_some(change));
    }

    /// Whether a history from this time lacks a change that has been made here, and so would undo it.
    pub fn is_ahead_of(&self, time: SessionTime, reaches: impl Fn(Scope, Id) -> bool) -> bool {
        let mixed_until = self.now.heard().plus_seconds(self.now.period);
        self.switch_changes
            .iter()
            .any(|it| it.made <= mixed_until && it.recorded > time && reaches(it.scope, it.group))
    }
}
