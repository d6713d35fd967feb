//! What ENet runs on.

use std::io;
use std::net::{IpAddr, SocketAddr};

use crate::transport::Waker;

/// A real or virtual UDP socket. What cannot be sent is lost, as it might have been anyway.
pub trait Datagrams: Send {
    /// Sends a datagram, at the next flush if not before.
    fn send(&mut self, to: SocketAddr, datagram: &[u8]);
    /// Sends one from an address that [`Self::called`] has given.
    fn send_from(&mut self, _from: IpAddr, to: SocketAddr, datagram: &[u8]) {
        self.send(to, datagram);
    }
    /// Sends those that wait.
    fn flush(&mut self) {}
    /// The sender and the length of the next datagram, if one has come.
    fn receive(&mut self, buffer: &mut [u8]) -> Option<(SocketAddr, usize)>;
    /// The address to which the latest datagram was sent, if the socket has several.
    fn called(&self) -> Option<IpAddr> {
        None
    }
    /// Has `waker` woken by every datagram.
    fn watch(&mut self, _waker: &Waker) -> io::Result<()> {
        Ok(())
    }
}
