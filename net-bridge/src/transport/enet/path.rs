//! Where a datagram comes from or goes to.

use std::net::{IpAddr, SocketAddr};

use super::datagrams::Datagrams;

/// The two ends of an exchange.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Path {
    pub remote: SocketAddr,
    /// Which of this machine's addresses was called, if the socket is on all of them.
    pub local: Option<IpAddr>,
}

impl Path {
    pub fn send(self, out: &mut dyn Datagrams, datagram: &[u8]) {
        match self.local {
            Some(local) => out.send_from(local, self.remote, datagram),
            None => out.send(self.remote, datagram),
        }
    }
}

impl From<SocketAddr> for Path {
    fn from(remote: SocketAddr) -> Self {
        Self { remote, local: None }
    }
}

/// A peer's address, as ENet has it. ENet takes it from the latest datagram that it accepted.
#[derive(Clone, Copy, Debug)]
pub(super) enum Address {
    /// The sender of a connect, which may be forged.
    Unproven(Path),
    Proven(Path),
    /// Proven, and to replace the one that the peer had.
    Moved(Path),
}

impl Address {
    pub fn path(self) -> Path {
        let (Self::Unproven(path) | Self::Proven(path) | Self::Moved(path)) = self;
        path
    }
}

impl rusty_enet::Address for Address {
    fn same_host(&self, other: &Self) -> bool {
        self.path().remote.ip() == other.path().remote.ip()
    }

    /// ENet asks this of a datagram's sender, with the address of the peer that the datagram names.
    fn same(&self, other: &Self) -> bool {
        matches!(self, Self::Moved(_)) || self.path() == other.path()
    }

    fn is_broadcast(&self) -> bool {
        false
    }
}
