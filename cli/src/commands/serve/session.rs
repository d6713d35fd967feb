//! The daemon's place in a session.

use std::net::SocketAddr;

use cuewire::{Bank, Ending, Engine, HostOptions, JoinOptions, Retry, SessionKey, SessionNotice};

use crate::console::Console;
use crate::failure::{Failure, Outcome};
use crate::key::KeyArgs;

#[derive(clap::Args)]
pub struct SessionArgs {
    /// Join the session at this address, and join it again whenever it is lost
    #[arg(long, value_name = "HOST:PORT", conflicts_with = "host")]
    join: Option<String>,
    /// Be the server of a session, at this address
    #[arg(long, value_name = "HOST:PORT")]
    host: Option<String>,
    /// What this machine calls itself when it joins
    #[arg(long, requires = "join")]
    name: Option<String>,
    /// Let others' loops play on for this long after the server is lost, and be ready to become the host
    #[arg(long, value_name = "SECONDS", requires = "join")]
    linger: Option<f64>,
    #[command(flatten)]
    key: KeyArgs,
    /// Let anyone who can reach a non-loopback --host join, with no key
    #[arg(long, requires = "host", conflicts_with_all = ["key", "key_file"])]
    open: bool,
    /// As the server, send 3D sounds only to peers within their range
    #[arg(long, requires = "host")]
    culling: bool,
}

pub struct Session {
    args: SessionArgs,
    key: Option<SessionKey>,
    has_joined: bool,
    /// Why the last attempt failed, so that it is said once and not at each retry.
    last_failure: Option<Ending>,
}

impl Session {
    /// Finds what would stop it from starting, such as a port in use, before an output is opened.
    pub fn prepare(args: SessionArgs) -> Outcome<Self> {
        let key = if args.open { None } else { args.key.read()? };
        let session = Self { args, key, has_joined: false, last_failure: None };
        if session.args.host.is_some() {
            session.start(&Engine::builder(Bank::empty()).inert()?)?;
        }
        Ok(session)
    }

    /// Gives the address that it hosts at, if it does.
    pub fn start(&self, engine: &Engine) -> Outcome<Option<SocketAddr>> {
        let (args, key) = (&self.args, self.key.iter().cloned());
        if let Some(address) = &args.host {
            let options = key.fold(HostOptions::listen(address).culling(args.culling), HostOptions::key);
            return Ok(engine.host(if args.open { options.open() } else { options })?);
        }
        if let Some(address) = &args.join {
            let options = JoinOptions::connect(address).name(args.name.as_deref().unwrap_or_default());
            let options = options.linger(args.linger.unwrap_or_default());
            engine.join(key.fold(options.retry(Retry::Always), JoinOptions::key))?;
        }
        Ok(None)
    }

    /// Fails if `--join` has been turned away for good before it ever got in.
    pub fn follow(&mut self, notice: &SessionNotice, console: &Console) -> Outcome {
        match notice {
            SessionNotice::Joined { peer, .. } => {
                (self.has_joined, self.last_failure) = (true, None);
                console.note(format_args!("Joined the session as {peer}."));
            }
            SessionNotice::Retrying { cause, .. } if self.last_failure.as_ref() != Some(cause) => {
                self.last_failure = Some(cause.clone());
                console.note(format_args!("warning: not in the session: {cause}; trying again"));
            }
            SessionNotice::Ended { cause, .. } => match &self.args.join {
                Some(address) if !self.has_joined && *cause != Ending::Left => {
                    return Err(Failure::new(format_args!("cannot join {address}: {cause}")));
                }
                _ => console.note(format_args!("The session is over: {cause}.")),
            },
            SessionNotice::BankMismatch { peer, .. } if self.args.host.is_none() => {
                console.note(format_args!("warning: {peer} has another bank"));
            }
            _ => {}
        }
        Ok(())
    }
}
