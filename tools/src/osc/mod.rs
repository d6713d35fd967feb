//! OSC 1.0 into an engine: the daemon's server, which a game can also run.
//!
//! Each connection has a thread that reads and one that writes, so that a slow one delays only itself. One more
//! thread, the dispatcher, owns every client's state and makes the calls.

mod arguments;
mod client;
mod connection;
mod counts;
mod dispatch;
mod local;
mod member;
mod namespace;
mod outbox;
mod packet;
mod pattern;
mod report;
mod request;
mod shape;
mod timetable;
mod wall;

use std::net::{SocketAddr, UdpSocket};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{fmt, io};

use cuewire_engine::Engine;
use cuewire_error::{Error, Result};
use cuewire_host::thread::{Threads, spawn};

pub use client::{Answer, OscClient};
pub use report::inspection;
pub use request::usage as osc_usage;

/// Packets that have been read and wait for the dispatcher. Beyond it the readers wait in turn.
const WAITING_PACKETS: usize = 64;

/// Addresses at which an [`OscServer`] will listen. Each is taken as it is named, so that one in use is found
/// before anything else has been started.
///
/// Safe on any thread; not real-time safe.
///
/// ```no_run
/// # let engine = cuewire::Engine::builder(cuewire::Bank::empty()).inert()?;
/// // `cuewire top` can watch this game for as long as `server` lives.
/// let server = cuewire::OscListener::new().default_socket()?.read_only().serve(&engine)?;
/// # Ok::<(), cuewire::Error>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct OscListener {
    socket: Option<local::Listener>,
    udp: Option<UdpSocket>,
    allows_remote: bool,
    is_read_only: bool,
}

impl OscListener {
    /// With no address yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Listens on a Unix socket, or on Windows a named pipe, that only this user can open.
    /// A socket that a dead process left is replaced, and one that is in use is an error.
    pub fn socket(mut self, path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        self.socket =
            Some(local::Listener::bind(path).map_err(|cause| cannot_listen(path.display(), cause))?);
        Ok(self)
    }

    /// The same, where `cuewire send` and `cuewire top` look by default.
    pub fn default_socket(self) -> Result<Self> {
        self.socket(default_socket()?)
    }

    /// Lets a later [`udp`](Self::udp) take an address that other machines can reach. OSC has no authentication.
    pub fn allow_remote(mut self) -> Self {
        self.allows_remote = true;
        self
    }

    /// Listens on UDP, at a loopback address. Port 0 takes any free one.
    pub fn udp(mut self, address: SocketAddr) -> Result<Self> {
        if !self.allows_remote && !address.ip().to_canonical().is_loopback() {
            return Err(Error::setup(format_args!(
                "anyone who can reach {address} could control the engine; use a loopback address, or allow this \
                 with `--osc-allow-remote` (in Rust, `allow_remote`)"
            )));
        }
        self.udp = Some(UdpSocket::bind(address).map_err(|cause| cannot_listen(address, cause))?);
        Ok(self)
    }

    /// Clients may ask and subscribe, but change nothing.
    pub fn read_only(mut self) -> Self {
        self.is_read_only = true;
        self
    }

    /// Starts taking commands for `engine`, on threads of its own. The game still gets every notice.
    pub fn serve(self, engine: &Engine) -> Result<OscServer> {
        let (sender, receiver) = crossbeam_channel::bounded(WAITING_PACKETS);
        let mut server = OscServer {
            socket: self.socket.map(Arc::new),
            udp: self.udp.as_ref().map(UdpSocket::local_addr).transpose().map_err(Error::setup)?,
            closing: Arc::default(),
            threads: Threads::default(),
        };
        let udp = self.udp.map(Arc::new);
        let (intake, counts) = (connection::Intake::new(sender, Arc::clone(&server.closing)), Arc::default());
        let dispatcher =
            dispatch::Dispatcher::new(engine.clone(), udp.clone(), Arc::clone(&counts), self.is_read_only);
        let closing = Arc::clone(&server.closing);
        server.threads.push(spawn("cuewire-osc", move || dispatcher.run(&receiver, &closing))?);
        if let Some(udp) = udp {
            let intake = intake.clone();
            server.threads.push(spawn("cuewire-udp", move || connection::read_datagrams(&udp, intake))?);
        }
        if let Some(listener) = server.socket.clone() {
            server
                .threads
                .push(spawn("cuewire-accept", move || connection::accept(&listener, intake, &counts))?);
        }
        Ok(server)
    }
}

fn cannot_listen(address: impl fmt::Display, cause: io::Error) -> Error {
    Error::setup(match cause.kind() {
        io::ErrorKind::AddrInUse => {
            format!("cannot listen on {address}: it is in use; stop what uses it, or choose another")
        }
        _ => format!("cannot listen on {address}: {cause}"),
    })
}

/// The socket or pipe that is used when none is named.
pub fn default_socket() -> Result<PathBuf> {
    local::default_path().map_err(|cause| cannot_listen("the default socket", cause))
}

/// Takes OSC commands for an engine, and keeps it alive, until this is dropped; see [`OscListener`].
///
/// Safe on any thread. Dropping it waits for its threads, and leaves its clients' sounds playing.
#[must_use = "the server ends when this is dropped"]
pub struct OscServer {
    socket: Option<Arc<local::Listener>>,
    udp: Option<SocketAddr>,
    closing: Arc<AtomicBool>,
    threads: Threads,
}

impl OscServer {
    /// Its socket or named pipe.
    pub fn socket(&self) -> Option<&Path> {
        self.socket.as_deref().map(local::Listener::path)
    }

    /// Its UDP address, with the port that it really has.
    pub fn udp(&self) -> Option<SocketAddr> {
        self.udp
    }
}

impl Drop for OscServer {
    fn drop(&mut self) {
        self.closing.store(true, Relaxed);
        if let Some(listener) = &self.socket {
            listener.close();
        }
        self.threads.join();
    }
}

impl fmt::Debug for OscListener {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let socket = self.socket.as_ref().map(local::Listener::path);
        out.debug_struct("OscListener")
            .field("socket", &socket)
            .field("udp", &self.udp)
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for OscServer {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("OscServer")
            .field("socket", &self.socket())
            .field("udp", &self.udp)
            .finish_non_exhaustive()
    }
}
