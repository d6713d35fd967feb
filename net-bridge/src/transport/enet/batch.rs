//! Many datagrams in one system call, which saves a busy server about a quarter of its time in the kernel.
#![allow(unsafe_code)]

use std::cell::OnceCell;
use std::io;
use std::net::{IpAddr, UdpSocket};
use std::ops::Range;
use std::os::fd::AsRawFd;

use rusty_enet::MTU_MAX;
use socket2::{SockAddr, SockAddrStorage};

use super::packet_info::{self, Control};
use super::path::Path;
use super::writer::Writer;

const BATCH: usize = 32;
/// A few full batches are a burst, which any small session has.
const FULL_BATCHES_WHEN_BUSY: u32 = 256;

pub(super) struct Syscalls {
    incoming: Incoming,
    outgoing: Outgoing,
    full_batches: u32,
    /// Started once the server is busy, where there is a core for it.
    writer: OnceCell<Option<Writer>>,
}

impl Syscalls {
    pub fn new(socket: &UdpSocket, is_wildcard: bool) -> Self {
        if is_wildcard && let Err(error) = packet_info::enable(socket) {
            tracing::warn!(%error, "answers will come from the default address");
        }
        Self {
            incoming: Incoming::default(),
            outgoing: Outgoing::default(),
            full_batches: 0,
            writer: OnceCell::new(),
        }
    }

    pub fn send(&mut self, socket: &UdpSocket, to: Path, datagram: &[u8]) {
        self.outgoing.push(to, datagram);
        if self.outgoing.datagrams.len() == BATCH {
            self.full_batches = self.full_batches.saturating_add(1);
            if self.full_batches >= FULL_BATCHES_WHEN_BUSY {
                self.writer.get_or_init(|| Writer::start(socket));
            }
            self.flush(socket);
        }
    }

    pub fn flush(&mut self, socket: &UdpSocket) {
        match self.writer.get() {
            _ if self.outgoing.datagrams.is_empty() => {}
            Some(Some(writer)) => writer.send(socket, &mut self.outgoing),
            _ => self.outgoing.flush(socket),
        }
    }

    pub fn receive(&mut self, socket: &UdpSocket, buffer: &mut [u8]) -> io::Result<(usize, Path)> {
        self.incoming.receive(socket, buffer)
    }
}

/// Datagrams that wait to be sent.
#[derive(Default)]
pub(super) struct Outgoing {
    bytes: Vec<u8>,
    datagrams: Vec<(SockAddr, Option<IpAddr>, Range<usize>)>,
}

impl Outgoing {
    fn push(&mut self, to: Path, datagram: &[u8]) {
        self.datagrams.push((
            to.remote.into(),
            to.local,
            self.bytes.len()..self.bytes.len() + datagram.len(),
        ));
        self.bytes.extend_from_slice(datagram);
    }

    pub fn flush(&mut self, socket: &UdpSocket) {
        let (mut headers, mut parts) = blank();
        let mut controls = [Control::default(); BATCH];
        let places = headers.iter_mut().zip(&mut parts).zip(&mut controls);
        for (((header, part), control), (to, from, range)) in places.zip(&self.datagrams) {
            let datagram = &self.bytes[range.clone()];
            *part = libc::iovec { iov_base: datagram.as_ptr().cast_mut().cast(), iov_len: datagram.len() };
            point(header, to.as_ptr().cast_mut().cast(), to.len(), part);
            if let Some(from) = *from {
                control.set_source(&mut header.msg_hdr, from);
            }
        }
        let mut rest = &mut headers[..self.datagrams.len()];
        while !rest.is_empty() {
            // SAFETY: each of these headers points to an address, a part, its bytes and at most one control message,
            // which outlive the call and which the kernel only reads.
            let sent = unsafe { libc::sendmmsg(socket.as_raw_fd(), rest.as_mut_ptr(), rest.len() as _, 0) };
            if sent < 0 {
                tracing::trace!(error = %io::Error::last_os_error(), "a datagram was not sent");
            }
            // An error is that of the first datagram alone.
            rest = &mut rest[sent.max(1) as usize..];
        }
        self.bytes.clear();
        self.datagrams.clear();
    }
}

/// Datagrams that have been read from the socket.
struct Incoming {
    buffers: Vec<u8>,
    /// Each with its place in `buffers`, the next one last.
    unread: Vec<(Path, Range<usize>)>,
    /// The last call emptied the socket, which has yet to be reported.
    emptied: bool,
}

impl Default for Incoming {
    fn default() -> Self {
        Self { buffers: vec![0; BATCH * MTU_MAX], unread: Vec::with_capacity(BATCH), emptied: false }
    }
}

impl Incoming {
    fn receive(&mut self, socket: &UdpSocket, buffer: &mut [u8]) -> io::Result<(usize, Path)> {
        if self.unread.is_empty() && !std::mem::take(&mut self.emptied) {
            self.read(socket)?;
        }
        let (from, range) = self.unread.pop().ok_or(io::ErrorKind::WouldBlock)?;
        let length = range.len().min(buffer.len());
        buffer[..length].copy_from_slice(&self.buffers[range][..length]);
        Ok((length, from))
    }

    fn read(&mut self, socket: &UdpSocket) -> io::Result<()> {
        let (mut headers, mut parts) = blank();
        let mut controls = [Control::default(); BATCH];
        let mut senders: [_; BATCH] = std::array::from_fn(|_| SockAddrStorage::zeroed());
        let places = senders.iter_mut().zip(self.buffers.chunks_exact_mut(MTU_MAX)).zip(&mut controls);
        for ((header, part), ((sender, buffer), control)) in headers.iter_mut().zip(&mut parts).zip(places) {
            *part = libc::iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len: buffer.len() };
            let length = sender.size_of();
            point(header, std::ptr::from_mut(sender).cast(), length, part);
            control.lend(&mut header.msg_hdr);
        }
        // SAFETY: every header points to an address, a part and two buffers, of the lengths that it gives, which
        // outlive the call and which nothing else uses meanwhile.
        let count = unsafe {
            libc::recvmmsg(socket.as_raw_fd(), headers.as_mut_ptr(), BATCH as _, 0, std::ptr::null_mut())
        };
        let count = usize::try_from(count).map_err(|_| io::Error::last_os_error())?;
        for (index, sender) in senders.into_iter().enumerate().take(count).rev() {
            let (header, start) = (&headers[index], index * MTU_MAX);
            // SAFETY: the kernel has written an address of that length there.
            let sender = unsafe { SockAddr::new(sender, header.msg_hdr.msg_namelen) };
            // SAFETY: the kernel has filled this header, and `controls` is alive.
            let local = unsafe { packet_info::called(&header.msg_hdr) };
            let range = start..start + header.msg_len as usize;
            self.unread.extend(sender.as_socket().map(|remote| (Path { remote, local }, range)));
        }
        self.emptied = count < BATCH;
        Ok(())
    }
}

fn blank() -> ([libc::mmsghdr; BATCH], [libc::iovec; BATCH]) {
    // SAFETY: both hold only integers and raw pointers, which may be zero.
    unsafe { std::mem::zeroed() }
}

fn point(
    header: &mut libc::mmsghdr,
    address: *mut libc::c_void,
    length: libc::socklen_t,
    part: &mut libc::iovec,
) {
    let header = &mut header.msg_hdr;
    (header.msg_name, header.msg_namelen, header.msg_iov, header.msg_iovlen) = (address, length, part, 1);
}
