//! A session, over a mailbox whose other end is in JavaScript.

use std::time::Duration;

use cuewire_dsp::HostTime;
use cuewire_engine::{Engine, HostOptions, JoinOptions};
use cuewire_net_bridge::Bridge;
use cuewire_net_bridge::transport::{
    Connection, Delivery, Hangup, Mailbox, Outgoing, PolledTransport, SendError, TransportEvent,
};

use cuewire_web::{Outcome, Output, emit};

pub struct Session {
    bridge: Bridge,
    mailbox: Option<Mailbox>,
}

impl Session {
    pub fn new(engine: &Engine) -> Outcome<Self> {
        Ok(Self { bridge: engine.take_bridge().ok_or("a new engine has no bridge")?, mailbox: None })
    }

    pub fn host(&mut self, engine: &Engine, configure: impl FnOnce(HostOptions) -> HostOptions) -> Outcome {
        let (transport, mailbox) = PolledTransport::new();
        engine.host(configure(
            HostOptions::over(Box::new(transport)).seed(getrandom::u64().map_err(no_seed)? | 1),
        ))?;
        self.switch_to(mailbox)
    }

    pub fn join(&mut self, engine: &Engine, configure: impl FnOnce(JoinOptions) -> JoinOptions) -> Outcome {
        let (transport, mailbox) = PolledTransport::new();
        engine.join(configure(
            JoinOptions::over(Box::new(transport)).seed(getrandom::u64().map_err(no_seed)?),
        ))?;
        self.switch_to(mailbox)
    }

    fn switch_to(&mut self, mailbox: Mailbox) -> Outcome {
        self.mailbox = Some(mailbox);
        emit(Output::Session, 0.0, &[]);
        Ok(())
    }

    /// `kind` is a place in `module.ts`'s list of arrivals.
    pub fn deliver(&mut self, kind: u32, connection: u64, message: Vec<u8>, age: f64) -> Outcome {
        let connection = Connection(connection);
        let event = match kind {
            0 => TransportEvent::Connected(connection),
            1 => TransportEvent::Received(connection, Delivery::Reliable, message),
            2 => TransportEvent::Received(connection, Delivery::Unreliable, message),
            3 => TransportEvent::Disconnected(connection, Hangup::Closed),
            4 => TransportEvent::Disconnected(connection, Hangup::TimedOut),
            5 => TransportEvent::Disconnected(connection, Hangup::Unreachable),
            _ => return Err("a mailbox was handed an event of an unknown kind".into()),
        };
        let age = Duration::try_from_secs_f64(age).unwrap_or_default();
        match self.mailbox.as_ref().map(|mailbox| mailbox.deliver(event, age)) {
            None | Some(Ok(()) | Err(SendError::NotConnected)) => Ok(()),
            Some(Err(cause)) => Err(cause.into()),
        }
    }

    pub fn step(&mut self, now: HostTime) {
        self.bridge.step(&|| now);
        while let Some(outgoing) = self.mailbox.as_ref().and_then(Mailbox::next_outgoing) {
            match outgoing {
                Outgoing::Send(to, Delivery::Reliable, message) => {
                    emit(Output::Reliable, to.0 as f64, &message)
                }
                Outgoing::Send(to, Delivery::Unreliable, message) => {
                    emit(Output::Unreliable, to.0 as f64, &message)
                }
                Outgoing::Disconnect(connection) => emit(Output::Disconnect, connection.0 as f64, &[]),
                _ => emit(Output::Connect, 0.0, &[]),
            }
        }
    }
}

fn no_seed(_: getrandom::Error) -> &'static str {
    "the page has sent no random numbers"
}
