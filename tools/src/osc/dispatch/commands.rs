//! Carrying out one request.

use std::path::PathBuf;
use std::time::Duration;

use cuewire_dsp::Frame;
use cuewire_error::{Error, Result, check};
use serde_json::{Value as Json, json};

use super::Dispatcher;
use crate::call::{Call, Cue};
use crate::osc::connection::ClientId;
use crate::osc::member::{Barrier, MAX_WAITING, Schedule};
use crate::osc::namespace::Space;
use crate::osc::report;
use crate::osc::request::{Command, DaemonCommand, Label, Request, Topic};

const DEFAULT_METERS_HZ: f64 = 20.0;
const DEFAULT_STATUS_HZ: f64 = 1.0;

fn too_many(what: &str) -> Error {
    Error::setup(format_args!("{MAX_WAITING} {what} are already waiting"))
}

impl Dispatcher {
    pub(super) fn carry_out(&mut self, id: ClientId, label: Label, request: Request, at: Option<Frame>) {
        let done = match &request.command {
            Command::Cue(cue) => self.call(
                id,
                &label,
                cue,
                request.namespace.map_or(Space::DaemonCommand(id), Space::Shared),
                at,
            ),
            Command::DaemonCommand(own) => self.own(id, &label, own),
        };
        if let Err(error) = done {
            self.fail(id, &label, &error.to_string());
        }
    }

    fn call(
        &mut self,
        id: ClientId,
        label: &Label,
        cue: &Cue,
        space: Space,
        at: Option<Frame>,
    ) -> Result<()> {
        let changed_bank = self.changed_bank(&cue.call);
        let client = self.clients.get_mut(&id);
        if changed_bank.is_some()
            && client.as_ref().is_some_and(|client| client.bank_changes.len() >= MAX_WAITING)
        {
            return Err(too_many("changes of bank"));
        }
        let timed = at.map(|frame| self.engine.at(frame));
        let answer = self.names.apply(space, cue, timed.as_ref().unwrap_or(&self.engine))?;
        match cue.call {
            Call::RollBack(_) => self.rolling_back = Some(id),
            Call::EndRollback(_) | Call::ForgetTicks(_) => self.rolling_back = None,
            _ => {}
        }
        match (client, changed_bank) {
            (Some(client), Some(file)) => client.bank_changes.push_back((label.clone(), file)),
            (Some(client), None) => client.reply(label, answer),
            (None, _) => {}
        }
        Ok(())
    }

    /// For a call that is answered when a notice says how it went: the file that the notice will name.
    fn changed_bank(&self, call: &Call) -> Option<Option<PathBuf>> {
        match call {
            Call::LoadBank(call) => Some(self.names.path(&call.load_bank)),
            Call::UnloadBank(call) => Some(self.names.path(&call.unload_bank)),
            Call::ReloadBanks(_) | Call::Language(_) => Some(None),
            _ => None,
        }
    }

    fn own(&mut self, id: ClientId, label: &Label, command: &DaemonCommand) -> Result<()> {
        let mut answer = matches!(command, DaemonCommand::Clients { .. }).then(|| self.describe_clients());
        let Some(client) = self.clients.get_mut(&id) else { return Ok(()) };
        match *command {
            DaemonCommand::Sync { .. } if client.syncs.len() >= MAX_WAITING => return Err(too_many("syncs")),
            DaemonCommand::Sync { .. } => {
                client.syncs.push_back(Barrier::new(label.clone(), &self.engine));
                return Ok(());
            }
            DaemonCommand::Subscribe { subscribe, rate_hz } => {
                let rate_hz = rate_hz.map(|rate| check::within("rate_hz", rate, 0.01..=100.0)).transpose()?;
                match subscribe {
                    Topic::Notices => client.wants_notices = true,
                    Topic::Meters => {
                        client.meters = Some(Schedule::new(rate_hz.unwrap_or(DEFAULT_METERS_HZ)))
                    }
                    Topic::Status => {
                        client.status = Some(Schedule::new(rate_hz.unwrap_or(DEFAULT_STATUS_HZ)))
                    }
                }
            }
            DaemonCommand::Unsubscribe { unsubscribe: Topic::Notices } => client.wants_notices = false,
            DaemonCommand::Unsubscribe { unsubscribe: Topic::Meters } => client.meters = None,
            DaemonCommand::Unsubscribe { unsubscribe: Topic::Status } => client.status = None,
            DaemonCommand::Keep { keep } => client.keeps = keep,
            DaemonCommand::Timeout { timeout } => {
                let seconds = check::within("timeout", timeout, 0.0..=86_400.0)?;
                client.timeout = (seconds > 0.0).then(|| Duration::from_secs_f64(seconds));
            }
            DaemonCommand::Meters { .. } => answer = Some(report::meters(&self.engine)),
            DaemonCommand::Bank { .. } => answer = Some(report::bank(&self.engine)),
            DaemonCommand::Clients { .. } => {}
        }
        client.reply(label, answer);
        Ok(())
    }

    fn describe_clients(&self) -> Json {
        let present = self.clients.iter().filter(|(_, client)| client.outbox.is_some());
        let over_udp = present.clone().filter(|(id, _)| matches!(id, ClientId::Udp(_))).count();
        let mut answer = json!(*self.counts);
        answer["connections"] = (present.count() - over_udp).into();
        answer["udp_clients"] = over_udp.into();
        answer
    }
}
