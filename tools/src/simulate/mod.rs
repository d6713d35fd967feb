//! A server and its peers in virtual time, each with a real engine and real ENet.
//!
//! ```no_run
//! let scene = cuewire::Scene::open("tests/ambush.toml")?;
//! let outcome = scene.simulate()?;
//! let shot = outcome.report().post("shot").unwrap();
//! assert!(shot.peers["bo"].heard.is_some(), "bo missed it: {:?}", shot.peers["bo"].why_not);
//! # Ok::<(), cuewire::Error>(())
//! ```

mod actions;
mod hardware;
mod machine;
mod music;
mod output;
mod plan;
mod post_log;
mod report;
mod timeline;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use cuewire_net_bridge::Trace;
use cuewire_net_bridge::transport::VirtualNetwork;
pub use report::{Answer, ClockReport, Hearing, PeerReport, PostReport, Report, SegmentReport, WhyNot};

use self::machine::Machine;
use self::plan::{Plan, SERVER, span};
use self::post_log::PostLog;
use cuewire_engine::{Engine, HostOptions, JoinOptions, Notice};
use cuewire_error::{Error, Result, check};
use cuewire_net_bridge::notice::SessionNotice;

use crate::Scene;

type HostHook<'a> = Box<dyn FnMut(HostOptions) -> HostOptions + Send + 'a>;
type JoinHook<'a> = Box<dyn FnMut(&str, JoinOptions) -> JoinOptions + Send + 'a>;

/// A scene being played on all of its machines. The same scene and calls give the same bytes.
///
/// It uses no thread, socket or system clock. It may be moved to any thread; not real-time safe.
pub struct Simulation<'a> {
    scene: &'a Scene,
    plan: Plan<'a>,
    network: VirtualNetwork,
    machines: Vec<Machine>,
    /// The machine that hosted last.
    host: usize,
    /// When each machine next has something to do.
    due: Vec<Duration>,
    now: Duration,
    post_log: PostLog,
    answers: Vec<Answer>,
    host_hook: HostHook<'a>,
    join_hook: JoinHook<'a>,
    /// Keys the seed of each hosting and joining.
    sessions: u64,
    scratch: Vec<f32>,
    /// The test may have called an engine between runs.
    engines_are_lent: Cell<bool>,
}

/// What a finished [`Simulation`] leaves.
///
/// Plain data: safe on any thread.
#[derive(Clone, Debug)]
pub struct Outcome {
    report: Report,
    samples: BTreeMap<String, Vec<f32>>,
    notices: BTreeMap<String, Vec<(f64, Notice)>>,
}

impl Scene {
    /// Plays it on its peers and a server, and keeps what each peer's device played in memory.
    pub fn simulate(&self) -> Result<Outcome> {
        Simulation::new(self)?.finish()
    }
}

impl<'a> Simulation<'a> {
    /// Makes the machines, at time 0.
    pub fn new(scene: &'a Scene) -> Result<Self> {
        let plan = Plan::of(scene)?;
        let network = VirtualNetwork::new(scene.script().seed);
        let machines = (0..plan.machines.len()).map(|index| Machine::new(scene, &plan, index, &network));
        Ok(Self {
            scene,
            machines: machines.collect::<Result<_>>()?,
            host: SERVER,
            due: vec![Duration::ZERO; plan.machines.len()],
            plan,
            network,
            now: Duration::ZERO,
            post_log: PostLog::default(),
            answers: Vec::new(),
            host_hook: Box::new(|options| options),
            join_hook: Box::new(|_, options| options),
            sessions: 0,
            scratch: Vec::new(),
            engines_are_lent: Cell::new(false),
        })
    }

    /// Changes the options that the server hosts with, as to add the game's validator or a key.
    #[must_use]
    pub fn host_options(mut self, change: impl FnMut(HostOptions) -> HostOptions + Send + 'a) -> Self {
        self.host_hook = Box::new(change);
        self
    }

    /// Changes the options that peers join with. It is given the peer's name.
    #[must_use]
    pub fn join_options(mut self, change: impl FnMut(&str, JoinOptions) -> JoinOptions + Send + 'a) -> Self {
        self.join_hook = Box::new(change);
        self
    }

    /// The engine of a peer or of `"server"`, for the test to call as that machine's game would.
    /// The simulation reads its notices; see [`notices`](Self::notices).
    pub fn engine(&self, name: &str) -> Result<Engine> {
        self.engines_are_lent.set(true);
        Ok(self.machines[self.machine(name)?].engine.clone())
    }

    fn machine(&self, name: &str) -> Result<usize> {
        if name == "server" { Ok(self.host) } else { self.plan.machine(name) }
    }

    /// A machine's notices so far, each with the scene time at which it could be read.
    pub fn notices(&self, name: &str) -> Result<&[(f64, Notice)]> {
        Ok(&self.machines[self.machine(name)?].notices)
    }

    /// Takes what a peer's device has been given since the last take, interleaved. The [`Outcome`] then lacks it.
    pub fn take_samples(&mut self, name: &str) -> Result<Vec<f32>> {
        let device = self.machines[self.plan.machine(name)?].device.as_mut();
        Ok(device.map(|device| std::mem::take(&mut device.samples)).unwrap_or_default())
    }

    /// Lets go of the notices and of all that is kept for the report, so that a soak sees only the engines' memory.
    #[doc(hidden)]
    pub fn forget_the_past(&mut self) {
        self.post_log = PostLog::default();
        self.machines.iter_mut().for_each(Machine::forget_the_past);
    }

    /// Runs up to this scene time, or to the scene's end. The scene's calls at that time have then been made, and
    /// the callbacks have not.
    pub fn run_until(&mut self, seconds: f64) -> Result<()> {
        check::within("the time", seconds, 0.0..=f64::MAX)?;
        self.run(seconds)
    }

    fn run(&mut self, seconds: f64) -> Result<()> {
        let end = span(seconds.min(self.scene.script().seconds));
        if self.engines_are_lent.get() {
            self.machines.iter_mut().for_each(Machine::stir);
            self.refresh(self.host);
        }
        while self.step(end)? {}
        self.advance_to(end);
        self.machines.iter().for_each(|machine| machine.show_time(self.now));
        Ok(())
    }

    /// Runs to the scene's end.
    pub fn finish(mut self) -> Result<Outcome> {
        let report = self.conclude()?;
        let (mut samples, mut notices) = (BTreeMap::new(), BTreeMap::new());
        for machine in self.machines {
            samples.extend(machine.device.map(|device| (machine.name.clone(), device.samples)));
            notices.insert(machine.name, machine.notices);
        }
        Ok(Outcome { report, samples, notices })
    }

    fn conclude(&mut self) -> Result<Report> {
        let script = self.scene.script();
        self.run_until(script.seconds)?;
        // A slow device has a little of its recording still to play.
        for index in 0..self.machines.len() {
            while let Some(device) = self.machines[index].device.as_ref().filter(|device| !device.is_full()) {
                let callback = device.next_callback();
                self.machines[index].run_device(callback, &mut self.scratch);
                self.read_notices(index)?;
            }
        }
        let peer =
            |machine: &Machine| Some((machine.name.clone(), machine.report(&self.network, script.seconds)?));
        let report = Report {
            format: 1,
            seconds: script.seconds,
            seed: script.seed,
            peers: self.machines.iter().filter_map(peer).collect(),
            posts: self.post_log.posts(&self.machines, script.seconds),
            server_notices: self.machines[self.host].news(),
            answers: std::mem::take(&mut self.answers),
        };
        self.check_unmade_calls().map(|()| report)
    }

    /// Does the next thing, unless it lies past `end`. What the scene scripts comes first at any one time.
    fn step(&mut self, end: Duration) -> Result<bool> {
        let (due, index) = self.due.iter().copied().zip(0..).min().unwrap_or((end, SERVER));
        let due = due.max(self.now);
        if let Some(step) = self.plan.steps.pop_if(|step| step.at <= due.min(end)) {
            self.advance_to(step.at);
            self.perform(step.machine, step.action)?;
            self.refresh(step.machine);
        } else if due < end {
            self.advance_to(due);
            self.run_machine(index)?;
            self.refresh(index);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn advance_to(&mut self, time: Duration) {
        self.now = self.now.max(time);
        self.network.advance_to(self.now);
    }

    /// After a machine has run, it and those that it can send to may be due sooner.
    fn refresh(&mut self, index: usize) {
        let mut refresh = |index: usize| self.due[index] = self.machines[index].due(&self.network);
        // An earlier host may still be sending.
        if index == self.host || self.plan.changes_host() {
            (0..self.machines.len()).for_each(refresh)
        } else {
            [index, self.host].into_iter().for_each(&mut refresh)
        }
    }

    fn run_machine(&mut self, index: usize) -> Result<()> {
        self.machines[index].show_time(self.now);
        self.make_pending_calls(index)?;
        self.run_bridge(index);
        self.machines[index].run_device(self.now, &mut self.scratch);
        self.read_notices(index)
    }

    fn run_bridge(&mut self, index: usize) {
        let machine = &mut self.machines[index];
        for step in machine.run_bridge(self.now, &self.network) {
            if let Trace::Received(sound, event, _) = step {
                self.post_log.name_event(sound, || machine.engine.internals().event_name(event).to_string());
            }
            if let Some((name, play)) = self.post_log.trace(self.now.as_secs_f64(), index, step) {
                machine.caller.plays.insert(name.to_owned(), play);
            }
        }
    }

    fn read_notices(&mut self, index: usize) -> Result<()> {
        let at = self.now.as_secs_f64();
        while let Some(notice) = self.machines[index].engine.next_notice() {
            match &notice {
                Notice::Play { play, event, frame, origin, what, .. } => {
                    self.post_log.notice(at, (index, *play), event, *frame, *origin, what);
                }
                Notice::BankFailed { message, .. } | Notice::StreamFailed { message, .. } => {
                    return Err(Error::Setup(format!(
                        "{}, at {at:.3} s: {message}",
                        self.machines[index].name
                    )));
                }
                Notice::Session(SessionNotice::Joined { .. }) => self.machines[index].set_connected(at, true),
                Notice::Session(
                    SessionNotice::Retrying { .. }
                    | SessionNotice::Lingering { .. }
                    | SessionNotice::Ended { .. },
                ) => {
                    self.machines[index].set_connected(at, false);
                }
                Notice::Session(SessionNotice::PeerJoined { peer, name, .. }) => {
                    self.post_log
                        .machines
                        .extend(self.plan.machine(name).ok().map(|machine| (*peer, machine)));
                }
                _ => {}
            }
            self.machines[index].notices.push((at, notice));
        }
        Ok(())
    }
}

impl fmt::Debug for Simulation<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Simulation").field("now", &self.now).finish_non_exhaustive()
    }
}

impl Outcome {
    /// Who heard what.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// What a peer's device played from scene time 0, interleaved.
    pub fn samples(&self, name: &str) -> Result<&[f32]> {
        find(&self.samples, name)
    }

    /// The notices of a peer or of the dedicated `"server"`, each with the scene time at which it could be read.
    pub fn notices(&self, name: &str) -> Result<&[(f64, Notice)]> {
        find(&self.notices, name)
    }
}

fn find<'a, T>(by_name: &'a BTreeMap<String, Vec<T>>, name: &str) -> Result<&'a [T]> {
    let unknown = || Error::unknown("peer", name, by_name.keys().map(String::as_str));
    by_name.get(name).map(Vec::as_slice).ok_or_else(unknown)
}
