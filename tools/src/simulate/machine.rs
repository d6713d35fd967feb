//! One simulated machine: an engine, its bridge and its hardware.

use std::collections::VecDeque;

use std::time::Duration;

use cuewire_dsp::{CELL, Frame};
use cuewire_engine::{Bank, Engine, Notice};
use cuewire_error::{Error, Result};
use cuewire_net_bridge::transport::{Dice, Link, Node, VirtualNetwork};
use cuewire_net_bridge::{Bridge, Trace};
use serde_json::Value as Json;

use super::hardware::{Device, HostClock};
use super::plan::{Action, Plan, SERVER};
use super::{ClockReport, PeerReport, music};
use crate::Scene;
use crate::call::Caller;

/// Streams of draws below this are the network's.
const FIRST_STREAM: u64 = 1 << 32;
/// A bridge that asks to be stepped again at once waits this long, so that time always moves.
const LEAST_SLEEP: Duration = Duration::from_micros(10);

/// From one end of the rate trim to the other. An engine whose time moves by more has jumped.
const MOST_STEERING: f64 = 1000e-6;

pub(super) struct Machine {
    pub name: String,
    pub engine: Engine,
    pub caller: Caller,
    pub node: Node,
    pub clock: HostClock,
    /// Absent on a dedicated server.
    pub device: Option<Device>,
    pub partitioned_until: Duration,
    pub asleep_until: Duration,
    pub stalled_until: Duration,
    /// The calls that its game has yet to make.
    pub pending: VecDeque<Action>,
    pub notices: Vec<(f64, Notice)>,
    bridge: Bridge,
    bridge_due: Duration,
    connected: Vec<(f64, Option<f64>)>,
    followed: ClockReport,
}

impl Machine {
    pub fn new(scene: &Scene, plan: &Plan<'_>, index: usize, network: &VirtualNetwork) -> Result<Self> {
        let (script, caller) = (scene.script(), scene.caller());
        let mut dice = Dice::new(script.seed, FIRST_STREAM + index as u64);
        let mut builder = scene.builder().seed(dice.bits());
        let peer = plan.machines[index].map(|(_, peer)| peer);
        let (node, clock) = match peer.filter(|_| index != SERVER) {
            Some(peer) => {
                let link = peer.link.as_ref().map_or(Link::LAN, Link::from);
                (network.add_node(link), HostClock::draw(&mut dice, peer.clock_ppm))
            }
            None => (Node::SERVER, HostClock::TRUE),
        };
        let (engine, device) = match peer {
            None => (builder.inert()?, None),
            Some(peer) => {
                if let Some(file) = &peer.bank {
                    builder = builder.with_bank(Bank::open(caller.path(file)?)?);
                }
                let rate_hz = peer.rate.unwrap_or(script.rate);
                let (engine, renderer) = builder.rate_hz(rate_hz).offline()?;
                let channels = engine.layout().channels();
                (engine, Some(Device::new(peer, renderer, rate_hz, channels, script.seconds, dice)))
            }
        };
        engine.internals().set_time(clock.read(Duration::ZERO));
        let mut bridge = engine.take_bridge().ok_or_else(|| Error::setup("a new engine has no bridge"))?;
        bridge.start_tracing();
        if let Some(position) = peer.and_then(|peer| peer.listener) {
            engine.set_listener(position)?;
        }
        Ok(Self {
            name: plan.name(index).to_owned(),
            engine,
            caller,
            node,
            clock,
            device,
            partitioned_until: Duration::ZERO,
            asleep_until: Duration::ZERO,
            stalled_until: Duration::ZERO,
            pending: VecDeque::new(),
            notices: Vec::new(),
            bridge,
            bridge_due: Duration::ZERO,
            connected: Vec::new(),
            followed: ClockReport::default(),
        })
    }

    /// When it next has something to do.
    pub fn due(&self, network: &VirtualNetwork) -> Duration {
        let others = [
            network.next_arrival(self.node),
            self.device.as_ref().map(Device::next_callback),
            (!self.pending.is_empty()).then_some(self.stalled_until),
        ];
        others.into_iter().flatten().fold(self.bridge_due, Duration::min).max(self.asleep_until)
    }

    /// Its game may have given the bridge work.
    pub fn stir(&mut self) {
        self.bridge_due = Duration::ZERO;
    }

    pub fn suspend(&mut self, now: Duration, length: Duration) {
        let added = (now + length).saturating_sub(self.asleep_until.max(now));
        self.asleep_until = self.asleep_until.max(now + length);
        self.clock.slept += added;
        if let Some(device) = &mut self.device {
            device.play_silence(added.as_secs_f64());
        }
    }

    pub fn show_time(&self, now: Duration) {
        self.engine.internals().set_time(self.clock.read(now.max(self.asleep_until)));
    }

    /// Does what its bridge thread would: it wakes for a datagram, for the game and at its own deadline.
    pub fn run_bridge(&mut self, now: Duration, network: &VirtualNetwork) -> Vec<Trace> {
        let has_mail = || network.next_arrival(self.node).is_some_and(|arrival| arrival <= now);
        if now < self.bridge_due && !has_mail() {
            return Vec::new();
        }
        let reading = self.clock.read(now);

        let deadline = self.bridge.step(&|| reading);
        self.bridge_due = self.clock.reaches(deadline).max(now + LEAST_SLEEP);
        self.bridge.take_trace()
    }

    /// Runs the device's callback, if one is due.
    pub fn run_device(&mut self, now: Duration, scratch: &mut Vec<f32>) {
        let Some(device) = self.device.as_mut().filter(|device| device.next_callback() <= now) else {
            return;
        };
        let (before, first) = (device.renderer.published().timeline(), device.renderer.published().frame());
        device.call_back(self.clock.read(now), scratch);
        let (line, next) = (device.renderer.published().timeline(), device.renderer.published().frame());
        let (rate, followed) = (f64::from(device.rate_hz), &mut self.followed);
        let trim_ppm = ((line.nanoseconds_per_frame * rate / 1e9 - 1.0).abs() * 1e9).round() / 1e3;
        let moved = line.time_at(first).seconds_since(before.time_at(first)).abs();
        let jumped = moved
            > MOST_STEERING * (next - before.frame.max(Frame(first.0.saturating_sub(CELL as u64)))) as f64
                / rate
                + 1e-8;
        match followed.synced {
            Some(_) if jumped => followed.jumps.push(device.speaker_time(first)),
            None if jumped || trim_ppm > 0.0 => followed.synced = Some(device.speaker_time(first)),
            None => return,
            Some(_) => {}
        }
        followed.largest_trim_ppm = followed.largest_trim_ppm.max(trim_ppm);
        followed.error_ms = Some((line.time_at(next).seconds() - device.speaker_time(next)) * 1e3);
    }

    pub fn set_connected(&mut self, at: f64, is_connected: bool) {
        match self.connected.last_mut() {
            Some((_, until @ None)) if !is_connected => *until = Some(at),
            None | Some((_, Some(_))) if is_connected => self.connected.push((at, None)),
            _ => {}
        }
    }

    pub fn forget_the_past(&mut self) {
        (self.notices, self.connected, self.followed.jumps) = Default::default();
    }

    pub fn was_connected(&self, at: f64) -> bool {
        self.connected.iter().any(|&(from, until)| from <= at && until.is_none_or(|until| at < until))
    }

    /// The notices that are not about posts or beats, each with its time.
    pub fn news(&self) -> Vec<Json> {
        let news = self.notices.iter().filter(|(_, notice)| {
            !matches!(notice, Notice::Play { .. } | Notice::Beat { .. } | Notice::Music { .. })
        });
        news.filter_map(|(at, notice)| {
            let mut json = serde_json::to_value(notice).ok()?;
            json.as_object_mut()?.insert("at".into(), (*at).into());
            Some(json)
        })
        .collect()
    }

    pub fn report(&self, network: &VirtualNetwork, end: f64) -> Option<PeerReport> {
        let (up, down) = network.traffic(self.node);
        let counts = self.engine.session_status().counts;
        Some(PeerReport {
            rate_hz: self.device.as_ref()?.rate_hz,
            connected: self.connected.iter().map(|&(from, until)| [from, until.unwrap_or(end)]).collect(),
            posts_received: counts.posts_received,
            post_bytes_received: counts.post_bytes_received,
            wire_bytes_up: up.bytes,
            wire_bytes_down: down.bytes,
            datagrams: up.datagrams + down.datagrams,
            datagrams_lost: up.lost + down.lost,
            clock: self.followed.clone(),
            notices: self.news(),
            music: music::segments(&self.notices, self.device.as_ref()?, end),
            overflows: self.engine.status().overflows,
        })
    }
}
