//! The flags of the commands that talk to a daemon.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;

use cuewire::internal::{OscClient, default_socket};

use crate::failure::{Failure, Outcome};

/// `HOST:PORT`, or a port on this machine. Of a name's addresses IPv4 is preferred, as most OSC senders use it.
pub fn udp_address(text: &str) -> Result<SocketAddr, String> {
    if let Ok(port) = text.trim_start_matches(':').parse::<u16>() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let found = text.to_socket_addrs().map_err(|cause| format!("write PORT or HOST:PORT ({cause})"))?;
    found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| format!("`{text}` has no address"))
}

#[derive(clap::Args)]
pub struct DaemonArgs {
    /// The daemon's socket, or on Windows its named pipe [default: the one that `serve` uses]
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
    /// Reach it over UDP instead: PORT or HOST:PORT
    #[arg(long, value_name = "ADDR", value_parser = udp_address, conflicts_with = "socket")]
    osc: Option<SocketAddr>,
}

pub enum Daemon {
    Socket(PathBuf),
    Udp(SocketAddr),
}

impl DaemonArgs {
    pub fn daemon(self) -> Outcome<Daemon> {
        Ok(match (self.osc, self.socket) {
            (Some(address), _) => Daemon::Udp(address),
            (None, path) => Daemon::Socket(path.map_or_else(default_socket, Ok)?),
        })
    }
}

impl Daemon {
    pub fn connect(&self) -> io::Result<OscClient> {
        match self {
            Self::Socket(path) => OscClient::at_socket(path),
            Self::Udp(address) => OscClient::at_udp(*address),
        }
    }

    pub fn explain(&self, error: &io::Error) -> String {
        match error.kind() {
            ErrorKind::NotFound | ErrorKind::ConnectionRefused => {
                format!("no daemon is listening at {self}; start one with `cuewire serve BANK`")
            }
            ErrorKind::TimedOut | ErrorKind::WouldBlock => format!("the daemon at {self} does not answer"),
            ErrorKind::ConnectionAborted | ErrorKind::ConnectionReset | ErrorKind::BrokenPipe => {
                format!("the daemon at {self} has closed the connection")
            }
            _ => format!("cannot talk to the daemon at {self}: {error}"),
        }
    }

    /// For `map_err`.
    pub fn failure(&self) -> impl Fn(io::Error) -> Failure {
        |error| Failure::new(self.explain(&error))
    }
}

impl std::fmt::Display for Daemon {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Socket(path) => path.display().fmt(out),
            Self::Udp(address) => address.fmt(out),
        }
    }
}
