//! One datagram in each system call, where the system has no call for many.

use std::io;
use std::net::{SocketAddr, UdpSocket};

#[derive(Default)]
pub(super) struct Outgoing {}

impl Outgoing {
    pub fn send(&mut self, socket: &UdpSocket, to: SocketAddr, datagram: &[u8]) {
        if let Err(error) = socket.send_to(datagram, to) {
            tracing::trace!(%to, %error, "a datagram was not sent");
        }
    }

    pub fn flush(&mut self, _socket: &UdpSocket) {}
}

#[derive(Default)]
pub(super) struct Incoming {}

impl Incoming {
    pub fn receive(&mut self, socket: &UdpSocket, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)> {
        socket.recv_from(buffer)
    }
}
