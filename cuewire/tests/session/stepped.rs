//! Machines in one process whose bridges a test steps one by one, so that it can stall or kill any of them.

use cuewire::internal::net::Bridge;
use cuewire::transport::{HostTime, Transport};
use cuewire::{Engine, Layout, Notice, Renderer, SessionNotice};

use crate::support::RATE;

const STEP: f64 = 0.005;

pub struct Machine {
    pub engine: Engine,
    /// It is left out of the steps, as a process that hangs is.
    pub is_stalled: bool,
    /// The last sample that it played.
    pub level: f32,
    bridge: Bridge,
    speaker: Renderer,
    notices: Vec<Notice>,
}

impl Machine {
    pub fn new(bank: &str) -> Self {
        let (engine, speaker) = Engine::builder(crate::rig::bank(bank)).layout(Layout::Mono).build().unwrap();
        let bridge = engine.take_bridge().unwrap();
        Self { engine, is_stalled: false, level: 0.0, bridge, speaker, notices: Vec::new() }
    }

    pub fn news(&self) -> impl Iterator<Item = &SessionNotice> {
        self.notices
            .iter()
            .filter_map(|notice| if let Notice::Session(news) = notice { Some(news) } else { None })
    }

    pub fn rejections(&self) -> usize {
        self.notices.iter().filter(|notice| matches!(notice, Notice::Rejected { .. })).count()
    }
}

#[derive(Default)]
pub struct Machines {
    pub all: Vec<Machine>,
    now: HostTime,
}

impl Machines {
    /// Adds a machine, which `start` puts in a session.
    pub fn add<T>(&mut self, bank: &str, start: impl FnOnce(&Engine) -> cuewire::Result<T>) -> Engine {
        let machine = Machine::new(bank);
        start(&machine.engine).unwrap();
        self.all.push(machine);
        self.all[self.all.len() - 1].engine.clone()
    }

    pub fn run(&mut self, seconds: f64) {
        self.run_beside(seconds, None, |_, _| {});
    }

    /// Calls `script` after each step, with a transport of the test's own.
    pub fn run_beside(
        &mut self,
        seconds: f64,
        mut transport: Option<&mut dyn Transport>,
        mut script: impl FnMut(&mut dyn Transport, HostTime),
    ) {
        for _ in 0..(seconds / STEP).round() as u32 {
            let (now, mut block) = (self.now.plus_seconds(STEP), [0.0; (STEP * RATE as f64) as usize]);
            self.now = now;
            for machine in &mut self.all {
                if !machine.is_stalled {
                    machine.bridge.step(&|| now);
                }
                machine.speaker.render(&mut block);
                machine.level = block[block.len() - 1];
                machine.notices.extend(std::iter::from_fn(|| machine.engine.next_notice()));
            }
            transport.iter_mut().for_each(|transport| script(&mut **transport, now));
        }
    }
}
