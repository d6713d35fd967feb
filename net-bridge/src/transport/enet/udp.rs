//! The system's UDP socket.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;

use socket2::{Domain, Protocol, Type};

use super::socket::Datagrams;
use super::syscalls::{Incoming, Outgoing};
use crate::transport::Waker;
use crate::transport::waker::Watch;

/// Room for a burst from a thousand peers. The system may grant less.
const BUFFER_BYTES: usize = 4 * 1024 * 1024;
/// Errors skipped in one read, so that a broken socket cannot hold the thread.
const MOST_ERRORS: usize = 64;

pub(super) struct Udp {
    socket: Arc<UdpSocket>,
    watch: Option<Watch>,
    incoming: Incoming,
    outgoing: Outgoing,
}

impl Udp {
    pub fn bind(address: SocketAddr) -> io::Result<(Self, SocketAddr)> {
        let socket = socket2::Socket::new(Domain::for_address(address), Type::DGRAM, Some(Protocol::UDP))?;
        if address.is_ipv6() {
            // Where the system allows it, `[::]` takes IPv4 clients too.
            let _ = socket.set_only_v6(false);
        }
        let _ = socket.set_recv_buffer_size(BUFFER_BYTES);
        let _ = socket.set_send_buffer_size(BUFFER_BYTES);
        socket.set_nonblocking(true)?;
        socket.bind(&address.into())?;
        let socket = UdpSocket::from(socket);
        let bound = socket.local_addr()?;
        let (incoming, outgoing) = Default::default();
        Ok((Self { socket: Arc::new(socket), watch: None, incoming, outgoing }, bound))
    }
}

impl Datagrams for Udp {
    fn send(&mut self, to: SocketAddr, datagram: &[u8]) {
        self.outgoing.send(&self.socket, to, datagram);
    }

    fn flush(&mut self) {
        self.outgoing.flush(&self.socket);
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Option<(SocketAddr, usize)> {
        for _ in 0..MOST_ERRORS {
            match self.incoming.receive(&self.socket, buffer) {
                Ok((length, from)) => return Some((from, length)),
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                // Windows reports a dead peer or a long datagram here. Neither concerns the other peers.
                Err(error) => tracing::trace!(%error, "a datagram was not received"),
            }
        }
        None
    }

    fn watch(&mut self, waker: &Waker) -> io::Result<()> {
        self.watch = None;
        self.watch = Some(waker.watch(Arc::clone(&self.socket))?);
        Ok(())
    }
}
