//! The system's UDP socket.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, SocketAddr, UdpSocket};
use std::sync::Arc;

use socket2::{Domain, Protocol, Type};

use super::datagrams::Datagrams;
use super::path::Path;
use super::syscalls::Syscalls;
use crate::transport::Waker;
use crate::transport::waker::Watch;

/// Room for a burst from a thousand peers. The system may grant less.
const BUFFER_BYTES: usize = 4 * 1024 * 1024;
/// Errors skipped in one read, so that a broken socket cannot hold the thread.
const MOST_ERRORS: usize = 64;

/// It never blocks, and moves datagrams in batches where the system can.
pub struct Udp {
    socket: Arc<UdpSocket>,
    watch: Option<Watch>,
    syscalls: Syscalls,
    called: Option<IpAddr>,
}

impl Udp {
    /// On a wildcard address it answers each datagram from the address that was called. The system would take that of
    /// the route back, which the caller does not know for its server's.
    pub fn listen(address: SocketAddr) -> io::Result<(Self, SocketAddr)> {
        Self::open(address, address.ip().to_canonical().is_unspecified())
    }

    /// For a client, whose address follows the machine's routes.
    pub fn bind(address: SocketAddr) -> io::Result<(Self, SocketAddr)> {
        Self::open(address, false)
    }

    fn open(address: SocketAddr, is_wildcard: bool) -> io::Result<(Self, SocketAddr)> {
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
        let syscalls = Syscalls::new(&socket, is_wildcard);
        Ok((Self { socket: Arc::new(socket), watch: None, syscalls, called: None }, bound))
    }
}

impl Datagrams for Udp {
    fn send(&mut self, to: SocketAddr, datagram: &[u8]) {
        self.syscalls.send(&self.socket, to.into(), datagram);
    }

    fn send_from(&mut self, from: IpAddr, to: SocketAddr, datagram: &[u8]) {
        self.syscalls.send(&self.socket, Path { remote: to, local: Some(from) }, datagram);
    }

    fn flush(&mut self) {
        self.syscalls.flush(&self.socket);
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Option<(SocketAddr, usize)> {
        for _ in 0..MOST_ERRORS {
            match self.syscalls.receive(&self.socket, buffer) {
                Ok((length, from)) => {
                    self.called = from.local;
                    return Some((from.remote, length));
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                // Windows reports a dead peer or a long datagram here. Neither concerns the other peers.
                Err(error) => tracing::trace!(%error, "a datagram was not received"),
            }
        }
        None
    }

    fn called(&self) -> Option<IpAddr> {
        self.called
    }

    fn watch(&mut self, waker: &Waker) -> io::Result<()> {
        self.watch = None;
        self.watch = Some(waker.watch(Arc::clone(&self.socket))?);
        Ok(())
    }
}
