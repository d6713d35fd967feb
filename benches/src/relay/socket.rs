//! A peer's socket, which knows when each datagram arrived, however late it is read.

use std::net::{SocketAddr, UdpSocket};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use cuewire::internal::net::transport::Datagrams;

use super::system::stamp_arrivals;
use crate::Result;

/// Seconds since the run began, on the clock by which the kernel stamps datagrams.
#[derive(Clone, Copy)]
pub struct Clock(SystemTime);

impl Clock {
    pub fn start() -> Self {
        Self(SystemTime::now())
    }

    pub fn now(self) -> f64 {
        self.at(SystemTime::now())
    }

    pub fn at(self, time: SystemTime) -> f64 {
        time.duration_since(self.0).unwrap_or_default().as_secs_f64()
    }
}

/// The peer reads it, and hands its transport one datagram at a time, so that it knows which a message came in.
#[derive(Clone)]
pub struct Socket {
    relay: SocketAddr,
    shared: Arc<(UdpSocket, Mutex<Vec<u8>>, AtomicU64)>,
}

impl Socket {
    pub fn connect(relay: SocketAddr) -> Result<Self> {
        let udp = UdpSocket::bind((relay.ip(), 0))?;
        udp.connect(relay)?;
        udp.set_nonblocking(true)?;
        stamp_arrivals(&udp)?;
        Ok(Self { relay, shared: Arc::new((udp, Mutex::default(), AtomicU64::new(0))) })
    }

    pub fn udp(&self) -> &UdpSocket {
        &self.shared.0
    }

    pub fn datagrams_sent(&self) -> u64 {
        self.shared.2.load(Relaxed)
    }

    /// What the transport receives next.
    pub fn next_datagram(&self) -> MutexGuard<'_, Vec<u8>> {
        self.shared.1.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Datagrams for Socket {
    fn send(&mut self, _to: SocketAddr, datagram: &[u8]) {
        self.shared.2.fetch_add(1, Relaxed);
        // As on any network, it may be lost.
        let _ = self.udp().send(datagram);
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Option<(SocketAddr, usize)> {
        let mut datagram = self.next_datagram();
        let length = datagram.len();
        buffer[..length].copy_from_slice(&datagram);
        datagram.clear();
        (length > 0).then_some((self.relay, length))
    }
}
