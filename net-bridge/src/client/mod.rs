//! One game's part in a session: its requests become messages, and the server's messages become commands.
//!
//! The server's own game has one too, so that a listen server hears exactly as a client does.

mod entities;
mod own;
mod pacer;
mod playing;
mod scenes;
mod sounds;
mod track;
mod values;

use std::collections::BTreeMap;
use std::sync::Arc;

use cuewire_dsp::{Frame, HostTime, SampleRate, SessionTime};
use cuewire_model::bank::Bank;
use cuewire_model::command::{Command, Timed, When};
use cuewire_model::session::{PeerId, SessionCall};
use cuewire_model::tempo::Tempo;
use cuewire_model::variation::Chooser;
use rustc_hash::{FxHashMap, FxHashSet};

use self::entities::Entity;
use self::own::OwnLoop;
pub(crate) use self::own::is_among;
use self::pacer::Pacer;
use self::playing::Held;
use self::scenes::Scenes;
use self::sounds::Sounds;
use self::values::Value;
use crate::exchange::{Exchange, Habits, Request};
use crate::journal::Journal;
use crate::notice::SessionNotice;
use crate::wire::{Adjustment, Down, Listeners, Moment, Slot, SoundId, Timing, Up, Way, Welcome};

/// Stands for this machine in the ids of its own posts, since a new server gives it a new id.
const ME: PeerId = PeerId(u32::MAX);
/// The most commands that wait for the clock.
const MAX_EARLY: usize = 4096;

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

pub(crate) struct Client {
    bank: Arc<Bank>,
    exchange: Arc<Exchange>,
    habits: Habits,
    rate: SampleRate,
    pub now: Now,
    pub journal: Journal,
    /// For the server.
    pub messages: Vec<(Way, Up)>,
    /// For the audio thread.
    pub commands: Vec<Timed>,
    pub tempo: Option<Tempo>,
    /// The last one, which outlasts its connection.
    pub welcome: Option<Welcome>,
    connected: bool,
    /// For independent variation.
    chooser: Chooser,
    own_seed: u64,
    sounds: Sounds,
    held: Vec<Held>,
    /// Scheduled commands that wait for the clock, or else for their time.
    early: Vec<(SessionTime, Command)>,
    tempo_is_new: bool,
    loops: BTreeMap<u16, OwnLoop>,
    /// The posts that await an answer, with when it is due.
    unanswered: BTreeMap<u16, HostTime>,
    adjustments: Vec<(SoundId, Adjustment)>,
    next_adjustments: HostTime,
    scenes: Scenes,
    values: BTreeMap<Slot, Value>,
    unsent_values: Vec<Slot>,
    entities: FxHashMap<u32, Entity>,
    /// The entities with motions to send or to play.
    stirring: FxHashSet<u32>,
    /// Seconds that motions take to come, smoothed.
    motion_lag: Option<f64>,
    moved: HostTime,
    swept: HostTime,
    listeners: Pacer<Listeners>,
    listener_reports: u32,
}

impl Client {
    /// `handles` is how many handles earlier sessions have minted.
    pub fn new(
        bank: Arc<Bank>,
        exchange: Arc<Exchange>,
        habits: Habits,
        rate: SampleRate,
        seed: u64,
        handles: u64,
    ) -> Self {
        Self {
            bank,
            sounds: Sounds::new(exchange.clone(), handles),
            exchange,
            habits,
            rate,
            now: Now::default(),
            journal: Journal::default(),
            messages: Vec::new(),
            commands: Vec::new(),
            tempo: None,
            welcome: None,
            connected: false,
            chooser: Chooser::new(seed),
            own_seed: seed,
            held: Vec::new(),
            early: Vec::new(),
            tempo_is_new: false,
            loops: BTreeMap::new(),
            unanswered: BTreeMap::new(),
            adjustments: Vec::new(),
            next_adjustments: HostTime(i64::MIN),
            scenes: Scenes::default(),
            values: BTreeMap::new(),
            unsent_values: Vec::new(),
            entities: FxHashMap::default(),
            stirring: FxHashSet::default(),
            motion_lag: None,
            moved: HostTime(i64::MIN),
            swept: HostTime(i64::MIN),
            listeners: Pacer::default(),
            listener_reports: 0,
        }
    }

    pub fn adopt(&mut self, bank: Arc<Bank>) {
        self.bank = bank;
    }

    pub fn fingerprint(&self) -> u64 {
        self.bank.fingerprint
    }

    pub fn listeners(&self) -> Listeners {
        self.listeners.latest().cloned().unwrap_or_default()
    }

    /// Acts on a request of the game's. `when` is its moment as the game gave it, and `timing` the same in session time.
    pub fn request(&mut self, request: Request, when: When, timing: Timing) {
        match request {
            Request::Post(own) => self.post(own, when, timing),
            Request::Stop(plays, fade, stopped_here) => self.stop(plays, fade, stopped_here, when, timing),
            Request::Adjust(handle, adjustment) => self.adjust(handle, adjustment),
            Request::Set(slot, setting) => self.set(slot, setting, when, timing),
            Request::Move(entity, pose, teleport) => self.note_move(entity, pose, teleport),
            Request::Destroy(entity) => self.note_destroyed(entity),
            Request::SessionCall(SessionCall::Publish(entity, published)) => self.publish(entity, published),
            Request::SessionCall(SessionCall::Claim(entity)) => self.claim(entity),
            Request::Listeners(listeners) => {
                self.listeners.set(listeners);
                self.send_listeners();
            }
            Request::SessionCall(SessionCall::Ready(scene)) => self.enter_scene(scene),
            Request::SessionCall(SessionCall::LeaveScene(scene)) => self.leave_scene(scene),
            Request::Open(_) | Request::Leave | Request::Bank(_) | Request::SessionCall(_) => {}
        }
    }

    /// Acts on a message of the server's, other than those about the connection and the clock.
    pub fn receive(&mut self, message: Down) {
        match message {
            Down::Welcome(_) | Down::Farewell(_) | Down::Pong(_) => {}
            Down::SnapshotBegins(visit) => self.begin_snapshot(visit),
            Down::SnapshotEnds => self.end_snapshot(),
            Down::Post(post) => self.take_one_shot(post),
            Down::Start(start) => self.take(start),
            Down::Stop(sound, fade, moment) => self.take_stop(self.local(sound), fade, moment),
            Down::Withdraw(sound) => self.withdraw(self.local(sound)),
            Down::Accepted(number) => self.accepted(number),
            Down::Merged(number, first) => self.merged(number, self.local(first)),
            Down::Rejected(number, why) => self.rejected(number, why),
            Down::Adjust(sound, adjustment) => self.take_adjustment(self.local(sound), adjustment),
            Down::Handover(sound, owner) => self.hand_over(self.local(sound), owner),
            Down::Value(slot, setting, kind) => self.take_value(slot, setting, kind),
            Down::Motion(motion) => self.take_motion(motion),
            Down::Owned(entity, owned) => self.take_ownership(entity, owned),
            Down::OutOfSight(entity, time) => self.lose_sight(entity, time),
            Down::Despawn(entity, time) => self.take_despawn(entity, time),
            Down::Tempo(tempo) => (self.tempo, self.tempo_is_new) = (Some(tempo), true),
        }
    }

    /// Starts a connection's part in the session, and tells the server all that it should know already.
    pub fn welcomed(&mut self, welcome: Welcome) {
        let earlier = self.welcome.replace(welcome);
        let same_session = earlier.is_some_and(|earlier| earlier.seed == welcome.seed);
        self.connected = true;
        if welcome.peer != PeerId::SERVER {
            self.journal.tell(SessionNotice::Joined { peer: welcome.peer });
            (self.tempo, self.tempo_is_new) = (None, true);
        }
        if welcome.fingerprint != self.bank.fingerprint {
            self.journal.tell(SessionNotice::BankMismatch { peer: PeerId::SERVER });
        }
        if !same_session {
            self.sounds.forget_one_shots();
        }
        self.listeners.repeat();
        self.announce_scenes();
        self.announce_entities();
        self.announce_values();
        self.announce_loops(same_session, earlier.is_some_and(|earlier| earlier.peer == welcome.peer));
    }

    /// The connection has ended: others' loops fade, and this machine's play on.
    pub fn disconnected(&mut self) {
        if std::mem::take(&mut self.connected) {
            self.messages.clear();
            self.adjustments.clear();
            self.scenes.disconnect();
            self.fade_others();
            self.disconnect_entities();
        }
    }

    /// The session is over. Gives how many handles have been minted.
    pub fn finish(&mut self) -> u64 {
        self.disconnected();
        self.release_own_waiting();
        self.exchange.keys().clear();
        self.sounds.clear()
    }

    /// Does what time has made due.
    pub fn advance(&mut self) {
        if self.now.in_time && std::mem::take(&mut self.tempo_is_new) {
            self.command(Command::AdoptTempo(self.tempo));
        }
        self.move_entities();
        self.play_held();
        let (now, heard) = (self.now, self.heard_now());
        for (time, command) in self.early.extract_if(.., |early| now.in_time || early.0 <= heard) {
            self.commands
                .push(Timed { when: if now.in_time { When::Session(time) } else { When::Now }, command });
        }
        self.send_listeners();
        self.send_values();
        self.send_adjustments();
        self.give_up_on_unanswered();
    }

    fn send_listeners(&mut self) {
        if let Some((listeners, resting)) = self.listeners.take(self.now.host) {
            self.listener_reports = self.listener_reports.saturating_add(1);
            let way = if resting { Way::Reliable } else { Way::Fleeting };
            self.say_by(way, Up::Listeners(self.listener_reports, listeners));
        }
    }

    fn me(&self) -> PeerId {
        self.welcome.map_or(ME, |welcome| welcome.peer)
    }

    fn is_host(&self) -> bool {
        self.me() == PeerId::SERVER
    }

    fn local(&self, id: SoundId) -> SoundId {
        if id.poster == self.me() { SoundId { poster: ME, ..id } } else { id }
    }

    fn on_wire(&self, id: SoundId) -> SoundId {
        if id.poster == ME { SoundId { poster: self.me(), ..id } } else { id }
    }

    /// The session time at which the next frame to be mixed is heard.
    fn heard_now(&self) -> SessionTime {
        self.now.session.plus_seconds(self.now.latency)
    }

    fn say(&mut self, message: Up) {
        self.say_by(Way::Reliable, message);
    }

    fn say_by(&mut self, way: Way, message: Up) {
        if self.connected {
            self.messages.push((way, message));
        }
    }

    fn command(&mut self, command: Command) {
        self.commands.push(Timed { when: When::Now, command });
    }

    /// Gives a command its scheduled time or, if another machine made it, its playout delay.
    fn command_at(&mut self, moment: Moment, command: Command) {
        let when = match moment {
            Moment { time, scheduled: true } if self.now.in_time => When::Session(time),
            Moment { time, scheduled: true } if self.early.len() < MAX_EARLY => {
                return self.early.push((time, command));
            }
            Moment { time, .. } => self.played_out(time),
        };
        self.commands.push(Timed { when, command });
    }

    fn played_out(&self, time: SessionTime) -> When {
        let delayed = self.now.in_time && self.now.playout_delay > 0.0;
        if delayed {
            When::Session(time.min(self.heard_now()).plus_seconds(self.now.playout_delay))
        } else {
            When::Now
        }
    }
}
