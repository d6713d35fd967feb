//! Carries out what a scene scripts: its incidents, and the calls of each machine's game.

use cuewire_engine::{HostOptions, JoinOptions, Play};
use cuewire_error::{Error, Result};
use cuewire_model::session::PeerId;
use cuewire_net_bridge::transport::Dice;

use super::plan::{Action, SERVER, migrates};
use super::{Answer, Simulation};
use crate::call::Call;

/// Streams of draws below this are the network's and the machines'.
const FIRST_STREAM: u64 = 1 << 48;

impl Simulation<'_> {
    pub(super) fn perform(&mut self, index: usize, action: Action) -> Result<()> {
        let (machine, now) = (&mut self.machines[index], self.now);
        match action {
            Action::Reroute(link) => self.network.set_link(machine.node, link),
            Action::Partition(length) => {
                machine.partitioned_until = machine.partitioned_until.max(now + length)
            }
            Action::Suspend(length) => machine.suspend(now, length),
            Action::Stall(length) => machine.stalled_until = machine.stalled_until.max(now + length),
            Action::Xrun(length) => {
                machine.device.iter_mut().for_each(|device| device.play_silence(length.as_secs_f64()))
            }
            Action::Reconnect => {}
            Action::Leave | Action::Join | Action::Cue(_) => {
                machine.pending.push_back(action);
                return self.make_pending_calls(index);
            }
        }
        self.network.set_partitioned(machine.node, now < machine.partitioned_until.max(machine.asleep_until));
        Ok(())
    }

    pub(super) fn make_pending_calls(&mut self, index: usize) -> Result<()> {
        if self.now < self.machines[index].stalled_until.max(self.machines[index].asleep_until) {
            return Ok(());
        }
        while let Some(action) = self.machines[index].pending.pop_front() {
            self.machines[index].show_time(self.now);
            let cue = if let Action::Cue(cue) = action { Some(cue) } else { None };
            let call = cue.map(|cue| &self.scene.script().cues[cue].call);
            let outcome = match (action, call) {
                (Action::Join, _) | (_, Some(Call::Join(_) | Call::Host(_))) => self.enter(index, call),
                (Action::Cue(cue), Some(call)) if !matches!(call, Call::Leave(_)) => {
                    self.make_call(index, cue)
                }
                _ => {
                    self.leave(index);
                    Ok(())
                }
            };
            outcome.map_err(|error| match cue {
                Some(cue) => Error::Scene(vec![self.scene.blame(cue, &error)]),
                None => error,
            })?;
            self.machines[index].stir();
            self.read_notices(index)?;
        }
        Ok(())
    }

    /// Makes the calls that lie past the end, so that a misspelt name in one is still found.
    pub(super) fn check_unmade_calls(&mut self) -> Result<()> {
        while let Some(step) = self.plan.steps.pop() {
            if let Action::Cue(cue) = step.action
                && let Err(error @ (Error::Unknown { .. } | Error::Endless { .. })) =
                    self.make_call(step.machine, cue)
            {
                return Err(Error::Scene(vec![self.scene.blame(cue, &error)]));
            }
        }
        Ok(())
    }

    fn leave(&mut self, index: usize) {
        let machine = &mut self.machines[index];
        machine.engine.leave();
        machine.set_connected(self.now.as_secs_f64(), false);
        machine.stir();
        self.run_bridge(index);
    }

    /// Joins or hosts over the virtual network, with the settings of a cue if there is one, but never its address.
    fn enter(&mut self, index: usize, call: Option<&Call>) -> Result<()> {
        if !call.is_some_and(migrates) {
            self.leave(index);
        }
        let (script, peers) = (self.scene.script(), self.machines.len());
        self.sessions += 1;
        let seed = Dice::new(script.seed, FIRST_STREAM + self.sessions).bits();
        let machine = &mut self.machines[index];
        if call.map_or(index == SERVER, |call| matches!(call, Call::Host(_))) {
            // A peer that comes back can hold a second slot until its first has timed out.
            let transport =
                self.network.server_on(machine.node, (4 * peers).min(4095)).map_err(Error::setup)?;
            let mut options = HostOptions::over(Box::new(transport));
            if self.plan.changes_host() && call.is_none() {
                options = options.migrate(true);
            }
            if let Some(Call::Host(host)) = call {
                options = host.configure(options);
            }
            if script.culling {
                options = options.culling(true);
            }
            machine.engine.host((self.host_hook)(options.name(&machine.name).seed(seed)))?;
            machine.set_connected(self.now.as_secs_f64(), true);
            self.post_log.machines.insert(PeerId::SERVER, index);
            self.host = index;
        } else {
            let mut options =
                JoinOptions::over(Box::new(self.network.client(machine.node).map_err(Error::setup)?));
            if let Some(Call::Join(join)) = call {
                options = join.configure(options);
            }
            machine.engine.join((self.join_hook)(&machine.name, options.name(&machine.name).seed(seed)))?;
        }
        // The session must be there before any other call of this moment.
        machine.stir();
        self.run_bridge(index);
        Ok(())
    }

    fn make_call(&mut self, index: usize, number: usize) -> Result<()> {
        let (cue, at) = (&self.scene.script().cues[number], self.now.as_secs_f64());
        let machine = &mut self.machines[index];
        match (cue.apply(&machine.engine, &mut machine.caller), &cue.call) {
            (posted @ (Ok(_) | Err(Error::Full)), Call::Post(post)) => {
                let play =
                    posted.ok().flatten().and_then(|answer| answer["play"].as_u64()).map(Play::from_bits);
                self.post_log.cue(at, index, number, post, play);
                // Elsewhere the name touches nothing until the post arrives, unless that machine uses it itself.
                for (machine, name) in self.machines.iter_mut().zip(post.name.iter().cycle()) {
                    machine.caller.plays.entry(name.clone()).or_insert(Play::from_bits(0));
                }
            }
            (Ok(answer), _) => self.answers.extend(answer.map(|answer| Answer { at, cue: number, answer })),
            (Err(error), _) => return Err(error),
        }
        Ok(())
    }
}
