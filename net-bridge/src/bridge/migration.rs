//! Carrying a session on with another host. The client, its plays and the clock stay; the transport and the end change.

use cuewire_dsp::HostTime;
use cuewire_model::session::ServerCall;

use super::Bridge;
use super::guest::Guest;
use super::session::{End, Session};
use crate::exchange::{Opening, Role};
use crate::journal::Journal;
use crate::server::Server;

/// The least seconds for which loops wait, on a client for the new host and on that for their owners.
const LEAST_PATIENCE: f64 = 5.0;

impl Bridge {
    pub(super) fn migrate(&mut self, mut session: Session, opening: Opening, now: HostTime) -> Session {
        let Opening { transport, mut settings, seed, session: number, role, .. } = opening;
        if settings.linger == 0.0 {
            settings.linger = session.client.settings().linger;
        }
        let (patience, time) = (settings.linger.max(LEAST_PATIENCE), session.time_at(now));
        match &mut session.end {
            End::Guest(guest) => guest.hang_up(&mut *session.transport),
            End::Host(_) => session.say_farewell(now),
        }
        session.client.disconnected(true);
        session.clock.disconnected();
        if matches!(session.end, End::Host(_)) {
            session.client.step_down();
            session.clock.step_down();
        }
        self.collect(&mut session);
        let Session { client, clock, .. } = &mut session;
        *client.settings() = settings;
        session.end = match role {
            Role::Host(rules, _) => {
                clock.take_over(now, time);
                let time = clock.time_at(now).unwrap_or(time);
                let mut server =
                    Server::new(self.bank.clone(), rules, settings, seed, time, self.output.has_speaker());
                *server.journal() = Journal::new(self.journal.trace.is_some());
                let records = client.take_standby();
                match client.welcome().filter(|_| !records.is_empty()) {
                    Some(earlier) => server.restore(records, earlier.peer, earlier.lineage(), patience),
                    None => client.tempo().into_iter().for_each(|it| server.call(ServerCall::AdoptTempo(it))),
                }
                client.welcomed(server.own_welcome(), time);
                End::Host(Box::new(server))
            }
            Role::Guest(name, ticket, retry) => {
                let token = *self.token.get_or_insert(seed);
                let mut guest = Guest::new(name, ticket, token, retry, settings, true, now);
                guest.linger_until(client.lingers().then(|| now.plus_seconds(patience)));
                End::Guest(Box::new(guest))
            }
        };
        self.retire(std::mem::replace(&mut session.transport, transport), now);
        session.number = number;
        // The trace must have the sounds' new ids before any step that names them.
        self.collect(&mut session);
        session.converse();
        session
    }
}
