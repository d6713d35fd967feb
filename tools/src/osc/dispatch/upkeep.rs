//! What the server does by the clock: notices, subscriptions, syncs, and clients that have fallen silent.

use std::cell::LazyCell;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use cuewire_engine::{Happened, Notice};
use cuewire_error::lock;
use serde_json::json;

use super::Dispatcher;
use crate::osc::connection::ClientId;
use crate::osc::namespace::Space;
use crate::osc::outbox::Priority;
use crate::osc::report;
use crate::osc::request::Label;

/// Nothing says that a UDP client has gone, so its subscriptions end after this much silence.
const UDP_LEASE: Duration = Duration::from_secs(60);
/// A packet that has begun must arrive whole in this time, or its connection would keep its place for ever.
const PACKET_TIME: Duration = Duration::from_secs(5);

impl Dispatcher {
    pub(super) fn pass_on_notices(&mut self) {
        self.engine.internals().catch_up();
        for _ in 0..self.notices.len() {
            let Ok(notice) = self.notices.try_recv() else { return };
            self.announce(&notice);
            match notice {
                Notice::Play { play, what: Happened::Finished(_) | Happened::Refused(_), .. } => {
                    self.names.finished(play)
                }
                Notice::BankChanged { file, .. } => self.end_bank_change(&file, None),
                Notice::BankFailed { file, message, .. } => self.end_bank_change(&file, Some(&message)),
                _ => {}
            }
        }
    }

    /// A play's name is added for the client that gave it, and for all if it is in a shared namespace.
    fn announce(&self, notice: &Notice) {
        let plain = LazyCell::new(|| report::news("notice", &json!(notice)));
        let named = if let Notice::Play { play, .. } = notice { self.names.name_of(*play) } else { None };
        for (id, client) in self.clients.iter().filter(|(_, client)| client.wants_notices) {
            match named {
                Some((space, name))
                    if *space == Space::DaemonCommand(*id) || matches!(space, Space::Shared(_)) =>
                {
                    let mut content = json!(notice);
                    content["name"] = name.into();
                    if let Space::Shared(namespace) = space {
                        content["namespace"] = namespace.as_str().into();
                    }
                    client.send(&report::news("notice", &content), Priority::News);
                }
                _ => client.send(&plain, Priority::News),
            }
        }
    }

    fn end_bank_change(&mut self, file: &Option<PathBuf>, failure: Option<&str>) {
        for client in self.clients.values_mut() {
            let Some((label, _)) = client.bank_changes.pop_front_if(|(_, asked)| asked == file) else {
                continue;
            };
            match failure {
                Some(cause) => {
                    self.counts.commands_refused.add(1);
                    client.send(&report::error(&label.address, label.reply_id, cause), Priority::Answer)
                }
                None => client.reply(&label, Some(report::bank(&self.engine))),
            }
        }
    }

    pub(super) fn look_after_clients(&mut self) {
        let (now, engine) = (Instant::now(), &self.engine);
        let meters = LazyCell::new(|| report::meter_news(engine));
        let status = LazyCell::new(|| report::news("status", &json!(engine.status())));
        let (mut gone, mut idle, mut stalled) = (Vec::new(), Vec::new(), Vec::new());
        for (&id, client) in self.clients.iter_mut().filter(|(_, client)| client.outbox.is_some()) {
            client.answer_syncs(engine);
            if client.meters.as_mut().is_some_and(|schedule| schedule.take_turn(now)) {
                meters.iter().for_each(|packet| client.send(packet, Priority::News));
            }
            if client.status.as_mut().is_some_and(|schedule| schedule.take_turn(now)) {
                client.send(&status, Priority::News);
            }

            let begun = *lock(&client.packet_begun);
            stalled.extend(begun.is_some_and(|begun| begun + PACKET_TIME < now).then_some(id));
            let silence = now.saturating_duration_since(client.last_heard);
            match client.timeout {
                Some(timeout) => gone.extend((silence > timeout).then_some(id)),
                None if matches!(id, ClientId::Udp(_)) && silence > UDP_LEASE => {
                    client.unsubscribe();
                    idle.extend((!client.is_waiting() && !self.names.has_names(id)).then_some(id));
                }
                None => {}
            }
        }
        for &id in &stalled {
            self.counts.unfinished_packets.add(1);
            let cause = format!("a packet was begun, and not finished in {} s", PACKET_TIME.as_secs());
            self.complain(id, &Label::default(), &cause);
        }
        gone.into_iter().chain(stalled).for_each(|id| self.dismiss(id));
        for id in idle {
            self.clients.remove(&id);
            self.names.forget(id, None);
        }
    }
}
