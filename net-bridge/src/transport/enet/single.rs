//! One datagram in each system call, where the system has no call for many.

use std::io::{self, IoSliceMut};
use std::net::UdpSocket;
use std::ops::Range;

use quinn_udp::{RecvMeta, Transmit, UdpSocketState};

use super::path::Path;

/// Android joins the datagrams of one sender, up to this size.
const BUFFER_BYTES: usize = 64 * 1024;

pub(super) struct Syscalls {
    /// For a socket that learns which address was called.
    state: Option<UdpSocketState>,
    buffer: Vec<u8>,
    latest: RecvMeta,
    unread: Range<usize>,
}

impl Syscalls {
    pub fn new(socket: &UdpSocket, is_wildcard: bool) -> Self {
        let state = is_wildcard.then(|| UdpSocketState::new(socket.into())).and_then(|state| {
            state
                .inspect_err(|error| tracing::warn!(%error, "answers will come from the default address"))
                .ok()
        });
        let buffer = vec![0; if state.is_some() { BUFFER_BYTES } else { 0 }];
        Self { state, buffer, latest: RecvMeta::default(), unread: 0..0 }
    }

    pub fn send(&mut self, socket: &UdpSocket, to: Path, contents: &[u8]) {
        let transmit =
            Transmit { destination: to.remote, ecn: None, contents, segment_size: None, src_ip: to.local };
        // No datagram can come from a broadcast address, so a call to one is answered from the default.
        let sent = match self.state.as_ref().map(|state| state.try_send(socket.into(), &transmit)) {
            Some(Err(error)) if error.kind() == io::ErrorKind::WouldBlock => Err(error),
            Some(Ok(())) => Ok(()),
            Some(Err(_)) | None => socket.send_to(contents, to.remote).map(drop),
        };
        if let Err(error) = sent {
            tracing::trace!(to = %to.remote, %error, "a datagram was not sent");
        }
    }

    pub fn flush(&mut self, _socket: &UdpSocket) {}

    pub fn receive(&mut self, socket: &UdpSocket, buffer: &mut [u8]) -> io::Result<(usize, Path)> {
        let Some(state) = &self.state else {
            return socket.recv_from(buffer).map(|(length, from)| (length, from.into()));
        };
        if self.unread.is_empty() {
            let parts = &mut [IoSliceMut::new(&mut self.buffer)];
            state.recv(socket.into(), parts, std::slice::from_mut(&mut self.latest))?;
            self.unread = 0..self.latest.len;
        }
        let datagram = &self.buffer[self.unread.clone()][..self.latest.stride.min(self.unread.len())];
        self.unread.start += datagram.len();
        let length = datagram.len().min(buffer.len());
        buffer[..length].copy_from_slice(&datagram[..length]);
        Ok((length, Path { remote: self.latest.addr, local: self.latest.dst_ip }))
    }
}
